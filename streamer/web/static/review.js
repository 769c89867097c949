// One source in full: its player, lanes and lists, and the means to teach from them.

import { Counts } from "counts.js";
import { h, setText } from "dom.js";
import { Drawing } from "drawing.js";
import { judge, placedLabels } from "labels.js";
import { Lanes } from "lanes.js";
import { Panel } from "panel.js";
import { keyOf } from "recording.js";
import { Stage } from "stage.js";
import { TeachForm } from "teach.js";
import { clock, count } from "text.js";
import { timeOf } from "tracks.js";

const KEYS = [
  ["J K", "next, previous"],
  ["Y N", "right, wrong"],
  ["← →", "seek"],
  ["Space", "play"],
  ["[ ]", "span from, to here"],
  ["+ −", "zoom"],
];

/** `store` keeps the labels; see labels.js. `onPlace` is called when `place` changes, and `back` is the way to all sources. */
export class Review {
  /** The key of the chosen moment. */
  picked;
  #track;
  #closed = new AbortController();

  constructor(recording, store, { alone, back = "#", onPlace = () => {} }) {
    Object.assign(this, { recording, store, onPlace });
    this.stage = new Stage(recording, () => this.#showTime());
    this.drawing = new Drawing(this.stage);
    this.counts = new Counts();
    this.lanes = new Lanes({
      onSeek: (time) => this.seek(time),
      onPick: (event, time) => this.pick(event, time),
      onSpan: (span, finished) => this.#dragged(span, finished),
    });
    this.form = new TeachForm(store, (span) => this.lanes.showSpan(span));
    this.panel = new Panel(this, onPlace);
    this.facts = h("p.facts");
    this.problem = h("p.problem");
    this.title = h("div.title", {}, !alone && h("a", { href: back }, "‹ All sources"), h("h1", {}, recording.name), this.facts);
    const keys = KEYS.map(([names, use]) => h("span", {}, names.split(" ").map((name) => h("kbd", {}, name)), use));
    this.node = h("div.review", {}, [
      h("div.top", {}, this.title, this.problem),
      h("section.card.viewer", {}, this.stage.node, this.drawing.node, this.lanes.node, this.counts.node, this.form.node),
      this.panel.node,
      h("p.keys", {}, keys),
    ]);
    const { signal } = this.#closed;
    document.addEventListener("keydown", (event) => this.#key(event), { signal });
    store.addEventListener("change", () => this.show(), { signal });
  }

  /** What `goTo` needs to show the same again. */
  get place() {
    return { ...this.panel.place, row: this.picked, time: Math.round(this.stage.time * 10) / 10 };
  }

  goTo({ list, find = "", row, time }) {
    this.show();
    this.panel.open(list, find);
    const moment = this.panel.moments.find((one) => keyOf(one) === row);
    if (moment) this.pick(moment, time > 0 ? Number(time) : undefined);
    else if (time > 0) this.seek(Number(time));
  }

  show(recording = this.recording) {
    this.recording = recording;
    const length = !recording.live && clock(recording.duration);
    const recent = recording.live ? "recent " : "";
    const events = !recording.tracksOnly && count(recording.events.length, `${recent}event`);
    const visits = recording.tracks.classes.length && count(recording.tracks.visits.length, `${recent}visit`);
    const models = recording.models.length && `model ${recording.models.join(" + ")}`;
    setText(this.facts, [length, events, visits, models].filter(Boolean).join(" · "));
    const unread = recording.problem && `Not fully read: ${recording.problem}.`;
    const unlabelled = this.store.problem && `The labels cannot be read: ${this.store.problem}.`;
    setText(this.problem, [unread, unlabelled, ...(recording.notes ?? [])].filter(Boolean).join(" "));
    this.stage.show(recording, this.#track);
    this.drawing.show(recording);
    this.lanes.show(recording, placedLabels(this.store, recording).filter((label) => label.concept !== "none"));
    this.#showTime();
    this.form.show(recording);
    this.panel.show();
  }

  close() {
    this.#closed.abort();
    this.stage.close();
  }

  seek(time) {
    this.stage.seek(time);
  }

  pick(moment, time = moment.track ? timeOf(moment, this.stage.plays) : this.recording.instantOf(moment)) {
    [this.picked, this.#track] = [keyOf(moment), moment.track];
    this.stage.show(this.recording, this.#track);
    const row = this.panel.reveal(moment);
    this.seek(time);
    return row;
  }

  /** Makes the row that has the keyboard's focus the one that keys act on. */
  choose(moment) {
    if (this.picked === keyOf(moment)) return;
    this.picked = keyOf(moment);
    this.panel.show();
  }

  #showTime() {
    const { recording, stage } = this;
    this.lanes.showTime(stage.time);
    this.onPlace();
    this.counts.show(recording.tracks, stage.time, recording.live ? "now" : `at ${recording.format(stage.time)}`);
  }

  #dragged(span, finished) {
    if (!this.recording.teachable) return;
    this.form.setSpan(span);
    if (finished) this.form.concept.focus();
  }

  #step(by) {
    const { moments } = this.panel;
    const next = moments[moments.findIndex((moment) => keyOf(moment) === this.picked) + by];
    if (next) this.pick(next).querySelector("button").focus();
  }

  #key(event) {
    const { target } = event;
    // AltGr, which many keyboards need for brackets, reports itself as Ctrl and Alt together.
    if (target.matches("input") || target.closest("[popover]") || event.metaKey || event.ctrlKey !== event.altKey) return;
    const picked = this.panel.moments.find((moment) => keyOf(moment) === this.picked);
    const mark = (present) => picked && !picked.track && !event.repeat && judge(this.store, this.recording, picked, present);
    const leap = event.shiftKey ? 10 : 1;
    const actions = {
      j: () => this.#step(1),
      k: () => this.#step(-1),
      y: () => mark(true),
      n: () => mark(false),
      "[": () => this.form.setSpan({ start: this.stage.time }),
      "]": () => this.form.setSpan({ end: this.stage.time }),
      escape: () => this.form.setSpan(),
      "+": () => this.lanes.zoom(0.5),
      "=": () => this.lanes.zoom(0.5),
      "-": () => this.lanes.zoom(2),
      ...(!target.matches("video") && {
        arrowleft: () => this.seek(this.stage.time - leap),
        arrowright: () => this.seek(this.stage.time + leap),
      }),
      ...(!target.matches("video, button:not(.open)") && { " ": () => this.stage.toggle() }),
    };
    const action = actions[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
