// The grid of events or hits.

import { h, setEdges, setText, sync } from "dom.js";
import { verdictOn } from "labels.js";
import { api, momentKey } from "history-place.js";
import { conceptName } from "rows.js";
import { hueOf } from "text.js";
import { detailOf, lengthOf } from "wording.js";

export const stillOf = ({ recording, still }) => api(`recordings/${recording}/thumbnail`, { time: still });

/** Heads a moment with its concept, or those that a hit was found by, or else its source. Gives whether that is its source. */
export function showNames(node, { concept, concepts = [], source }, sources) {
  const named = concept ? [concept] : concepts.slice(0, 2);
  const create = (name) => ({ node: named.length ? conceptName(name) : h("strong", { title: source }, name) });
  sync(node, named.length ? named : [sources.short(source)], (name) => `${named.length > 0} ${name}`, create);
  return !named.length;
}

export class Moments {
  items = [];

  /** `linkTo(moment)` gives the address that plays it. */
  constructor(labels, linkTo) {
    Object.assign(this, { labels, linkTo });
    this.node = h("ol.moments");
    labels.addEventListener("change", () => this.#draw());
  }

  show(items, sources, day) {
    Object.assign(this, { items, sources, day });
    this.#draw();
  }

  /** Brings a moment's card into view, and gives it the focus. */
  reveal(key) {
    this.node.children[this.items.findIndex((moment) => momentKey(moment) === key)]?.firstChild.focus();
  }

  #draw() {
    sync(this.node, this.items, momentKey, (moment) => this.#card(moment));
  }

  #card(first) {
    const [picture, box] = [h("img", { alt: "", loading: "lazy" }), h("span.box", { "--hue": hueOf(first.concept ?? "") })];
    const frame = h("span.frame", { hidden: true }, box);
    picture.onload = () => {
      picture.classList.add("loaded");
      frame.style.setProperty("--aspect", picture.naturalWidth / picture.naturalHeight);
      frame.hidden = !(first.track && first.region); // an event's region is of its peak, and its picture of its start
    };
    setEdges(box, first.region);
    const [length, marks, names, when, where, detail] = ["badge", "badge.marks", "names", "when", "where", "detail"].map((name) => h(`span.${name}`));
    const caption = h("span.caption", {}, h("span.heading", {}, names, when), where, detail);
    const link = h("a.card", {}, h("span.poster", {}, picture, h("span.overlay", {}, frame), marks, length), caption);
    const update = (moment) => {
      const { source, starred, run } = moment;
      const [verdict] = moment.detected ? verdictOn(this.labels, { name: this.sources.inThisRun(source), run: this.sources.isFile(source) ? null : run }, moment) : [];
      link.href = this.linkTo(moment);
      if (picture.getAttribute("src") !== stillOf(moment)) picture.src = stillOf(moment);
      setText(length, moment.gone ? "file is gone" : lengthOf(moment));
      length.classList.toggle("running", Boolean(moment.open));
      setText(marks, [starred && "★", verdict && (verdict.present ? "✓" : "✕")].filter(Boolean).join(" "));
      where.hidden = showNames(names, moment, this.sources);
      setText(when, this.sources.when(moment, this.day));
      setText(where, this.sources.short(source));
      setText(detail, detailOf(moment));
      detail.title = detail.textContent;
    };
    where.title = first.source;
    return { node: h("li", {}, link), update };
  }
}
