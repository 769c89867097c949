// The overview: a card for each source, with its picture, health, counts, highest scores and latest events.

import { Counts } from "counts.js";
import { h, setPicture, setText, sync } from "dom.js";
import { healthLine } from "health.js";
import { Overlay } from "overlay.js";
import { Pager } from "pager.js";
import { keyOf, Recording } from "recording.js";
import { conceptName } from "rows.js";
import { count, hueOf } from "text.js";

const SCORES_SHOWN = 3;

export class Cards {
  constructor() {
    this.title = h("h1");
    this.facts = h("p.facts");
    this.pager = new Pager("ol.cards.stations", (source) => source.address, card);
    this.node = h("div", {}, h("div.title", {}, this.title, this.facts), this.pager.node);
  }

  show(sources) {
    setText(this.title, count(sources.length, "source"));
    const states = [...new Set(sources.map((source) => source.state))];
    setText(this.facts, states.map((state) => `${sources.filter((s) => s.state === state).length} ${state}`).join(" · "));
    this.pager.show(sources.map((source, number) => ({ ...source, number })), "");
  }
}

function card({ name, number }) {
  const picture = h("img", { alt: "" });
  const [overlay, counts] = [new Overlay(), new Counts()];
  const poster = h("span.poster", {}, picture, overlay.node);
  const health = healthLine();
  const [scores, events] = [h("span.scores"), h("span.latest")];
  const caption = h("span.caption", {}, h("strong", {}, name), health.node, counts.node, scores, events);
  const link = h("a.card", { href: `#${number}` }, poster, caption);

  function update(source) {
    setPicture(picture, source.still !== null && `${source.address}/stills/${source.still}`);
    poster.classList.toggle("stale", source.live && source.state !== "live");
    health.update(source);
    const highest = Object.entries(source.scores).sort((a, b) => b[1] - a[1]).slice(0, SCORES_SHOWN);
    const scored = highest.map(([concept, score]) => ({ concept, score, threshold: source.thresholds[concept] }));
    sync(scores, scored, (item) => item.concept, scoreRow);
    const recording = new Recording({ ...source, curves: {}, stills: {} });
    picture.onload = () => overlay.showOver(picture, recording.tracks, source.still);
    picture.onload();
    counts.show(recording.tracks, source.duration, ["live", "annotating"].includes(source.state) && "now");
    sync(events, source.events.toReversed().map((event) => ({ event, recording })), (item) => keyOf(item.event), eventRow);
  }
  return { node: h("li", {}, link), update };
}

function scoreRow({ concept }) {
  const [bar, value] = [h("span.bar.marked"), h("span.score")];
  function update({ score, threshold }) {
    bar.style.setProperty("--value", score);
    bar.style.setProperty("--mark", threshold);
    setText(value, score.toFixed(2));
  }
  return { node: h("span.hued", { "--hue": hueOf(concept) }, conceptName(concept), bar, value), update };
}

function eventRow(first) {
  const [when, score] = [h("span.when"), h("span.score")];
  function update({ event, recording }) {
    setText(when, `${recording.when(event.start)} – ${event.open ? "now" : recording.format(event.end)}`);
    setText(score, event.score.toFixed(2));
  }
  return { node: h("span", {}, conceptName(first.event.concept), when, score), update };
}
