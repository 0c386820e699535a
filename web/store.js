// Keeps long sweeps in the browser's own storage, for `src/app/keeper.rs`.
/* exported Store */

const SWEEPS = "sweeps";

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function settled(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

class Store {
  /** @type {string | undefined} Why the last sweep could not be kept. */
  trouble;
  /** @type {IDBDatabase | undefined} */
  #database;
  /** @type {Map<string, string>} The latest first. */
  #texts = new Map();

  /** @returns {Promise<Store>} A sandbox has no storage, and then it is empty. */
  static async open() {
    const store = new Store();
    try {
      const request = indexedDB.open("sgdem", 1);
      request.onupgradeneeded = () => request.result.createObjectStore(SWEEPS, { keyPath: "name" });
      store.#database = await settled(request);
      const all = await settled(store.#database.transaction(SWEEPS).objectStore(SWEEPS).getAll());
      store.#texts = new Map(all.sort((a, b) => b.time - a.time).map(({ name, text }) => [name, text]));
    } catch {
      // It matters only once there is something to keep.
    }
    addEventListener("beforeunload", (event) => store.trouble && event.preventDefault());
    return store;
  }

  /** @returns {string[]} */
  firstLines() {
    return [...this.#texts.values()].map((text) => text.slice(0, text.indexOf("\n")));
  }

  /**
   * @param {string} name
   * @returns {string | undefined}
   */
  read(name) {
    return this.#texts.get(name);
  }

  /**
   * @param {string} name
   * @param {string} text
   * @param {string[]} dropped
   */
  write(name, text, dropped) {
    this.#texts.set(name, text);
    dropped.forEach((old) => this.#texts.delete(old));
    try {
      const transaction = /** @type {IDBDatabase} */ (this.#database).transaction(SWEEPS, "readwrite");
      transaction.objectStore(SWEEPS).put({ name, text, time: Date.now() });
      dropped.forEach((old) => transaction.objectStore(SWEEPS).delete(old));
      transaction.oncomplete = () => (this.trouble = undefined);
      transaction.onabort = () => (this.trouble = "the browser's storage is full");
      transaction.commit();
    } catch {
      this.trouble = "this page may not use the browser's storage";
    }
  }
}
