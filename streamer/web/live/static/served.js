// The labels file, as the server last read it. Other tabs, other programs and the user's editor change it too.

import { ask } from "api.js";
import { trainCommand } from "labels.js";

const EVERY = 1000;

export class ServedLabels extends EventTarget {
  /** Those of every source. */
  all = [];
  #listing = { version: "" };
  #bySource = new Map();
  /** Requests go one at a time, so that no answer is overtaken by an older one. */
  #queue = Promise.resolve();

  constructor() {
    super();
    this.#poll();
  }

  get path() {
    return this.#listing.path;
  }

  get problem() {
    return this.#listing.problem;
  }

  advice({ name }) {
    const { bases } = this.#listing; // none where the server only shows history, and so does not train
    const command = trainCommand(this.path, bases?.[name] ?? "general");
    return { text: `They are saved. To learn from them, ${bases ? "press Train, or " : ""}run:`, command };
  }

  of({ name, run }) {
    const labels = this.#bySource.get(name) ?? [];
    return labels.map((label) => ({ ...label, otherRun: (label.clip || label.run !== null) && label.run !== (run ?? "") }));
  }

  async change({ name, run = null }, { add, remove }) {
    try {
      await this.#ask(() => ask("labels", "POST", { add: add && { ...add, source: name, run }, remove }));
    } catch (error) {
      await this.#refresh();
      throw error;
    }
  }

  #refresh() {
    return this.#ask(() => ask(`labels?known=${this.#listing.version}`)).catch(() => {}); // the page says so elsewhere
  }

  #ask(request) {
    const answered = this.#queue.then(request).then((listing) => listing.version && this.#take(listing));
    this.#queue = answered.catch(() => {});
    return answered;
  }

  #take(listing) {
    [this.#listing, this.all] = [listing, listing.labels];
    this.#bySource = Map.groupBy(this.all, (label) => label.source);
    this.dispatchEvent(new Event("change"));
  }

  async #poll() {
    if (!document.hidden) await this.#refresh();
    setTimeout(() => this.#poll(), EVERY);
  }
}
