// The page's side of the worker: one request at a time, and a new worker whenever the old one is stopped or dies.

/** A request that was given up, by Stop or because a newer one of its kind came. */
export class Dropped extends Error {}

export class Engine {
  #worker = null;
  #isReady = false;
  #current = null;
  #waiting = [];
  #report;

  /** `report` is told {state, share, reason}, where the state is loading, ready, busy or failed. */
  constructor(report) {
    this.#report = report;
  }

  /** Resolves to the reply of `session.py`. It takes the place of any waiting request with the same command. */
  request(message) {
    this.#drop((each) => each.message.command === message.command, new Dropped());
    return new Promise((resolve, reject) => {
      this.#waiting.push({ message, resolve, reject });
      if (this.#worker) this.#next();
      else this.start();
    });
  }

  stop() {
    this.#drop(() => true, new Dropped());
    if (this.#current) this.#restart(new Dropped());
  }

  start() {
    this.#isReady = false;
    this.#report({ state: "loading", share: 0 });
    this.#worker = new Worker("worker.js", { type: "module" });
    this.#worker.onerror = (event) => this.#fail(event.message || "worker.js could not be loaded");
    this.#worker.onmessage = ({ data }) => {
      if ("failure" in data) return this.#fail(data.failure);
      if ("loaded" in data) return this.#report({ state: "loading", share: data.loaded });
      this.#isReady = true;
      this.#current?.resolve(data.reply);
      this.#current = null;
      this.#next();
    };
  }

  #next() {
    if (!this.#isReady || this.#current) return;
    this.#current = this.#waiting.shift();
    this.#report({ state: this.#current ? "busy" : "ready" });
    if (this.#current) this.#worker.postMessage(this.#current.message);
  }

  /** A very deep script can end Pyodide for good, so no worker is trusted after a failure. */
  #fail(reason) {
    if (this.#isReady) return this.#restart(new Error(reason));
    this.#end();
    this.#drop(() => true, new Error(reason));
    this.#report({ state: "failed", reason });
  }

  #restart(error) {
    this.#current?.reject(error);
    this.#end();
    this.start();
  }

  #end() {
    this.#worker.onmessage = this.#worker.onerror = null;
    this.#worker.terminate();
    this.#worker = this.#current = null;
  }

  #drop(isUnwanted, error) {
    for (const each of this.#waiting.filter(isUnwanted)) each.reject(error);
    this.#waiting = this.#waiting.filter((each) => !isUnwanted(each));
  }
}
