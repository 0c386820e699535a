// The page's end of a worker.
/* global fetchFile, fetchProgramFile */
/* exported Lane */

/** A page may have many embeds, so a worker that has nothing to do gives its memory back. */
const IDLE_MILLISECONDS = 20_000;

/** @typedef {{module: WebAssembly.Module, script: string}} Program The wasm, and the address of the worker's script. */

/** One worker, started when it is first needed. */
class Lane {
  /** @type {Worker | null} */
  #worker = null;
  #isBusy = false;
  /** @type {string[]} */
  #messages = [];
  #idleTimer = 0;
  #wake;
  #program;

  /**
   * @param {Program} program
   * @param {() => void} wake
   */
  constructor(program, wake) {
    this.#program = program;
    this.#wake = wake;
  }

  /** @param {string} request */
  start(request) {
    this.stop();
    clearTimeout(this.#idleTimer);
    try {
      this.#worker ??= this.#spawn();
      this.#worker.postMessage({ module: this.#program.module, request });
      this.#isBusy = true;
    } catch (error) {
      // The app is still in the call that led here.
      queueMicrotask(() => this.#fail(String(error)));
    }
  }

  /** @param {boolean} isPaused */
  setPaused(isPaused) {
    this.#worker?.postMessage({ isPaused });
  }

  // A busy worker may be deep in one long step, so it is ended. An idle one is kept, with its device.
  stop() {
    if (this.#isBusy) this.#end();
    this.#messages = [];
  }

  /** @returns {string[]} */
  takeMessages() {
    return this.#messages.splice(0);
  }

  #end() {
    if (this.#worker) {
      this.#worker.onmessage = this.#worker.onerror = null;
      this.#worker.terminate();
    }
    this.#worker = null;
    this.#isBusy = false;
  }

  /** @returns {Worker} */
  #spawn() {
    // A classic worker from a Blob is the only kind that sandboxed frames and pages on a disk allow.
    const worker = new Worker(this.#program.script);
    worker.onmessage = (/** @type {MessageEvent<{messages: string[], isLast: boolean} | {address: string}>} */ { data }) => {
      if ("address" in data) {
        (data.address === "decoder.wasm" ? fetchProgramFile : fetchFile)(data.address).then((bytes) => worker.postMessage({ bytes }), (reason) => worker.postMessage({ reason }));
        return;
      }
      this.#messages = this.#messages.concat(data.messages);
      this.#isBusy = !data.isLast;
      if (data.isLast) this.#idleTimer = setTimeout(() => this.#end(), IDLE_MILLISECONDS);
      this.#wake();
    };
    worker.onerror = (event) => {
      event.preventDefault();
      this.#fail(event.message ?? "the page may not start workers");
    };
    return worker;
  }

  /** @param {string} cause */
  #fail(cause) {
    this.#end();
    const Failure = `Training stopped (${cause}). If the browser ran out of memory, try a smaller model.`;
    this.#messages.push(JSON.stringify({ Err: { Failure } }));
    this.#wake();
  }
}
