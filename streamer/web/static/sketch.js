// The shapes that have been drawn, and the steps that led to them. No shape is changed in place.

import { GRID, isNamesake, pointsNeeded } from "shapes.js";
import { clamp } from "text.js";

const onGrid = (point) => point.map((value) => Math.round(clamp(value, 0, 1) * GRID) / GRID);

export const isWhole = (shape) => shape.points.length >= pointsNeeded(shape);

export class Sketch {
  shapes = [];
  /** The index of the shape that takes new points. */
  chosen = 0;
  #earlier = [];

  constructor(onChange) {
    this.onChange = onChange;
  }

  get shape() {
    return this.shapes[this.chosen];
  }

  get canUndo() {
    return this.#earlier.length > 0;
  }

  /** Begins a shape, under a name that neither those drawn nor the `others` have. One that is not whole is dropped. */
  begin(kind, others) {
    if (this.shapes.some((shape) => shape.points.length)) this.remember();
    const kept = this.shapes.filter(isWhole);
    const shape = { kind, name: "", points: [] };
    for (let number = 1; kind !== "ignore"; number++) {
      shape.name = `${kind}_${number}`;
      if (![...kept, ...others].some((other) => isNamesake(shape, other))) break;
    }
    this.#set([...kept, shape], kept.length);
  }

  choose(index) {
    this.#set(this.shapes, index);
  }

  rename(name) {
    this.#change({ name });
  }

  /** Moves the point at `index`, or adds it after the last. */
  place(index, point) {
    this.#change({ points: this.shape.points.toSpliced(index, 1, onGrid(point)) });
  }

  remove(index) {
    this.remember();
    this.#change({ points: this.shape.points.toSpliced(index, 1) });
  }

  reverse() {
    this.remember();
    this.#change({ points: this.shape.points.toReversed() });
  }

  /** Marks the state that `undo` returns to. A whole drag is one step. */
  remember() {
    this.#earlier.push([this.shapes, this.chosen]);
  }

  undo() {
    const [shapes, chosen] = this.#earlier.pop();
    const now = (shape, index) => (this.shapes[index]?.kind === shape.kind ? this.shapes[index] : shape);
    this.#set(shapes.map((shape, index) => ({ ...shape, name: now(shape, index).name })), chosen); // names are not undone
  }

  #change(fields) {
    this.#set(this.shapes.with(this.chosen, { ...this.shape, ...fields }), this.chosen);
  }

  #set(shapes, chosen) {
    Object.assign(this, { shapes, chosen });
    this.onChange();
  }
}
