// What the app calls, as declared in `src/app/web/host.rs`.
/* global Drops, Lane, PARCEL, make, part, setState, tableParts */
/* exported Host, keptFragment */

const PNG_SCALE = 3;
const MOST_WORKERS = 8;
/** Safari allows 100 changes of the address in 30 s. */
const ADDRESS_MILLISECONDS = 500;
const SITE_KEY = "sgdem-site";

/** A host's page that is reloaded gives its frames their first addresses again. Homework must outlast that. */
const HOMEWORK_KEY = window.top !== window && /[#&]homework=1/.test(location.hash) ? `sgdem ${location.href}` : null;

/** @returns {string | null} Where the student left this frame's homework, earlier in this tab. */
function keptFragment() {
  try {
    return HOMEWORK_KEY && sessionStorage.getItem(HOMEWORK_KEY);
  } catch {
    return null;
  }
}

class Host {
  onMessage = () => {};
  onCanvasLost = () => {};
  #program;
  /** @type {string | null} */
  #waitingFragment = null;

  /**
   * @param {Program} program
   * @param {Store} store
   */
  constructor(program, store) {
    this.#program = program;
    this.store = store;
    this.drops = new Drops(() => this.onMessage());
  }

  /** @param {boolean} isFolder */
  pick(isFolder) {
    this.drops.pick(isFolder);
  }

  /** @returns {string | undefined} */
  takePicked() {
    return this.drops.take();
  }

  /** @returns {number} */
  cores() {
    return Math.min(navigator.hardwareConcurrency || 1, MOST_WORKERS);
  }

  /** @returns {boolean} */
  hasTouch() {
    return navigator.maxTouchPoints > 0;
  }

  /** @returns {Lane} */
  lane() {
    return new Lane(this.#program, () => this.onMessage());
  }

  /** @returns {string} A single file's own address leads to its own experiment only. */
  address() {
    return PARCEL ? "" : location.href;
  }

  /** @returns {string} */
  site() {
    try {
      // No site has the files that are inside this page.
      if (Object.keys(PARCEL?.files ?? {}).length > 0) return "";
      return PARCEL?.site || localStorage.getItem(SITE_KEY) || "";
    } catch {
      return "";
    }
  }

  /** @param {string} site */
  rememberSite(site) {
    try {
      localStorage.setItem(SITE_KEY, site);
    } catch {
      // A sandbox has no storage, so it asks again next time.
    }
  }

  /** @param {string} fragment */
  showFragment(fragment) {
    if (this.#waitingFragment === null) {
      setTimeout(() => {
        const latest = this.#waitingFragment ?? "";
        this.#waitingFragment = null;
        try {
          history.replaceState(null, "", `${location.href.split("#")[0]}#${latest}`);
          if (HOMEWORK_KEY) sessionStorage.setItem(HOMEWORK_KEY, latest);
        } catch {
          // Some sandboxes forbid it. Share still has the link.
        }
      }, ADDRESS_MILLISECONDS);
    }
    this.#waitingFragment = fragment;
  }

  /**
   * @param {string} state
   * @param {string | undefined} device
   * @param {string} text
   */
  showState(state, device, text) {
    if (device) document.body.dataset.device = device;
    setState(state, text);
  }

  /** @param {string} rows */
  showResults(rows) {
    part("results").replaceChildren(...tableParts(JSON.parse(rows)));
  }

  loseCanvas() {
    // The app is still in the call that led here.
    setTimeout(() => this.onCanvasLost());
  }

  /**
   * @param {string} name
   * @param {BlobPart} content
   */
  download(name, content) {
    const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    make("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  /**
   * @param {string} name
   * @param {string} svg
   * @returns {Promise<void>}
   */
  async downloadPng(name, svg) {
    const image = make("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
    await image.decode();
    const [width, height] = [image.width * PNG_SCALE, image.height * PNG_SCALE];
    const canvas = make("canvas", { width, height });
    canvas.getContext("2d")?.drawImage(image, 0, 0, width, height);
    canvas.toBlob((png) => png && this.download(name, png));
  }
}
