// Checks drawn shapes as config/shapes.py and regions.py will, and writes them as settings.

import { slug } from "text.js";

/** Points are rounded to so many steps across the picture. */
export const GRID = 1000;
const [MOST_POINTS, LONGEST_NAME] = [200, 64];

export const pointsNeeded = ({ kind }) => (kind === "line" ? 2 : 3);

// In whole steps, these are exact.
const turn = (a, b, c) => Math.sign((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]));
const lies = (point, [a, b]) => !turn(a, b, point) && [0, 1].every((axis) => (point[axis] - a[axis]) * (point[axis] - b[axis]) <= 0);
const separates = ([a, b], [c, d]) => turn(a, b, c) * turn(a, b, d) < 0;
const touches = (one, other) => one.some((end) => lies(end, other));
const meet = (one, other) => touches(one, other) || touches(other, one) || (separates(one, other) && separates(other, one));

/** Why a shape's points would be refused, if they would: {text, edges}, where an edge is two points' indexes. */
export function faultOf({ kind, points }) {
  const steps = points.map((point) => point.map((value) => Math.round(value * GRID)));
  const edges = steps.map((_, index) => [index, (index + 1) % steps.length]).filter(([a, b]) => `${steps[a]}` !== `${steps[b]}`);
  if (kind === "line") return edges.length ? undefined : { text: "The line’s two points are the same." };
  if (points.length > MOST_POINTS) return { text: `A shape has at most ${MOST_POINTS} points.` };
  const ends = edges.map((edge) => edge.map((index) => steps[index]));
  if (edges.length < 3 || steps.every((point) => !turn(...ends[0], point))) {
    return { text: "The points lie on one line, so they enclose nothing." };
  }
  for (const [first, one] of ends.entries()) {
    const second = ends.findIndex((other, index) => index - first > 1 && index - first < ends.length - 1 && meet(one, other));
    if (second < 0) continue;
    const crossing = [edges[first], edges[second]];
    const [from, across] = crossing.map(([a, b]) => `${a + 1}–${b + 1}`);
    return { text: `Edges ${from} and ${across} cross. Move a point, or undo.`, edges: crossing };
  }
}

export const isNamesake = (one, other) => one !== other && one.kind === other.kind && slug(one.name) === slug(other.name);

/** The same of its name, among the other `shapes` that were drawn. */
export function nameFaultOf(shape, shapes) {
  const { length } = [...slug(shape.name)];
  if (shape.kind === "ignore") return undefined;
  if (!length || length > LONGEST_NAME) return { text: `Name the ${shape.kind}, with 1 to ${LONGEST_NAME} letters or digits.` };
  if (shapes.some((other) => isNamesake(shape, other))) return { text: `Two ${shape.kind}s are called “${slug(shape.name)}”.` };
}

/**
 * The text that adds `drawn` shapes to a run that has these `classes` and `shapes`: {file, command}.
 * A slug holds nothing that is special between double quotes, in TOML or in any shell, Windows' too.
 */
export function settingsFor(drawn, { classes, shapes }) {
  const written = ({ points }) => points.join(" ");
  const isIgnored = ({ kind }) => kind === "ignore";
  const [named, ignored] = [drawn.filter((shape) => !isIgnored(shape)), drawn.filter(isIgnored)];
  const key = (name) => (/^\w+$/.test(name) ? name : `"${name}"`);
  const file = named.map((shape) => `${shape.kind}.${key(slug(shape.name))} = "${written(shape)}"`);
  const command = named.map((shape) => `--${shape.kind} "${slug(shape.name)}=${written(shape)}"`);
  if (named.length && !classes.length) {
    file.unshift('objects = ["person"]');
    command.unshift("--objects person");
  }
  // A camera has one `ignore`, so that must hold the earlier areas too.
  const areas = [...shapes.filter(isIgnored), ...ignored].map((shape) => `"${written(shape)}"`);
  if (ignored.length) file.push(`ignore = [${areas.join(", ")}]`);
  command.push(...ignored.map((shape) => `--ignore "${written(shape)}"`));
  return { file: file.join("\n"), command: command.join(" ") };
}
