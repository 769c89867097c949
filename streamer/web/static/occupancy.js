// The timeline's lanes for tracked classes: how many of each are in the picture.

import { h, setText, sync } from "dom.js";
import { clamp, hueOf } from "text.js";

const MARGIN = 6;

export class Occupancy {
  names = h("div.lane-names");
  plots = h("div");

  show({ tracks, duration }, view) {
    const visitsOf = Map.groupBy(tracks.visits, (visit) => visit.concept);
    const classes = tracks.classes.filter((concept, index) => visitsOf.has(concept) || (!visitsOf.size && !index));
    sync(this.names, classes, String, (concept) => ({
      node: h("div.hued.tracked", { "--hue": hueOf(concept) }, h("span.concept", { title: concept }, concept), h("span.score")),
    }));
    sync(this.plots, classes, String, (concept) => ({ node: h("canvas.hued", { "--hue": hueOf(concept) }) }));
    classes.forEach((concept, index) => {
      const most = paint(this.plots.children[index], visitsOf.get(concept) ?? [], view, duration);
      setText(this.names.children[index].lastChild, most > 1 ? `up to ${most}` : "visits");
    });
  }
}

/** Each column is as high as the most that were there at once. Gives the highest. */
function paint(canvas, visits, { from, to }, duration) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  Object.assign(canvas, { width, height });
  const shown = visits.filter(({ start, end = duration }) => start <= to && end >= from);
  const steps = shown.flatMap(({ start, end = duration }) => [[start, 1], [Math.max(end, start + 0.001), -1]]);
  steps.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const columnOf = (time) => clamp(Math.floor(((time - from) / (to - from)) * width), 0, width - 1);
  const columns = new Array(width).fill(0);
  let present = 0;
  steps.slice(0, -1).forEach(([time, change], index) => {
    present += change;
    for (let x = columnOf(time); x <= columnOf(steps[index + 1][0]); x++) columns[x] = Math.max(columns[x], present);
  });
  const most = Math.max(...columns, 1);
  const margin = MARGIN * devicePixelRatio;
  const context = Object.assign(canvas.getContext("2d"), { globalAlpha: 0.6 });
  context.fillStyle = getComputedStyle(canvas).getPropertyValue("--concept");
  columns.forEach((count, x) => context.fillRect(x, height - margin, 1, (-count / Math.max(most, 2)) * (height - 2 * margin)));
  return most;
}
