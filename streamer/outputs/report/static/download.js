// A report's labels: kept in the browser, and downloaded as a labels file.

import { h, notify } from "dom.js";

const cell = (value) => (/[",;\r\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value);

export class DownloadedLabels {
  hint = "Download them, then run: streamer train labels.csv --base general -o mine.model";
  #labels = [];

  constructor(key) {
    this.key = `streamer-labels-${key}`;
    this.total = h("span.total");
    this.button = h("button.primary", { onclick: () => this.#download() }, "Download labels ", this.total);
    this.#load();
    addEventListener("storage", () => this.#load()); // the same report in another tab
  }

  of(recording) {
    return this.#labels.filter((label) => label.path === recording.path);
  }

  add(recording, label) {
    this.#keep([...this.#labels, { path: recording.path, ...label }]);
  }

  remove(_, label) {
    this.#keep(this.#labels.filter((other) => JSON.stringify(other) !== JSON.stringify(label)));
  }

  #load() {
    try {
      this.#labels = JSON.parse(localStorage.getItem(this.key)) ?? [];
    } catch {
      // Storage is turned off. #keep says so once there is something to lose.
    }
    this.#count();
  }

  #keep(labels) {
    this.#labels = labels;
    this.#count();
    try {
      localStorage.setItem(this.key, JSON.stringify(labels));
    } catch {
      notify("This browser does not keep labels. Download them before you close the page.");
    }
  }

  #count() {
    this.total.textContent = this.#labels.length;
    this.button.hidden = !this.#labels.length;
  }

  #download() {
    const rows = this.#labels.map(({ path, concept, start, end, present }) =>
      [cell(path), present ? concept : "", present ? "" : concept, "*", start, end].join(","),
    );
    const text = ["\ufeffpath,labels,absent,unsure,start,end", ...rows, ""].join("\n");
    h("a", { href: URL.createObjectURL(new Blob([text], { type: "text/csv" })), download: "labels.csv" }).click();
  }
}
