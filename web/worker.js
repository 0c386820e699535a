// Does what the page asks for, away from the thread that draws. It follows wasm-bindgen's glue in `sgdem.js`.
/* global newDecoder */

const BATCH_MILLISECONDS = 100;

/** @type {string[]} */
const messages = [];
let sentAt = -Infinity;
let isPaused = false;
let resume = () => {};
/** @type {{resolve: (bytes: Uint8Array) => void, reject: (reason: string) => void} | undefined} */
let awaitedFile;

/** @param {boolean} isLast */
function flush(isLast) {
  self.postMessage({ messages: messages.splice(0), isLast });
  sentAt = performance.now();
}

/**
 * Training calls this between its pieces of work. Timers do not fire while the CPU trains, so it looks at the clock.
 * @returns {Promise<void> | undefined}
 */
function breathe() {
  if (performance.now() - sentAt < BATCH_MILLISECONDS) {
    return undefined;
  }
  flush(false);
  // A message to itself lets the page's be read. Unlike a timer, it is not slowed in a hidden tab.
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resume = resolve;
      if (!isPaused) resolve();
    };
    port2.postMessage(null);
  });
}

/**
 * Only the page knows what is inside it, and can ask before it goes to another site.
 * @param {string} address
 * @returns {Promise<Uint8Array>}
 */
function askForFile(address) {
  self.postMessage({ address });
  return new Promise((resolve, reject) => (awaitedFile = { resolve, reject }));
}

/**
 * @param {Uint8Array<ArrayBuffer>} module That of `web/decoder/`.
 * @param {Uint8Array} bytes
 * @param {string | undefined} sheet
 * @returns {unknown[]}
 */
function decodeTable(module, bytes, sheet) {
  // A new one each time, since a module never gives its memory back.
  const decoder = newDecoder();
  decoder.initSync({ module });
  return decoder.decodeTable(bytes, sheet);
}

/**
 * One instance serves all images, since they come by the thousand.
 * @param {Uint8Array<ArrayBuffer>} module That of `web/decoder/`.
 */
function loadCodec(module) {
  if ("decodeImage" in self) return;
  const decoder = newDecoder();
  decoder.initSync({ module });
  const { imageForm, decodeImage, resizeImages } = decoder;
  Object.assign(self, { imageForm, decodeImage, resizeImages });
}
Object.assign(self, { breathe, decodeTable, loadCodec, fetchFile: askForFile });

/** @param {MessageEvent<{module: WebAssembly.Module, request: string} | {isPaused: boolean} | {bytes: Uint8Array} | {reason: string}>} event */
self.onmessage = async ({ data }) => {
  if ("bytes" in data) return awaitedFile?.resolve(data.bytes);
  if ("reason" in data) return awaitedFile?.reject(data.reason);
  isPaused = "isPaused" in data && data.isPaused;
  if ("isPaused" in data) return isPaused || resume();
  await wasm_bindgen({ module_or_path: data.module });
  await wasm_bindgen.serve(data.request, (message, isUrgent, isLast) => {
    messages.push(message);
    if (isUrgent || isLast) flush(isLast);
  });
};

// Unlike an error, a rejection would not reach the page.
self.onunhandledrejection = (event) => reportError(event.reason);
