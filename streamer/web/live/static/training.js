// The Train button and its panel: what the new model makes of the marked spans, and which model the cameras use.

import { ask } from "api.js";
import { h, notify, onPress, setText, sync } from "dom.js";
import { quoted } from "labels.js";
import { conceptName, dateAndTime } from "rows.js";
import { clock, count } from "text.js";

const EVERY = 1000;

export class Training {
  /** As Trainer.for_page gives it. */
  #state;
  #timer;
  #asked = 0;

  constructor(store) {
    this.store = store;
    this.train = h("button.primary", { hidden: true, onclick: () => this.#open().#order({}) }, "Train");
    this.opener = h("button", { hidden: true, onclick: () => this.#open().#ask() });
    [this.status, this.problem, this.keep] = [h("p", { "aria-live": "polite" }), h("p.problem"), h("p.hint")];
    [this.outcomes, this.choices] = [h("div.outcomes"), h("div.choices")];
    this.options = h("code.command");
    const close = h("button.square.plain", { "aria-label": "Close", onclick: () => this.panel.hidePopover() }, "✕");
    this.panel = h("section.card.training", { popover: "auto", "aria-label": "Training" }, [
      h("div.heading", {}, h("h2", {}, "Training"), close),
      h("div.body", {}, this.status, this.problem, this.outcomes, this.keep, this.options),
      this.choices,
    ]);
    this.node = h("span.train", {}, this.opener, this.train, this.panel);
    store.addEventListener("change", () => this.#ask());
  }

  /** Whether the labels hold anything that the latest model has not seen. */
  get #due() {
    return this.store.all.length > 0 && (this.#state.rounds.at(-1)?.outdated ?? true);
  }

  #open() {
    this.panel.showPopover();
    return this;
  }

  async #order(order) {
    const problem = await this.#ask("POST", order);
    if (problem) notify(`Not done: ${problem.message}`);
  }

  async #ask(method, body) {
    const asked = ++this.#asked;
    try {
      const state = await ask("training", method, body);
      if (asked === this.#asked || body) this.#show(state);
    } catch (error) {
      return error;
    } finally {
      clearTimeout(this.#timer);
      if (this.#state?.doing || this.panel.matches(":popover-open")) this.#timer = setTimeout(() => this.#ask(), EVERY);
    }
  }

  #show(state) {
    const finished = this.#state?.doing && !state.doing;
    this.#state = state;
    const { doing, rounds, inUse, problem } = state;
    this.train.hidden = Boolean(doing) || !this.#due;
    this.opener.hidden = !doing && !rounds.length;
    this.train.title = `Learn from ${count(this.store.all.length, "label")}`;
    setText(this.opener, doing === "training" ? "Training…" : "Model");
    setText(this.status, statusOf(state));
    setText(this.problem, problem && `Nothing has changed: ${problem}`);
    if (finished && !this.panel.matches(":popover-open")) notify(this.problem.textContent || this.status.textContent);

    const number = inUse || rounds.length;
    const round = doing === "training" ? undefined : rounds[number - 1];
    sync(this.outcomes, round?.concepts ?? [], ({ concept }) => `${number} ${concept}`, outcome);
    setText(this.keep, round ? "To use it after a restart, or in other runs, give:" : "");
    setText(this.options, round?.models.map((model) => `--model ${quoted(model)}`).join(" ") ?? "");

    const others = state.cameras && !doing ? [...new Set([inUse - 1, 0, rounds.length])] : [];
    const nameOf = (other) => (other > inUse ? `Use round ${other}` : other ? `Go back to round ${other}` : "Go back to the original");
    sync(this.choices, others.filter((other) => other >= 0 && other !== inUse), nameOf, (other) => ({
      node: h("button", { onclick: onPress(() => this.#order({ use: other })) }, nameOf(other)),
    }));
  }
}

function statusOf({ doing, seconds, cameras, rounds, inUse }) {
  if (doing === "training") return `Training for ${clock(seconds)}. Annotation goes on, and you can close this.`;
  if (doing) return "Loading the model…";
  if (!rounds.length) return "";
  if (!cameras) return `Round ${rounds.length} is trained. The events of files stay as they were found.`;
  const model = inUse ? `the model of round ${inUse}` : "the original model";
  return `${cameras === 1 ? "The camera uses" : `The ${cameras} cameras use`} ${model}.`;
}

function outcome({ concept, new: isNew, remarks, total, rightBefore, rightAfter, marks }) {
  const tally = total ? `${rightAfter} of ${count(total, "mark")} right${isNew ? "" : `, ${rightBefore} before`}` : "";
  const head = h("tr", {}, ["Marked", "Before", "After"].map((name) => h("th", { scope: "col" }, name)));
  const node = h("section", {}, [
    h("div.heading", {}, conceptName(concept), isNew && h("span.chip", {}, "new"), h("span.facts", {}, tally)),
    marks.length > 0 && h("table", {}, head, marks.map(markRow)),
    h("p.hint", {}, remarks.map((remark) => `${remark[0].toUpperCase()}${remark.slice(1)}.`).join(" ")),
  ]);
  return { node };
}

function markRow({ label, file, start, end, present, before, after, was_right: wasRight, right }) {
  const when = label?.utc ? dateAndTime(label.utc) : `${clock(start)} – ${end === null ? "end" : clock(end)}`;
  const result = (score, isRight) =>
    score === null
      ? h("td.hint", {}, "–")
      : h(`td.${isRight ? "good" : "bad"}`, {}, isRight === present ? "found" : "not found", h("span.when", {}, score.toFixed(2)));
  const said = h("td", {}, `${present ? "Is there" : "Is not there"} · ${when}`, h("span.when", {}, label?.source ?? file));
  return h("tr", {}, said, result(before, wasRight), result(after, right));
}
