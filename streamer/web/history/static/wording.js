// How the history words days, times and sources.

import { beginningOf, dayOf, today } from "history-place.js";
import { clock, lasting } from "text.js";
import { deedsOf } from "tracks.js";

// As for the API's `matches_well`.
const GOOD_MATCH = 0.5;

export const timeOfDay = (at, seconds = true) =>
  new Date(at * 1000).toLocaleTimeString("en-GB", { hour: "2-digit", minute: "2-digit", second: seconds ? "2-digit" : undefined });

export function dayName(day, long = false) {
  if (day === "all") return "All days";
  if (day === today()) return "Today";
  if (day === dayOf(beginningOf(today(), -1))) return "Yesterday";
  const [length, year] = [long ? "long" : "short", day.slice(0, 4) === today().slice(0, 4) ? undefined : "numeric"];
  return new Date(`${day}T00:00`).toLocaleDateString("en-GB", { weekday: length, day: "numeric", month: length, year });
}

/** The library's sources, with the shortest names that tell its files apart. */
export class Sources {
  #byName;
  #running;

  /** `running` are the sources of this run, as /sources gives them. */
  constructor(list, running) {
    this.#running = new Map(running.map(({ path, name }) => [path, name]));
    const fileName = ({ name, path }) => (name === path ? name.split(/[/\\]/).at(-1) : name);
    const alike = Map.groupBy(list, fileName);
    const short = (one) => (alike.get(fileName(one)).length > 1 ? one.name.split(/[/\\]/).slice(-2).join("/") : fileName(one));
    this.all = list.map((one) => ({ ...one, short: one.live ? one.name : short(one) }));
    this.#byName = new Map(this.all.map((one) => [one.name, one]));
    [this.cameras, this.files] = [true, false].map((live) => this.all.filter((one) => one.live === live));
  }

  has(name) {
    return this.#byName.has(name);
  }

  /** The library names a file by its whole path, and the run as it was typed. */
  inThisRun(name) {
    const path = this.#byName.get(name)?.real_path;
    return path ? (this.#running.get(path) ?? path) : name;
  }

  isFile(name) {
    return this.#byName.get(name)?.live === false;
  }

  short(name) {
    return this.#byName.get(name)?.short ?? name;
  }

  /** A camera's moment has a time of day, with the day unless that is `day`. A file's has its place in the file. */
  when({ source, at, start }, day) {
    if (this.isFile(source)) return clock(start);
    return dayOf(at) === day ? timeOfDay(at) : `${dayName(dayOf(at))} ${timeOfDay(at)}`;
  }
}

export const lengthOf = ({ start, end, open }) => (open ? "now" : lasting(end - start));

/** What a visit did, what was said in a hit, or else what matched. */
export function detailOf({ track, zones, crossings, lingered, text, matched, score }) {
  if (text) return `“${text}”`;
  if (matched) return `${score < GOOD_MATCH ? "Weak match" : "Matches"} by ${Object.keys(matched).join(" and ")}`;
  if (track === undefined) return "";
  const ways = Map.groupBy(crossings, ({ line, direction }) => `${line} ${direction}`).values();
  const counted = [...ways].map((same) => ({ ...same[0], count: same.length }));
  return deedsOf({ stays: zones.map((zone) => ({ zone })), crossings: counted, lingered }).join(" · ");
}
