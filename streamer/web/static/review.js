// One source in full: its player, lanes and lists, and the means to teach from them.

import { Counts } from "counts.js";
import { h, notify, setText } from "dom.js";
import { Drawing } from "drawing.js";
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

/** `store` keeps the labels: of(recording), add(recording, label), remove(recording, label), hint(baseModel). */
export class Review {
  /** The key of the chosen moment. */
  picked;
  #track;

  constructor(recording, store, { query = "", alone }) {
    Object.assign(this, { recording, store });
    this.stage = new Stage(recording, () => this.#showTime());
    this.drawing = new Drawing(this.stage);
    this.counts = new Counts();
    this.lanes = new Lanes({
      onSeek: (time) => this.seek(time),
      onPick: (event, time) => this.pick(event, time),
      onSpan: (span, finished) => this.#dragged(span, finished),
    });
    this.form = new TeachForm({ onLabel: (label) => this.#label(label), onSpan: (span) => this.lanes.showSpan(span) });
    this.panel = new Panel(this, query);
    this.facts = h("p.facts");
    this.problem = h("p.problem");
    this.title = h("div.title", {}, !alone && h("a", { href: "#" }, "‹ All sources"), h("h1", {}, recording.name), this.facts);
    const keys = KEYS.map(([names, use]) => h("span", {}, names.split(" ").map((name) => h("kbd", {}, name)), use));
    this.node = h("div.review", {}, [
      h("div.top", {}, this.title, this.problem),
      h("section.card.viewer", {}, this.stage.node, this.drawing.node, this.lanes.node, this.counts.node, this.form.node),
      this.panel.node,
      h("p.keys", {}, keys),
    ]);
    document.onkeydown = (event) => this.#key(event);
  }

  get labels() {
    return this.store.of(this.recording);
  }

  show(recording = this.recording) {
    this.recording = recording;
    const length = !recording.live && clock(recording.duration);
    const recent = recording.live ? "recent " : "";
    const events = !recording.tracksOnly && count(recording.events.length, `${recent}event`);
    const visits = recording.tracks.classes.length && count(recording.tracks.visits.length, `${recent}visit`);
    const models = recording.models.length && `model ${recording.models.join(" + ")}`;
    setText(this.facts, [length, events, visits, models].filter(Boolean).join(" · "));
    setText(this.problem, recording.problem ? `Not fully read: ${recording.problem}.` : "");
    this.stage.show(recording, this.#track);
    this.drawing.show(recording);
    this.lanes.show(recording, this.labels);
    this.#showTime();
    this.form.show(recording, this.labels);
    this.panel.show();
  }

  close() {
    document.onkeydown = null;
    this.stage.close();
  }

  seek(time) {
    this.stage.seek(time);
  }

  pick(moment, time = moment.track ? timeOf(moment, this.stage.plays) : moment.peak) {
    [this.picked, this.#track] = [keyOf(moment), moment.track];
    this.stage.show(this.recording, this.#track);
    this.seek(time);
    return this.panel.reveal(moment);
  }

  /** The verdict on a moment. An open event's peak may have moved on since it was given. */
  labelOf({ concept, detected: [first], peak, open }) {
    const covers = ({ start, end }) => start >= first && (open || (start <= peak && peak <= end));
    return this.labels.findLast((label) => label.concept === concept && covers(label));
  }

  /** Says that a moment's concept is there or not. Saying the same again takes it back. */
  async judge(moment, present) {
    const earlier = this.labelOf(moment);
    const span = this.recording.spanOf(moment, present);
    if (earlier && !(await this.unlabel(earlier))) return;
    if (earlier?.present !== present) await this.#label({ concept: moment.concept, ...span, present });
  }

  unlabel(label) {
    return this.#change(() => this.store.remove(this.recording, label));
  }

  #showTime() {
    const { recording, stage } = this;
    this.lanes.showTime(stage.time);
    this.counts.show(recording.tracks, stage.time, recording.live ? "now" : `at ${recording.format(stage.time)}`);
  }

  #label(label) {
    return this.#change(() => this.store.add(this.recording, label));
  }

  async #change(action) {
    try {
      await action();
      return true;
    } catch (error) {
      notify(`Not saved: ${error.message}`);
      return false;
    } finally {
      this.show();
    }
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
    if (target.matches("input") || event.metaKey || event.ctrlKey !== event.altKey) return;
    const picked = this.panel.moments.find((moment) => keyOf(moment) === this.picked);
    const judge = (present) => picked && !picked.track && this.recording.teachable && this.judge(picked, present);
    const leap = event.shiftKey ? 10 : 1;
    const actions = {
      j: () => this.#step(1),
      k: () => this.#step(-1),
      y: () => judge(true),
      n: () => judge(false),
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
