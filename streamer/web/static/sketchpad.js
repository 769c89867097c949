// The layer over the picture on which a sketch's points are placed and moved: by mouse, finger or keyboard.

import { h, svg, sync } from "dom.js";
import { placed, plane, shapeNode } from "overlay.js";
import { faultOf } from "shapes.js";
import { isWhole } from "sketch.js";

const DRAG_PIXELS = 5;
// So near the picture's border, a point goes onto it: a zone that stops short would miss feet that are out of sight.
const SNAP_PIXELS = 8;
const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const NUDGE = 0.005;

export class Sketchpad {
  constructor(sketch, overlay) {
    Object.assign(this, { sketch, overlay });
    [this.shapes, this.points] = [h("div"), h("div")];
    const label = "Drawing area. Enter adds a point, the arrow keys move it, and Delete removes it.";
    this.node = h("div.sketchpad", { tabIndex: 0, role: "application", "aria-label": label }, this.shapes, this.points);
    this.node.onpointerdown = (event) => this.#press(event);
    this.node.onkeydown = (event) => this.#key(event);
    overlay.frame.append(this.node);
  }

  show(drawing) {
    const { shapes, chosen } = this.sketch;
    this.node.inert = !drawing;
    const begun = shapes.filter((shape) => shape.points.length);
    this.shapes.replaceChildren(...begun.map((shape) => shapeNode(shape, this.overlay.aspect)), ...begun.filter(isWhole).map(crossing));
    const points = drawing ? shapes.flatMap((shape, owner) => shape.points.map((point, index) => ({ shape, owner, index, point }))) : [];
    sync(this.points, points, ({ shape, owner, index }) => `${shape.kind} ${owner} ${index}`, pointRow);
    points.forEach(({ owner }, index) => this.points.children[index].classList.toggle("other", owner !== chosen));
  }

  #pointAt({ clientX, clientY }) {
    const { left, top, width, height } = this.overlay.frame.getBoundingClientRect();
    const share = (at, length) => (at < SNAP_PIXELS ? 0 : at > length - SNAP_PIXELS ? 1 : at / length);
    return [share(clientX - left, width), share(clientY - top, height)];
  }

  /** The index of the point that `target` is, whose shape is then the chosen one. */
  #grab(target) {
    const { owner, index } = target.dataset;
    if (owner === undefined) return undefined;
    this.sketch.choose(Number(owner));
    return Number(index);
  }

  /** Adds a point, and gives its index. A line that has both moves the nearer one. */
  #add(point) {
    const { kind, points } = this.sketch.shape;
    const distances = points.map(([x, y]) => Math.hypot((x - point[0]) * this.overlay.aspect, y - point[1]));
    const index = kind === "line" && points.length === 2 ? Number(distances[1] < distances[0]) : points.length;
    this.sketch.remember();
    this.sketch.place(index, point);
    return index;
  }

  #press(down) {
    if (down.button || !down.isPrimary) return;
    const { sketch, node } = this;
    const grabbed = this.#grab(down.target);
    const pressed = grabbed ?? this.#add(this.#pointAt(down));
    // One stroke draws a whole line.
    const index = grabbed === undefined && sketch.shape.kind === "line" && sketch.shape.points.length === 1 ? 1 : pressed;
    let dragged = false;
    node.setPointerCapture(down.pointerId);
    node.onpointermove = (move) => {
      if (!move.isPrimary || (!dragged && Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) <= DRAG_PIXELS)) return;
      if (!dragged && grabbed !== undefined) sketch.remember();
      dragged = true;
      sketch.place(index, this.#pointAt(move));
    };
    node.onlostpointercapture = () => (node.onpointermove = null);
  }

  #key(event) {
    const { sketch } = this;
    const index = event.key === "Tab" ? undefined : this.#grab(event.target);
    if (event.key === "Enter") {
      const added = this.#add([0.5, 0.5]);
      this.points.querySelector(`[data-owner="${sketch.chosen}"][data-index="${added}"]`).focus();
    } else if (index !== undefined && Object.hasOwn(NUDGES, event.key)) {
      const step = event.shiftKey ? 10 * NUDGE : NUDGE;
      if (!event.repeat) sketch.remember();
      sketch.place(index, sketch.shape.points[index].map((value, axis) => value + NUDGES[event.key][axis] * step));
    } else if (index !== undefined && ["Delete", "Backspace"].includes(event.key)) {
      this.node.focus();
      sketch.remove(index);
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }
}

function crossing(shape) {
  const edges = faultOf(shape)?.edges ?? [];
  return plane(...edges.map((edge) => svg("polyline.crossing", { points: edge.map((index) => shape.points[index]).join(" ") })));
}

function pointRow({ shape, owner, index }) {
  const node = h(`span.point.${shape.kind}`, { tabIndex: 0, role: "button", "aria-label": `Point ${index + 1}` }, `${index + 1}`);
  Object.assign(node.dataset, { owner, index });
  return { node, update: ({ point }) => Object.entries(placed(point)).forEach((entry) => node.style.setProperty(...entry)) };
}
