// A source's tracked objects, as Visits.for_page gives them, and the questions that the views ask of them.

export const STILL_AT = 0.5;
// Records and players round their times.
const ROUNDING = 0.01;

const covers = ({ start, end }, time) => start <= time + ROUNDING && time - ROUNDING <= (end ?? Infinity);

/** Where a click on a visit leads: to its beginning, or without a video to its still. */
export const timeOf = ({ start, still }, plays) => (plays || still === undefined ? start + ROUNDING / 2 : still + STILL_AT);

/** The zones that it was in, the lines that it crossed, and whether it lingered. */
export function deedsOf({ stays, crossings, lingered }) {
  const crossed = crossings.map(({ line, direction, count }) => `${line}\u00a0${direction}${count > 1 ? `\u00a0×${count}` : ""}`);
  return [...new Set(stays.map((stay) => stay.zone)), ...crossed, ...(lingered ? ["lingered"] : [])];
}

export class Tracks {
  /** `counts` come only where the visits are not all there. */
  constructor({ classes, shapes, visits, inView, counts }, reached) {
    Object.assign(this, { classes, shapes, visits, inView, counts, reached });
  }

  /** Each object's {track, concept, box} in a file's frame. A player may be ahead of the analysis. */
  boxesAt(time) {
    const there = this.visits.filter((visit) => visit.path && covers({ end: this.reached, ...visit }, time));
    return there.map(({ track, concept, path }) => ({ track, concept, box: boxOn(path, time) }));
  }

  /** The same on the still of a second. */
  boxesOn(second) {
    return this.inView[second] ?? this.boxesAt(second + STILL_AT);
  }

  boxOnStill({ track, still, path }) {
    if (still === undefined) return undefined;
    return path ? boxOn(path, still + STILL_AT) : this.inView[still]?.find((one) => one.track === track)?.box;
  }

  /** Gives (place, figure, concept) => count, where a place is a zone, a line or {}. Only "present" depends on `time`. */
  counter(time) {
    const { counts } = this;
    if (counts) {
      return ({ kind, name }, figure, concept) => (kind ? counts[`${kind}s`][name] : counts)[figure][concept];
    }
    this.totals ??= tally(this.visits, "entered", () => true);
    const present = tally(this.visits.filter((visit) => covers(visit, time)), "present", (stay) => covers(stay, time));
    return ({ name = "" }, figure, concept) => (figure === "present" ? present : this.totals).get(`${name} ${figure} ${concept}`) ?? 0;
  }
}

function tally(visits, figure, counted) {
  const counts = new Map();
  const add = (key, count = 1) => counts.set(key, (counts.get(key) ?? 0) + count);
  for (const { concept, stays, crossings } of visits) {
    add(` ${figure} ${concept}`);
    for (const { zone } of stays.filter(counted)) add(`${zone} ${figure} ${concept}`);
    for (const { line, direction, count } of crossings) add(`${line} ${direction} ${concept}`, count);
  }
  return counts;
}

/** Between two rows of a path, an object moves evenly. */
function boxOn(path, time) {
  const next = path.findIndex(([when]) => when > time);
  if (next <= 0) return path.at(next).slice(1);
  const [[from, ...before], [to, ...after]] = [path[next - 1], path[next]];
  return before.map((edge, index) => edge + ((after[index] - edge) * (time - from)) / (to - from));
}
