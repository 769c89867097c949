// A report's labels: kept in the browser, and downloaded as a labels file.

import { h, notify } from "dom.js";

const cell = (value) => (/[",;\r\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value);

/** A source's `path` is a link from the page. Only the browser knows where the page is, and so where that leads. */
function placeOf(link) {
  const { protocol, host, pathname } = new URL(link, location);
  const place = protocol === "file:" ? (host && `//${host}`) + pathname.replace(/^\/(?=[a-z]:\/)/i, "") : link;
  // Unlike decodeURIComponent, this takes a name that is not UTF-8.
  return new URLSearchParams(`place=${place.replace(/[+&]/g, encodeURIComponent)}`).get("place");
}

// By file, so that labels outlive a report that is made again, but not a file that is replaced.
const keyOf = ({ path, size }) => `streamer labels ${size} ${placeOf(path)}`;

export class DownloadedLabels {
  /** Each file's labels, by its path. */
  #labels = new Map();

  constructor(sources) {
    this.sources = sources.filter((source) => source.path);
    this.total = h("span.total");
    this.button = h("button.primary", { onclick: () => this.#download() }, "Download labels ", this.total);
    this.#load();
    addEventListener("storage", () => this.#load()); // the same file in another tab
  }

  hint(base) {
    return `Download them, then run: streamer train labels.csv --base ${base} -o mine.model`;
  }

  of(recording) {
    return this.#labels.get(recording.path) ?? [];
  }

  add(recording, label) {
    this.#keep(recording, [...this.#without(recording, label), label]);
  }

  remove(recording, label) {
    this.#keep(recording, this.#without(recording, label));
  }

  #without(recording, label) {
    return this.of(recording).filter((other) => JSON.stringify(other) !== JSON.stringify(label));
  }

  #load() {
    try {
      for (const source of this.sources) this.#labels.set(source.path, JSON.parse(localStorage.getItem(keyOf(source))) ?? []);
    } catch {
      // Storage is turned off. #keep says so once there is something to lose.
    }
    this.#count();
  }

  #keep(recording, labels) {
    this.#labels.set(recording.path, labels);
    this.#count();
    try {
      localStorage.setItem(keyOf(recording), JSON.stringify(labels));
    } catch {
      notify("This browser does not keep labels. Download them before you close the page.");
    }
  }

  #count() {
    const total = [...this.#labels.values()].flat().length;
    this.total.textContent = total;
    this.button.hidden = !total;
  }

  #download() {
    const rows = [...this.#labels].flatMap(([path, labels]) =>
      labels.map(({ concept, start, end, present }) =>
        [cell(placeOf(path)), present ? concept : "", present ? "" : concept, "*", start, end].join(","),
      ),
    );
    const text = ["\ufeffpath,labels,absent,unsure,start,end", ...rows, ""].join("\n");
    h("a", { href: URL.createObjectURL(new Blob([text], { type: "text/csv" })), download: "labels.csv" }).click();
  }
}
