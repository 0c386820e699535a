// Trains what the page asks for, away from the thread that draws.
"use strict";

const BATCH_MILLISECONDS = 100;

/** @param {MessageEvent<{module: WebAssembly.Module, request: string}>} event */
self.onmessage = async ({ data }) => {
  await wasm_bindgen({ module_or_path: data.module });
  /** @type {string[]} */
  const messages = [];
  let sentAt = -Infinity;
  // Timers do not fire while the CPU trains, so each message looks at the clock.
  await wasm_bindgen.serve(data.request, (message, isLast) => {
    messages.push(message);
    if (isLast || performance.now() - sentAt >= BATCH_MILLISECONDS) {
      self.postMessage({ messages: messages.splice(0), isLast });
      sentAt = performance.now();
    }
  });
};

// Unlike an error, a rejection would not reach the page.
self.onunhandledrejection = (event) => reportError(event.reason);
