// Boxes, zones, lines and ignored areas over a picture that is fitted into the same parent.

import { h, setEdges, svg, sync } from "dom.js";
import { hueOf } from "text.js";

/** A layer whose coordinates are fractions of the picture. */
export const plane = (...children) => svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, ...children);

export const placed = ([x, y]) => ({ "--x": x, "--y": y });

/** A zone, line or ignored area with its name, on a picture that is `aspect` times as wide as it is high. */
export function shapeNode({ kind, name, points }, aspect) {
  const outline = plane(svg(kind === "line" ? "polyline" : "polygon", { points: points.join(" ") }));
  const middle = [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
  // Clear of both the line's end, which can be dragged, and its arrow.
  const nearStart = middle.map((value, axis) => (value + 2 * points[0][axis]) / 3);
  const tag = h("span.tag", placed(kind === "line" ? nearStart : middle), kind === "ignore" ? "ignored" : name);
  const node = h(`div.shape.${kind}`, {}, outline, points.length > (kind === "line" ? 1 : 2) && tag);
  if (kind === "line" && points.length === 2) {
    // "In" is to the right of someone who walks from the first point to the second.
    const [[x0, y0], [x1, y1]] = points;
    const turn = `${Math.atan2((x1 - x0) * aspect, y0 - y1)}rad`;
    node.append(h("span.arrow", { ...placed(middle), "--turn": turn }, h("span", {}, "in")));
  }
  return node;
}

export class Overlay {
  aspect = 16 / 9;

  constructor() {
    [this.shapes, this.trail, this.boxes] = [h("div"), h("div"), h("div")];
    /** Exactly covers the picture. */
    this.frame = h("div.frame", {}, this.shapes, this.trail, this.boxes);
    this.node = h("div.overlay", { hidden: true }, this.frame);
  }

  /** Hides the boxes and shapes, or shows them again. Gives whether they are shown. */
  toggle() {
    return !this.node.classList.toggle("bare");
  }

  /** With the `picked` track's box standing out, and its path drawn. */
  show(aspect, tracks, boxes, picked) {
    this.aspect = aspect;
    this.node.hidden = false;
    this.frame.style.setProperty("--aspect", aspect);
    sync(this.shapes, tracks.shapes, (shape) => JSON.stringify([shape, aspect]), (shape) => ({ node: shapeNode(shape, aspect) }));
    sync(this.boxes, boxes, (one) => one.track, boxRow);
    boxes.forEach(({ track }, index) => this.boxes.children[index].classList.toggle("picked", track === picked));
    const followed = boxes.some(({ track }) => track === picked) ? tracks.visits.filter((one) => one.track === picked && one.path) : [];
    sync(this.trail, followed, ({ track, path }) => `${track} ${path.at(-1)}`, trailRow);
  }

  /** Over the still of a `second`. Until that has loaded, the last one is on show and keeps its boxes. */
  showOver(image, tracks, second, picked) {
    if (!image.complete) return;
    if (image.hidden || !image.naturalWidth) this.node.hidden = true;
    else this.show(image.naturalWidth / image.naturalHeight, tracks, tracks.boxesOn(second), picked);
  }
}

function boxRow({ track, concept }) {
  const node = h("div.box", { "--hue": hueOf(concept) }, h("span", {}, `${concept} ${track}`));
  return { node, update: ({ box }) => setEdges(node, box) };
}

function trailRow({ path }) {
  const feet = path.map(([, left, , right, bottom]) => [(left + right) / 2, bottom]);
  return { node: plane(svg("polyline.trail", { points: feet.join(" ") })) };
}
