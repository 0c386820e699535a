// Files: those inside a single-file page, those beside the page, and with a click, those of other sites.
/* global BUILD, make, part */
/* exported PARCEL, droppedFiles, fetchFile, fetchProgramFile, isOwnSite, urlOf */

/** As `FETCHED_BYTES` in `src/limits.rs`. */
const MOST_MEGABYTES = 200;
const MOST_UNASKED_MEGABYTES = 25;
const TEMPLATE_NAME = "offline.html";

/** @type {{fragment: string, site: string, files: Record<string, string>} | null} */
const PARCEL = JSON.parse(part("parcel").textContent);
/** @type {Map<string, string>} Gzipped, in base 64. */
const packedFiles = new Map(Object.entries({ ...JSON.parse(part("files")?.textContent ?? "{}"), ...PARCEL?.files }));
/** A single-file page is its own template, as it is before anything is drawn. */
const ownSource = packedFiles.size > 0 ? `<!doctype html>\n${document.documentElement.outerHTML}` : null;
/** @type {Map<string, Promise<Uint8Array<ArrayBuffer>>>} */
const fetchedFiles = new Map();
/** @type {Map<string, Uint8Array<ArrayBuffer>>} The user's own, by addresses that start with `dropped:`. */
const droppedFiles = new Map();
/** @type {Map<string, Promise<void>>} */
const consents = new Map();

/**
 * @param {string} address A URL, or a path from the page's folder.
 * @returns {URL}
 */
function urlOf(address) {
  return new URL(/^(https?:|file:)?\/\//i.test(address) ? address : address.split("/").map(encodeURIComponent).join("/"), document.baseURI);
}

/**
 * @param {URL} url
 * @returns {boolean}
 */
function isOwnSite(url) {
  // In a sandbox, `location.origin` is not that of the address.
  return url.protocol.startsWith("http") && url.origin === new URL(location.href).origin;
}

/**
 * Waits for a click. A question is asked once.
 * @param {string} question
 * @returns {Promise<void>}
 */
function askConsent(question) {
  /** @type {Promise<void>} */
  const answer = consents.get(question) ?? new Promise((resolve, reject) => {
    const [yes, no] = [make("button", { className: "main" }, "Load it"), make("button", {}, "No")];
    const line = part("consents").appendChild(make("p", {}, question, yes, no));
    yes.onclick = no.onclick = ({ target }) => {
      line.remove();
      if (target === yes) return resolve();
      consents.delete(question);
      reject(new Error("you chose not to load it"));
    };
  });
  consents.set(question, answer);
  return answer;
}

/**
 * @param {string} address
 * @returns {Promise<Response>}
 */
async function respond(address) {
  const packed = packedFiles.get(address);
  if (packed !== undefined) {
    const { body } = await fetch(`data:application/gzip;base64,${packed}`);
    return new Response(body?.pipeThrough(new DecompressionStream("gzip")));
  }
  if (address === TEMPLATE_NAME && ownSource) return new Response(ownSource);

  const url = urlOf(address);
  if (!url.protocol.startsWith("http")) {
    throw new Error(ownSource ? "this single file does not hold it" : `a page on a disk cannot read other files; open ${TEMPLATE_NAME} instead`);
  }
  const isOwn = isOwnSite(url);
  if (!isOwn) await askConsent(`This link wants to load files from another site, ${url.host}.`);
  const get = (/** @type {RequestRedirect} */ redirect) =>
    fetch(url, { redirect, ...(isOwn ? {} : { referrerPolicy: "no-referrer" }) }).catch(() => {
      const needsCors = !isOwn || self.origin === "null";
      throw new Error(`it did not load${needsCors ? "; its server must allow CORS" : ""}`);
    });
  let response = await get(isOwn ? "manual" : "follow");
  if (response.type === "opaqueredirect") {
    await askConsent(`${url.pathname} has moved, perhaps to another site.`);
    response = await get("follow");
  }
  if (!response.ok) throw new Error(`the server answered with status ${response.status}`);
  return response;
}

/**
 * @param {string} address
 * @returns {Promise<Uint8Array<ArrayBuffer>>}
 */
async function readFile(address) {
  if (address.startsWith("dropped:")) {
    const bytes = droppedFiles.get(address);
    if (!bytes) throw new Error("a link holds no dropped file; drop it here again");
    return bytes;
  }
  const response = await respond(address);
  let size = 0;
  const check = async (/** @type {number} */ bytes) => {
    if (bytes > MOST_MEGABYTES * 1e6) throw new Error(`it is over the limit of ${MOST_MEGABYTES} MB for a download`);
    if (bytes > MOST_UNASKED_MEGABYTES * 1e6) await askConsent(`${address} has over ${MOST_UNASKED_MEGABYTES} MB.`);
  };
  const chunks = [];
  const reader = response.body?.getReader();
  try {
    await check(Number(response.headers.get("Content-Length")));
    for (let chunk; (chunk = (await reader?.read())?.value); chunks.push(chunk)) {
      // What is inside the page has no address.
      if (response.url) await check((size += chunk.length));
    }
  } finally {
    reader?.cancel().catch(() => {});
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}

/**
 * Fetches a file once. It is rejected with the reason as text, as `src/fetch/browser.rs` expects.
 * @param {string} address
 * @returns {Promise<Uint8Array<ArrayBuffer>>}
 */
function fetchFile(address) {
  const file = fetchedFiles.get(address) ?? readFile(address).catch((error) => {
    fetchedFiles.delete(address);
    throw error.message;
  });
  fetchedFiles.set(address, file);
  return file;
}

/**
 * @param {string} name
 * @returns {Promise<Uint8Array<ArrayBuffer>>}
 */
function fetchProgramFile(name) {
  // The stamp keeps a cache from giving one file of an older build.
  return fetchFile(part("files") ? name : new URL(`${name}?v=${BUILD.stamp}`, document.baseURI).href);
}
