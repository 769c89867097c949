// One source's data, as Recording.for_page gives it, and the questions that the views ask of it.

import { clock, parseClock } from "text.js";
import { STILL_AT, Tracks } from "tracks.js";

// As in uncertainty.py.
export const STEPS = 250;
const DAY = 24 * 3600;

export function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

export const keyOf = (moment) => `${moment.concept} ${moment.start} ${moment.track ?? Boolean(moment.missed)}`;

export class Recording {
  constructor(data) {
    Object.assign(this, data);
    this.curves = new Map(Object.entries(data.curves).map(([name, curve]) => [name, bytesOf(curve)]));
    this.thresholds = new Map(Object.entries(data.thresholds));
    this.tracks = new Tracks(data.tracks, data.duration);
    this.stillSeconds = Object.keys(data.stills).map(Number).sort((a, b) => a - b);
    /** What turns a time into seconds on the local clock, for a camera. */
    this.offset = this.started ? Date.parse(this.started) / 1000 - this.#date(0).getTimezoneOffset() * 60 : 0;
    this.eventsOf = new Map();
    for (const event of data.events) {
      if (!this.eventsOf.has(event.concept)) this.eventsOf.set(event.concept, []);
      this.eventsOf.get(event.concept).push(event);
    }
  }

  get concepts() {
    return [...new Set([...this.thresholds.keys(), ...this.eventsOf.keys()])].sort();
  }

  /** As with `--concepts none`. */
  get tracksOnly() {
    return this.tracks.classes.length > 0 && !this.concepts.length;
  }

  eventAt(concept, time, slack = 0) {
    const distance = (event) => Math.max(event.start - time, time - event.end, 0);
    const near = (this.eventsOf.get(concept) ?? []).filter((event) => distance(event) <= slack);
    return near.sort((a, b) => distance(a) - distance(b))[0];
  }

  scoreAt(concept, time) {
    const step = this.curves.get(concept)?.[Math.floor(time) - this.curvesFrom];
    return step <= STEPS ? step / STEPS : undefined;
  }

  /** The latest score at `time`. Scores trail a camera's picture by a few seconds. */
  scoreBy(concept, time) {
    return [0, 1, 2, 3, 4].map((lag) => this.scoreAt(concept, time - lag)).find((score) => score !== undefined);
  }

  /** Where a click on an event leads: to the middle of its peak's second, which is what its thumbnail shows. */
  instantOf({ peak }) {
    return Math.min(Math.floor(peak) + STILL_AT, this.duration);
  }

  stillAt(time) {
    return this.stills[Math.floor(time)];
  }

  /** The second of the last still at or before `time`, or else of the first. */
  stillSecondNear(time) {
    return this.stillSeconds.findLast((second) => second <= time) ?? this.stillSeconds[0];
  }

  /** A camera's times are times of day. */
  format(time, tenths = false) {
    if (!this.started) return clock(time, tenths);
    return this.#date(time).toLocaleTimeString("en-GB");
  }

  /** As `format`, with the date for a camera's time that is not of today. */
  when(time, tenths = false) {
    const dated = this.started && this.#date(time).toDateString() !== new Date().toDateString();
    const day = dated ? `${this.#date(time).toLocaleDateString([], { day: "numeric", month: "short" })} ` : "";
    return day + this.format(time, tenths);
  }

  parse(text) {
    if (!this.started) return parseClock(text);
    const ago = parseClock(this.format(this.duration)) - parseClock(text);
    return this.duration - (ago < -60 ? ago + DAY : ago);
  }

  #date(time) {
    return new Date(Math.round(Date.parse(this.started) + time * 1000));
  }
}
