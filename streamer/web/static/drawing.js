// The tools for drawing zones, lines and ignored areas, and the text that they give.

import { h, notify, setText } from "dom.js";
import { faultOf, isNamesake, nameFaultOf, settingsFor } from "shapes.js";
import { isWhole, Sketch } from "sketch.js";
import { Sketchpad } from "sketchpad.js";

const KINDS = {
  zone: ["Zone", "Click or tap its corners in order, on the ground where feet and wheels are. Drag a point to move it."],
  line: ["Line", "Click or tap its two ends, across the ground where feet and wheels pass. The arrow shows which way is “in”."],
  ignore: ["Ignore", "Click or tap the area’s corners in order. Drag a point to move it."],
};

export class Drawing {
  #open = false;

  constructor(stage) {
    this.stage = stage;
    this.sketch = new Sketch(() => this.#draw());
    this.pad = new Sketchpad(this.sketch, stage.overlay);
    this.kinds = Object.entries(KINDS).map(([value, [name]]) => h(`button.${value}`, { value, onclick: () => this.#begin(value) }, name));
    this.name = h("input", { "aria-label": "Name", placeholder: "Name", autocomplete: "off", autocapitalize: "none" });
    this.name.oninput = () => this.sketch.rename(this.name.value);
    this.undo = h("button", { onclick: () => this.sketch.undo() }, "Undo");
    this.flip = h("button", { onclick: () => this.sketch.reverse() }, "Flip");
    const done = h("button", { onclick: () => this.#setOpen(false) }, "Done");
    this.tools = h("span.tools", {}, this.name, this.flip, this.undo, done);
    this.boxes = h("button.plain", { onclick: () => setText(this.boxes, stage.overlay.toggle() ? "Hide boxes" : "Show boxes") }, "Hide boxes");
    this.advice = h("p", { role: "status" });
    this.texts = { file: pasteRow("Cameras file"), command: pasteRow("Command") };
    this.node = h("div.draw", {}, [
      h("div.draw-bar", {}, h("span.kinds", {}, h("strong", {}, "Draw"), this.kinds), this.boxes, this.tools),
      this.advice,
      ...Object.values(this.texts).map((row) => row.node),
    ]);
  }

  show(recording) {
    this.node.hidden = !(recording.picture && (recording.stillSeconds.length || recording.media || recording.embedded));
    const settingsOf = (tracks) => JSON.stringify([tracks?.classes, tracks?.shapes]);
    const changed = settingsOf(this.tracks) !== settingsOf(recording.tracks);
    this.tracks = recording.tracks;
    if (changed) this.#draw();
  }

  #begin(kind) {
    this.sketch.begin(kind, this.tracks.shapes);
    this.#setOpen(true);
  }

  #setOpen(open) {
    this.#open = open;
    this.stage.setDrawing(open);
    this.#draw();
  }

  #draw() {
    const { shape, shapes, canUndo } = this.sketch;
    const faultIn = (one) => (isWhole(one) && faultOf(one)) || nameFaultOf(one, shapes);
    const fault = shape && [shape, ...shapes].map(faultIn).find(Boolean);
    const drawn = fault ? [] : shapes.filter(isWhole);
    this.pad.show(this.#open);
    for (const button of this.kinds) button.ariaPressed = this.#open && button.value === shape.kind;
    this.boxes.hidden = this.#open || !(this.tracks.classes.length || this.tracks.shapes.length);
    this.tools.hidden = !this.#open;
    this.name.hidden = shape?.kind === "ignore";
    if (shape && this.name.value !== shape.name) this.name.value = shape.name;
    this.flip.hidden = shape?.kind !== "line";
    this.undo.disabled = !canUndo;
    this.advice.className = fault ? "bad" : "hint";
    setText(this.advice, fault?.text ?? (drawn.length && isWhole(shape) ? this.#howToPaste(drawn) : this.#open ? KINDS[shape.kind][1] : ""));
    for (const [where, text] of Object.entries(settingsFor(drawn, this.tracks))) this.texts[where].update(text);
  }

  #howToPaste(drawn) {
    const taken = drawn.filter((shape) => this.tracks.shapes.some((other) => isNamesake(shape, other)));
    const replaced = new Set(taken.map(({ kind, name }) => (kind === "ignore" ? "its “ignore”" : `its ${kind} “${name}”`)));
    const instead = replaced.size ? ` (in place of ${[...replaced].join(" and ")})` : "";
    return `Paste this below the camera’s url${instead}, or add it to the command. Then run again.`;
  }
}

function pasteRow(where) {
  const code = h("code");
  async function copy() {
    getSelection().selectAllChildren(code);
    // A page that is served over plain HTTP to another machine has no navigator.clipboard.
    const copied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
    notify(copied || document.execCommand("copy") ? "Copied." : "The text is selected; copy it from there.");
  }
  const button = h("button", { onclick: copy, "aria-label": `Copy for the ${where.toLowerCase()}` }, "Copy");
  const node = h("div.paste", {}, h("span", {}, where), code, button);
  function update(text) {
    node.hidden = !text;
    setText(code, text);
  }
  return { node, update };
}
