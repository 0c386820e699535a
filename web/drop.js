// The user's own files, dropped or picked. They stay in this page's memory, and no server is asked for them.
/* global droppedFiles, make */
/* exported Drops */

/** As `DROPPED_BYTES` in `src/limits.rs`. */
const MOST_DROPPED_MEGABYTES = 500;

/** @typedef {[path: string, file: File]} Found */

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Found[]>}
 */
async function filesUnder(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject))]];
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {Found[][]} */
  const found = [];
  // A reader gives a hundred at a time.
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length > 0; ) {
    found.push(...(await Promise.all(some.map(filesUnder))));
  }
  return found.flat();
}

class Drops {
  /** @type {string | Error | undefined} */
  #last;
  #wake;
  /** An embed takes files only if it offers to. */
  isWanted = true;

  /** @param {() => void} wake */
  constructor(wake) {
    this.#wake = wake;
    const handle = (/** @type {DragEvent} */ event) => {
      if (!event.dataTransfer?.types.includes("Files") || !this.isWanted) return;
      // eframe would take it too, and knows no folders.
      event.stopPropagation();
      event.preventDefault();
      document.body.classList.toggle("hovered", event.type === "dragover");
      if (event.type !== "drop") return;
      const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
      const found = items.map((item) => {
        const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
        return entry?.isDirectory ? filesUnder(entry) : /** @type {Found[]} */ (file ? [[file.name, file]] : []);
      });
      this.#receive(Promise.all(found).then((all) => all.flat()));
    };
    /** @type {const} */ (["dragover", "dragleave", "drop"]).forEach((type) => addEventListener(type, handle, true));
  }

  /** @param {boolean} isFolder */
  pick(isFolder) {
    const input = make("input", { type: "file", multiple: true, webkitdirectory: isFolder });
    input.onchange = () => this.#receive(Promise.resolve([...(input.files ?? [])].map((file) => [file.webkitRelativePath || file.name, file])));
    input.click();
  }

  /** @returns {string | undefined} The address of what came last, once. It throws the reason as text. */
  take() {
    const last = this.#last;
    this.#last = undefined;
    if (last instanceof Error) throw last.message;
    return last;
  }

  /** @param {Promise<Found[]>} found */
  async #receive(found) {
    this.#last = await found.then(hold).catch((error) => new Error(error.message));
    this.#wake();
  }
}

/**
 * @param {Found[]} found
 * @returns {Promise<string>} Their address.
 */
async function hold(found) {
  if (found.length === 0) throw new Error("there are no files in it");
  const size = found.reduce((sum, [, file]) => sum + file.size, 0);
  if (size > MOST_DROPPED_MEGABYTES * 1e6) throw new Error(`it is over the limit of ${MOST_DROPPED_MEGABYTES} MB in a browser; use a part, or the desktop app`);
  const paths = found.sort(([a], [b]) => (a < b ? -1 : 1)).map(([path]) => path);
  const contents = await Promise.all(found.map(async ([, file]) => new Uint8Array(await file.arrayBuffer())));
  // Several files are named after the one for training.
  const tops = [...new Set(paths.map((path) => path.split("/")[0]))].sort((a, b) => Number(/train/i.test(b)) - Number(/train/i.test(a)));
  const bytes = paths.length === 1 && tops[0] === paths[0] ? contents[0] : wasm_bindgen.zipFiles(paths, contents);
  // The same files get the same address after a reload, and changed ones another.
  const stamp = bytes.reduce((hash, byte) => Math.imul(hash ^ byte, 16777619), 2166136261) >>> 0;
  const address = `dropped:${stamp.toString(36)}/${tops[0]}${tops.length > 1 ? ` and ${tops.length - 1} more` : ""}`;
  droppedFiles.set(address, bytes);
  return address;
}
