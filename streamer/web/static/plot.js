// Paints a lane. The work follows the lane's width, so a day of scores costs little more than a minute.

import { STEPS } from "recording.js";

const TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400, 604800];
const BAR = 7;

/** Round times between `from` and `to`, far enough apart to be labelled. */
export function ticks({ offset }, { from, to }, width) {
  const least = ((to - from) / Math.max(width, 1)) * 80;
  const step = TICKS.find((seconds) => seconds >= least) ?? least;
  const times = [];
  for (let time = Math.ceil((from + offset) / step) * step - offset; time < to; time += step) times.push(time);
  return times;
}

export function paintLane(canvas, recording, concept, view, labels) {
  const { clientWidth: width, clientHeight: height } = canvas;
  if (!width) return; // no longer on the page
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const colour = (name) => (pen.fillStyle = pen.strokeStyle = style.getPropertyValue(name));
  const x = (time) => ((time - view.from) / (view.to - view.from)) * width;
  const floor = height - BAR - 6;
  const y = (score) => floor - score * (floor - 6);

  const bars = (spans, top, depth, opacity) => {
    let painted = -Infinity;
    pen.globalAlpha = opacity;
    for (const [start, end] of spans) {
      const right = Math.min(Math.max(x(end), x(start) + 2), width);
      const left = Math.max(x(start), painted, 0);
      if (right - left < 1) continue;
      pen.fillRect(left, top, right - left, depth);
      painted = right;
    }
    pen.globalAlpha = 1;
  };
  const spansOf = (items) => items.map(({ start, end }) => [start, end ?? recording.duration]).sort((a, b) => a[0] - b[0]);

  colour("--line");
  for (const time of ticks(recording, view, width)) pen.fillRect(Math.round(x(time)), 0, 1, height);
  colour("--faint");
  bars(spansOf(recording.gaps), 0, height, 0.25);
  for (const present of [true, false]) {
    colour(present ? "--good" : "--bad");
    const spans = spansOf(labels.filter((label) => label.concept === concept && label.present === present));
    bars(spans, 0, height, 0.13);
    bars(spans, 0, 3, 1);
  }

  const events = recording.eventsOf.get(concept) ?? [];
  const curve = recording.curves.get(concept);
  const [top, depth] = curve ? [floor + 3, BAR] : [height / 2 - 7, 14];
  colour("--concept");
  bars(spansOf(events), top, depth, 0.3);
  bars(events.map((event) => event.detected), top, depth, 1);
  if (!curve) return;

  for (const run of curveRuns(curve, recording.curvesFrom, view, width)) {
    pen.beginPath();
    for (const [time, score] of run) pen.lineTo(x(time), y(score));
    pen.lineWidth = 1.5;
    pen.lineJoin = "round";
    pen.stroke();
    pen.lineTo(x(run.at(-1)[0]), floor);
    pen.lineTo(x(run[0][0]), floor);
    pen.globalAlpha = 0.16;
    pen.fill();
    pen.globalAlpha = 1;
  }
  colour("--faint");
  pen.lineWidth = 1;
  pen.setLineDash([3, 4]);
  pen.beginPath();
  for (const edge of [0, width]) pen.lineTo(edge, Math.round(y(recording.thresholds.get(concept))) + 0.5);
  pen.stroke();
}

/** Unbroken runs of [time, score]. Seconds that share a pixel give their highest score, so that no peak is lost. */
function curveRuns(curve, origin, view, width) {
  const stride = Math.max(Math.floor((view.to - view.from) / width), 1);
  const last = Math.min(view.to - origin + stride, curve.length);
  const runs = [];
  let run;
  for (let first = Math.max(Math.floor(view.from - origin) - 1, 0); first < last; first += stride) {
    let highest = -1;
    for (let index = first; index < first + stride; index++) {
      if (curve[index] <= STEPS && curve[index] > highest) highest = curve[index];
    }
    if (highest < 0) {
      run = undefined;
      continue;
    }
    if (run) run.pop();
    else runs.push((run = [[origin + first, highest / STEPS]]));
    run.push([origin + first + stride / 2, highest / STEPS], [origin + first + stride, highest / STEPS]);
  }
  return runs;
}
