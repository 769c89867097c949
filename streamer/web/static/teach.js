// The form that names a span.

import { h, notify, onPress, sync } from "dom.js";
import { canCorrect, change, placedLabels, savedOf } from "labels.js";
import { RESERVED, sensed } from "text.js";

export class TeachForm {
  #span;
  /** The name of the last span, which an empty field stands for. */
  #lastName = "";
  #saving = false;

  constructor(store, onSpan = () => {}) {
    Object.assign(this, { store, onSpan });
    const edge = (name) => {
      const input = h("input.time", { autocomplete: "off", placeholder: "–:––" });
      input.oninput = () => this.#typed(name, input.value);
      return input;
    };
    [this.start, this.end] = [edge("start"), edge("end")];
    this.known = h("datalist", { id: "concepts" });
    this.concept = h("input.name", { list: "concepts", placeholder: "a new or known concept", maxLength: 80 });
    this.concept.ariaLabel = "Concept";
    const absent = h("button.bad", { type: "button", onclick: onPress(() => this.#submit(false)) }, "✕ Is not there");
    this.node = h("form.teach", {}, [
      h("p", {}, h("strong", {}, "Teach "), "Drag across a lane, and name it."),
      h("label", {}, "From", this.start),
      h("label", {}, "to", this.end),
      this.concept,
      h("span.buttons", {}, h("button.good", { onclick: (event) => event.detail < 2 || event.preventDefault() }, "✓ Is there"), absent),
      this.known,
    ]);
    this.node.onsubmit = (event) => {
      event.preventDefault();
      this.#submit(true);
    };
    this.node.addEventListener("keydown", (event) => event.key === "Escape" && this.#reset());
  }

  show(recording) {
    this.recording = recording;
    this.node.hidden = !recording.teachable;
    const names = new Set([...this.store.of(recording).map((label) => label.concept), ...recording.concepts]);
    const offered = [...names].filter((name) => canCorrect(recording, name) && !RESERVED.includes(name));
    sync(this.known, offered, String, (name) => ({ node: h("option", { value: name }) }));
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

  /** Empties the form, and gives the keyboard back to the page. */
  #reset() {
    this.setSpan();
    this.concept.value = "";
    if (this.node.contains(document.activeElement)) document.activeElement.blur();
  }

  #faultOf(concept) {
    const { recording } = this;
    const [first, last] = [recording.from, recording.duration].map((time) => recording.format(time));
    if (!this.#valid) return `Drag across a lane, or type a start and a later end between ${first} and ${last}.`;
    if (!concept) return "Name the concept, with at least one letter or digit.";
    if (RESERVED.includes(concept.split(":")[0])) return `“${concept}” is reserved; choose another name.`;
    if (!canCorrect(recording, concept)) return `“${concept}” comes from a setting, and cannot be corrected; choose another name.`;
  }

  async #submit(present) {
    const { store, recording } = this;
    const [concept, span] = [this.concept.value ? sensed(this.concept.value) : this.#lastName, this.#valid];
    if (this.#saving) return;
    if (this.#faultOf(concept)) return notify(this.#faultOf(concept));
    this.#saving = true;
    const saved = await change(store, recording, { add: { concept, ...span, present } });
    this.#saving = false;
    if (!saved) return;
    this.#lastName = concept;
    this.concept.placeholder = `${concept} again, or another name`;
    this.#reset();
    const within = (label) => label.start > span.start - 0.01 && label.end < span.end + 0.01;
    const parts = placedLabels(store, recording).filter((label) => label.concept === concept && label.present === present && within(label));
    const { times, amount, whole } = parts.length ? savedOf(recording, parts, [span.start, span.end]) : { whole: true };
    if (!whole) notify(`Saved ${amount}, within ${times}. There is no footage of the rest.`);
  }
}
