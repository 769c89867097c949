// A report's labels: kept in the browser's storage, which all its tabs share, and downloaded as a labels file.

import { h, notify } from "dom.js";
import { trainCommand } from "labels.js";
import { belowSharedFolder, leadsToFile, placeOf } from "links.js";

const cell = (value) => (/[",;\r\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value);

// By file, so that labels outlive a report that is made again, but not a file that is replaced.
const keyOf = ({ path, size }) => `streamer labels ${size} ${placeOf(path)}`;
const idOf = ({ concept, start, end, present }) => JSON.stringify([concept, start, end, present]);

export class DownloadedLabels extends EventTarget {
  /** What the storage last held, by the files' links. If it cannot be written, this is all there is. */
  #labels = new Map();
  #unsaved = new Set();
  /** For each labelled file, a promise of whether its link leads to it. */
  #found = new Map();
  #lost = false;

  constructor(sources) {
    super();
    this.sources = [...new Map(sources.filter((source) => source.path).map((source) => [source.path, source])).values()];
    this.nearby = belowSharedFolder(this.sources.map((source) => source.path));
    this.total = h("span.total");
    this.button = h("button.primary", { onclick: () => this.#download() }, "Download labels ", this.total);
    const reload = () => this.#load(this.sources);
    reload();
    // A tab that was frozen, or left and come back to, has missed the storage's events.
    for (const type of ["storage", "pageshow", "focus"]) addEventListener(type, reload);
  }

  advice({ base }) {
    const command = trainCommand("labels.csv", base.link && !this.#lost ? placeOf(base.link) : base.name);
    return { text: this.#lost ? `${this.#whereToSave} Then run there:` : "Download them, then run:", command };
  }

  of({ path }) {
    return this.#labels.get(path) ?? [];
  }

  change(where, { add, remove }) {
    const sameSpan = ({ concept, start, end }) => concept === add?.concept && start === add.start && end === add.end;
    const kept = this.#read(where).filter((label) => !remove.includes(label.id) && !sameSpan(label));
    const labels = add ? [...kept, { ...add, id: idOf(add) }] : kept;
    this.#labels.set(where.path, labels);
    try {
      localStorage.setItem(keyOf(where), JSON.stringify(labels.map(({ id, ...label }) => label)));
      this.#unsaved.delete(where.path);
    } catch {
      this.#unsaved.add(where.path);
      notify("This browser does not keep labels. Download them before you close the page.");
    }
    this.#load([]);
  }

  get #labelled() {
    return this.sources.filter((source) => this.of(source).length);
  }

  get #whereToSave() {
    const example = this.nearby.get((this.#labelled[0] ?? this.sources[0]).path);
    return `This page is not where it was made, so it cannot tell where the videos are. Save labels.csv in the folder that holds ${example}.`;
  }

  #read(source) {
    if (this.#unsaved.has(source.path)) return this.of(source);
    try {
      return (JSON.parse(localStorage.getItem(keyOf(source))) ?? []).map((label) => ({ ...label, id: idOf(label) }));
    } catch {
      return this.of(source); // storage is turned off, which `change` says once there is something to lose
    }
  }

  #load(sources) {
    for (const source of sources) this.#labels.set(source.path, this.#read(source));
    const total = [...this.#labels.values()].flat().length;
    this.total.textContent = total;
    this.button.hidden = !total;
    this.dispatchEvent(new Event("change"));
    this.#locate();
  }

  async #locate() {
    for (const source of this.#labelled) if (!this.#found.has(source.path)) this.#found.set(source.path, leadsToFile(source));
    const lost = (await Promise.all(this.#labelled.map(({ path }) => this.#found.get(path)))).includes(false);
    if (lost === this.#lost) return;
    this.#lost = lost;
    this.dispatchEvent(new Event("change"));
  }

  async #download() {
    this.#load(this.sources);
    await this.#locate();
    const rows = this.#labelled.flatMap((source) => {
      const path = cell(this.#lost ? `./${this.nearby.get(source.path)}` : placeOf(source.path));
      const row = ({ concept, start, end, present }) => [path, present ? concept : "", present ? "" : concept, "*", start, end];
      return this.of(source).map((label) => row(label).join(","));
    });
    const text = ["\ufeffpath,labels,absent,unsure,start,end", ...rows, ""].join("\n");
    h("a", { href: URL.createObjectURL(new Blob([text], { type: "text/csv" })), download: "labels.csv" }).click();
    if (this.#lost) notify(this.#whereToSave);
  }
}
