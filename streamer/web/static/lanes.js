// The timeline: a lane per concept and tracked class, which can be clicked to seek, dragged to choose a span, and zoomed.

import { h, setText, sync } from "dom.js";
import { Occupancy } from "occupancy.js";
import { paintLane, ticks } from "plot.js";
import { clamp, count, hueOf } from "text.js";

const SHORTEST_VIEW = 10;
const FEWEST_LANES = 2;
const DRAG_PIXELS = 5;

export class Lanes {
  /** {from, to} while zoomed in. */
  #zoomed;
  #showQuiet = false;
  #time = 0;
  #span;

  constructor({ onSeek, onPick, onSpan }) {
    Object.assign(this, { onSeek, onPick, onSpan });
    this.ruler = h("div.ruler");
    this.names = h("div.lane-names");
    this.plots = h("div");
    this.occupancy = new Occupancy();
    this.playhead = h("div.playhead");
    this.chosen = h("div.chosen", { hidden: true });
    this.area = h(
      "div.lane-area",
      { tabIndex: 0, role: "slider", "aria-label": "Timeline" },
      [this.ruler, this.plots, this.occupancy.plots, this.chosen, this.playhead],
    );
    this.area.addEventListener("pointerdown", (event) => this.#press(event));
    this.area.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.now = h("span.now");
    this.quiet = h("button.plain", { onclick: () => this.#toggleQuiet() });
    this.pan = h("input", { type: "range", step: "any", "aria-label": "Scroll the timeline" });
    this.pan.oninput = () => this.#setView(this.pan.valueAsNumber, this.#length);
    const zoom = [
      h("button.square", { "aria-label": "Zoom out", onclick: () => this.zoom(2) }, "−"),
      h("button.square", { "aria-label": "Zoom in", onclick: () => this.zoom(0.5) }, "+"),
    ];
    this.node = h("div.timeline", {}, [
      h("div.lanes", {}, h("div", {}, this.now, this.names, this.occupancy.names), this.area),
      h("div.lane-tools", {}, this.quiet, this.pan, zoom),
    ]);
    new ResizeObserver(() => this.recording && this.#draw()).observe(this.area);
  }

  show(recording, labels) {
    Object.assign(this, { recording, labels });
    this.#draw();
  }

  showTime(time) {
    const { from, to } = this.#view;
    const leftTheView = time !== this.#time && (time < from || time > to);
    this.#time = time;
    if (this.#zoomed && leftTheView) this.#setView(time - this.#length / 4, this.#length);
    else this.#drawMarks();
  }

  showSpan(span) {
    this.#span = span;
    this.#drawMarks();
  }

  zoom(factor, around = clamp(this.#time, this.#view.from, this.#view.to)) {
    const length = Math.max(this.#length * factor, SHORTEST_VIEW);
    this.#setView(around - ((around - this.#view.from) * length) / this.#length, length);
  }

  get #whole() {
    return { from: this.recording.from, to: Math.max(this.recording.duration, this.recording.from + 1) };
  }

  get #view() {
    return this.#zoomed ?? this.#whole;
  }

  get #length() {
    return this.#view.to - this.#view.from;
  }

  #setView(start, length) {
    const whole = this.#whole;
    const from = clamp(start, whole.from, whole.to - length);
    this.#zoomed = length < whole.to - whole.from ? { from, to: from + length } : undefined;
    this.#draw();
  }

  #toggleQuiet() {
    this.#showQuiet = !this.#showQuiet;
    this.#draw();
  }

  #draw() {
    const { recording, labels } = this;
    const moments = [...recording.doubtful, ...labels].map((moment) => moment.concept);
    const notable = [...new Set([...[...recording.eventsOf.keys()].sort(), ...moments.sort()])];
    const quiet = recording.concepts.filter((concept) => !notable.includes(concept));
    if (!notable.length) notable.push(...quiet.splice(0, FEWEST_LANES));
    this.concepts = this.#showQuiet ? [...notable, ...quiet] : notable;
    this.node.parentElement?.style.setProperty("--lanes", this.concepts.length + recording.tracks.classes.length);
    this.quiet.hidden = !quiet.length;
    setText(this.quiet, `${this.#showQuiet ? "Hide" : "Show"} ${count(quiet.length, "quiet concept")}`);

    sync(this.plots, this.concepts, String, (concept) => ({ node: h("canvas.hued", { "--hue": hueOf(concept) }) }));
    this.#drawMarks();
    this.concepts.forEach((name, index) => paintLane(this.plots.children[index], recording, name, this.#view, labels));
    this.occupancy.show(recording, this.#view);
    const width = this.area.clientWidth;
    const fits = (time) => (1 - this.#share(time)) * width > 7 * recording.format(time).length;
    const tick = (time) => h("span", { "--at": this.#share(time) }, recording.format(time));
    this.ruler.replaceChildren(...ticks(recording, this.#view, width).filter(fits).map(tick));
    const { from, to } = this.#whole;
    Object.assign(this.pan, { hidden: !this.#zoomed, min: from, max: to - this.#length, value: this.#view.from });
    Object.assign(this.area, { ariaValueMin: from, ariaValueMax: to });
  }

  #drawMarks() {
    const now = this.recording.format(this.#time);
    setText(this.now, now);
    Object.assign(this.area, { ariaValueNow: this.#time, ariaValueText: now });
    this.playhead.style.setProperty("--at", this.#share(this.#time));
    this.chosen.hidden = !this.#span;
    if (this.#span) {
      this.chosen.style.setProperty("--at", this.#share(this.#span.start));
      this.chosen.style.setProperty("--until", this.#share(this.#span.end));
    }
    sync(this.names, this.concepts, String, (concept) => {
      const score = h("span.score");
      return {
        node: h("div.hued", { "--hue": hueOf(concept) }, h("span.concept", { title: concept }, concept), score),
        update: () => setText(score, this.recording.scoreBy(concept, this.#time)?.toFixed(2) ?? ""),
      };
    });
  }

  #share(time) {
    return (time - this.#view.from) / this.#length;
  }

  #timeAt(event) {
    const box = this.area.getBoundingClientRect();
    return this.#view.from + clamp((event.clientX - box.left) / box.width, 0, 1) * this.#length;
  }

  #press(down) {
    if (down.button) return;
    const concept = this.concepts[[...this.plots.children].indexOf(down.target)];
    const onLane = down.target.matches("canvas");
    const anchor = this.#timeAt(down);
    let dragged = false;
    this.area.setPointerCapture(down.pointerId);
    this.area.onpointermove = (move) => {
      dragged ||= Math.abs(move.clientX - down.clientX) > DRAG_PIXELS;
      if (!dragged) return;
      const time = this.#timeAt(move);
      this.onSeek(time);
      if (onLane) this.onSpan({ start: Math.min(anchor, time), end: Math.max(anchor, time) }, false);
    };
    this.area.onpointerup = () => {
      const slack = (DRAG_PIXELS / this.area.clientWidth) * this.#length;
      const event = !dragged && this.recording.eventAt(concept, anchor, slack);
      if (event) this.onPick(event, clamp(anchor, event.start, event.end));
      else if (!dragged) this.onSeek(anchor);
      else if (onLane && this.#span) this.onSpan(this.#span, true);
    };
    this.area.onlostpointercapture = () => (this.area.onpointermove = this.area.onpointerup = null);
  }

  #wheel(event) {
    if (event.ctrlKey || event.metaKey) {
      this.zoom(Math.exp(clamp(event.deltaY, -50, 50) / 100), this.#timeAt(event));
    } else if (this.#zoomed && Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.#setView(this.#view.from + (event.deltaX / this.area.clientWidth) * this.#length, this.#length);
    } else {
      return;
    }
    event.preventDefault();
  }
}
