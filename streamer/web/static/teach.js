// The form that names a span.

import { h, notify, sync } from "dom.js";
import { RESERVED, sensed } from "text.js";

export class TeachForm {
  #span;

  constructor({ onLabel, onSpan }) {
    Object.assign(this, { onLabel, onSpan });
    const edge = (name) => {
      const input = h("input.time", { autocomplete: "off", placeholder: "–:––" });
      input.oninput = () => this.#typed(name, input.value);
      return input;
    };
    [this.start, this.end] = [edge("start"), edge("end")];
    this.known = h("datalist", { id: "concepts" });
    this.concept = h("input.name", { list: "concepts", placeholder: "a new or known concept", maxLength: 80 });
    this.concept.ariaLabel = "Concept";
    const absent = h("button.bad", { type: "button", onclick: () => this.#submit(false) }, "✕ Is not there");
    this.node = h("form.teach", {}, [
      h("p", {}, h("strong", {}, "Teach "), "Drag across a lane, and name it."),
      h("label", {}, "From", this.start),
      h("label", {}, "to", this.end),
      this.concept,
      h("span.buttons", {}, h("button.good", {}, "✓ Is there"), absent),
      this.known,
    ]);
    this.node.onsubmit = (event) => {
      event.preventDefault();
      this.#submit(true);
    };
  }

  show(recording, labels) {
    this.recording = recording;
    this.node.hidden = !recording.teachable;
    const names = new Set([...labels.map((label) => label.concept), ...recording.concepts]);
    sync(this.known, names, String, (name) => ({ node: h("option", { value: name }) }));
  }

  /** Sets one edge or both; with nothing, clears them. */
  setSpan(edges) {
    this.#span = edges && { ...this.#span, ...edges };
    for (const name of ["start", "end"]) {
      this[name].value = this.#span?.[name] >= 0 ? this.recording.format(this.#span[name], true) : "";
    }
    this.onSpan(this.#valid);
  }

  get #valid() {
    const { start, end } = this.#span ?? {};
    const tenths = (time) => Math.round(time * 10) / 10;
    const span = { start: tenths(start), end: Math.min(tenths(end), this.recording.duration) };
    return span.start >= 0 && span.start < span.end ? span : undefined;
  }

  #typed(name, text) {
    this.#span = { ...this.#span, [name]: this.recording.parse(text) };
    this.onSpan(this.#valid);
  }

  async #submit(present) {
    const concept = sensed(this.concept.value);
    const { from, duration } = this.recording;
    const [first, last] = [from, duration].map((time) => this.recording.format(time));
    if (!this.#valid) notify(`Drag across a lane, or type a start and a later end between ${first} and ${last}.`);
    else if (!concept) notify("Name the concept, with at least one letter or digit.");
    else if (RESERVED.includes(concept.split(":")[0])) notify(`“${concept}” is reserved; choose another name.`);
    else if (await this.onLabel({ concept, ...this.#valid, present })) this.setSpan();
  }
}
