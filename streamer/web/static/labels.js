// What a label is, and how verdicts on events are given and found. The rest of the page only shows a store's labels.
//
// A label is {id, concept, present, start, end, event}, where `event` names the event that it is a verdict on.
// A store is an EventTarget that fires "change", with of(where), change(where, {add, remove}) and advice(where).
// `where` is a Recording, or anything else with its name, run, format and uncorrectable.

import { notify } from "dom.js";
import { lasting } from "text.js";

const nameOf = ({ concept, start, missed }) => `${concept} ${missed ? "near" : "at"} ${start}`;
const plain = (concept) => concept.split(":")[0];

export const canCorrect = (where, concept) => !where.uncorrectable?.map(plain).includes(plain(concept));

/** The labels that lie on this timeline, which those of a camera's other runs do not. */
export const placedLabels = (store, where) => store.of(where).filter((label) => !label.otherRun);

/**
 * What a verdict on a moment speaks of. A wrong event is wrong throughout. A right one may have been merged
 * over stretches without the concept, so only its unbroken run around the peak counts.
 */
function spanOf(where, { concept, detected: [first, last], peak, missed }, present) {
  if (!present || missed) return { start: first, end: last };
  const scoreAt = (time) => where.scoreAt?.(concept, time);
  const passes = (time) => scoreAt(time) >= where.thresholds?.get(concept);
  let [start, end] = [Math.floor(peak), Math.floor(peak) + 1];
  while (start > first && passes(start - 1)) start--;
  while (end < last && passes(end)) end++;
  const reach = scoreAt(peak) === undefined ? 1 : 0; // without a curve, the peak's own window
  return { start: Math.max(start - reach, first), end: Math.min(end + reach, last) };
}

/** The labels that judge a moment: those that name it, or else one that says exactly what a verdict would. */
export function verdictOn(store, where, moment) {
  const labels = placedLabels(store, where).filter((label) => label.concept === moment.concept);
  const named = labels.filter((label) => label.event === nameOf(moment));
  const exact = (label) => {
    const { start, end } = spanOf(where, moment, label.present);
    return label.start === start && label.end === end;
  };
  return named.length || moment.open ? named : labels.filter(exact).slice(-1);
}

/** A moment whose footage is gone can still have its verdict changed, from the clip that the verdict kept. */
export const canJudge = (where, moment, verdict) =>
  where.teachable !== false && (verdict.length > 0 || (!moment.gone && canCorrect(where, moment.concept)));

const judging = new Set();

/** Says that a moment's concept is there or not. Saying what is shown already takes it back. */
export async function judge(store, where, moment, present) {
  const [verdict, event] = [verdictOn(store, where, moment), nameOf(moment)];
  const key = JSON.stringify([where.name, where.run, event]);
  if (judging.has(key) || !canJudge(where, moment, verdict)) return;
  judging.add(key);
  const label = { concept: moment.concept, ...spanOf(where, moment, present), present, event };
  await change(store, where, { add: verdict[0]?.present === present ? null : label, remove: verdict });
  judging.delete(key);
}

/** Whether it was saved. If not, nothing has changed, and the page says why. */
export async function change(store, where, { add = null, remove = [] }) {
  try {
    await store.change(where, { add, remove: remove.map((label) => label.id) });
    return true;
  } catch (error) {
    notify(`Not saved: ${error.message}`);
    return false;
  }
}

/** What `labels` hold of a span: their times, how much that is in words, and whether it is all. */
export function savedOf(where, labels, [first, last]) {
  const parts = labels.map(({ start, end }) => [start, end ?? last]).sort((a, b) => a[0] - b[0]);
  let [covered, reached] = [0, first];
  for (const [start, end] of parts) {
    covered += Math.max(Math.min(end, last) - Math.max(start, reached), 0);
    reached = Math.max(reached, end);
  }
  const times = `${where.format(parts[0][0], true)} – ${where.format(reached, true)}`;
  const whole = covered > last - first - 0.25;
  return { times, whole, amount: lasting(covered) + (whole ? "" : ` of ${lasting(last - first)}`) };
}

/** As a shell takes it. Double quotes suit Windows too, but keep "$" and the like alive elsewhere. */
export function quoted(word) {
  if (/^[\p{L}\p{N}_@%+=:,./-]+$/u.test(word)) return word;
  return /["$`!]|\\(\\|$)/.test(word) ? `'${word.replaceAll("'", "'\\''")}'` : `"${word}"`;
}

/** Its output is not its base, which stays as the way back. */
export function trainCommand(labels, base) {
  const round = base.match(/(?:^|[/\\])mine(?:-(\d+))?\.model$/);
  const output = round ? `mine-${Number(round[1] ?? 1) + 1}.model` : "mine.model";
  return ["streamer", "train", labels, "--base", base, "-o", output].map(quoted).join(" ");
}
