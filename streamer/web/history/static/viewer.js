// The dialog that plays an event or a hit, and in which it is starred, judged and taught from.

import { ask } from "api.js";
import { h, notify, setText } from "dom.js";
import { showNames, stillOf } from "moments.js";
import { api, momentKey } from "history-place.js";
import { Player } from "player.js";
import { Recording } from "recording.js";
import { TeachForm } from "teach.js";
import { Verdict } from "verdict.js";
import { detailOf, lengthOf } from "wording.js";

export class Viewer {
  moment;
  #recording;

  /** `actions` are close(), step(by), similar(moment) and changed(). */
  constructor(labels, kept, actions) {
    Object.assign(this, { labels, kept, actions });
    this.player = new Player(() => this.moment.open && actions.changed());
    [this.verdict, this.form] = [new Verdict(labels), new TeachForm(labels)];
    [this.names, this.facts, this.detail] = [h("h2.names"), h("p.facts"), h("p.hint")];
    const square = (label, text, onclick) => h("button.square", { title: label, "aria-label": label, onclick }, text);
    this.steps = [square("Previous", "‹", () => actions.step(-1)), square("Next", "›", () => actions.step(1))];
    this.star = h("button.star", { onclick: () => this.#star() }, h("span", { "aria-hidden": true }, "★ "), "Star");
    this.similar = h("button", { onclick: () => actions.similar(this.moment) }, "Find similar");
    this.boxes = h("button", { onclick: () => setText(this.boxes, this.player.overlay.toggle() ? "Hide boxes" : "Show boxes") }, "Hide boxes");
    this.save = h("a.button", { download: "" }, "Download");
    this.judging = h("div.judging", {}, this.verdict.saved, h("span.hint", {}, "Is it right?"), this.verdict.buttons);
    const hint = h("p.hint", {}, "Name what is there, or is not, between two times. ", h("span.with-keys", {}, h("kbd", {}, "["), h("kbd", {}, "]"), "take them from the player."));
    this.command = h("code.command");
    this.advice = h("p.hint.advice", {}, "To learn from the labels, run: ", this.command);
    this.teaching = h("details", { ontoggle: () => this.#offerSpan() }, h("summary", {}, "Teach"), hint, this.form.node, this.advice);
    this.node = h("dialog.card.viewer-dialog", { "aria-label": "Player", tabIndex: -1 }, [
      h("div.top", {}, h("div.about", {}, this.names, this.facts), this.steps, square("Close", "✕", actions.close)),
      this.player.node,
      h("div.deeds", {}, this.detail, this.star, this.similar, this.boxes, this.save, this.judging),
      this.teaching,
    ]);
    this.node.oncancel = (event) => {
      event.preventDefault();
      actions.close();
    };
    this.node.onclick = ({ target, offsetX: x, offsetY: y }) => {
      if (target === this.node && (x < 0 || y < 0 || x > target.offsetWidth || y > target.offsetHeight)) actions.close();
    };
    this.node.onkeydown = (event) => this.#key(event);
    labels.addEventListener("change", () => this.#recording && this.#showLabels());
  }

  /** Shows a moment, or what is new of the one on show. `neighbours` tells whether one comes before it, and one after. */
  async show(moment, sources, neighbours) {
    const [before, key] = [this.moment, momentKey(moment)];
    const fresh = !before || momentKey(before) !== key;
    Object.assign(this, { moment, sources });
    if (fresh) this.#begin();
    this.#describe(neighbours);
    if (!fresh && this.#recording && !this.player.isIdle && !before.open) return;
    const recording = await ask(api(`recordings/${moment.recording}`, { start: moment.start, end: moment.end }));
    if (!this.moment || momentKey(this.moment) !== key) return;
    this.#recording = recording;
    this.player.take(recording, moment);
    if (!this.player.isIdle) this.player.resume();
    else if (!this.player.play(moment.start)) this.player.say(whyNoFootage(recording, moment, this.kept));
    const clip = recording.live && recording.footage.find((piece) => piece.url);
    this.save.hidden = !clip;
    this.boxes.hidden = !recording.shapes.length && !recording.tracks.length;
    if (clip) Object.assign(this.save, { href: clip.url, download: `${moment.source} ${moment.start_utc.slice(0, 19)}.mp4` });
    this.#showLabels();
  }

  close() {
    if (!this.moment) return;
    this.moment = this.#recording = undefined;
    this.player.clear();
    document.body.append(document.getElementById("notice"));
    this.node.close();
  }

  #begin() {
    this.#recording = undefined;
    this.player.clear(stillOf(this.moment));
    this.judging.hidden = this.teaching.hidden = this.save.hidden = this.boxes.hidden = true;
    this.teaching.open = false;
    if (this.node.open) return;
    this.node.append(document.getElementById("notice")); // or the dialog would cover it
    this.node.showModal();
    this.node.focus();
  }

  #describe(neighbours) {
    const { moment, sources } = this;
    const { source, id, score, starred } = moment;
    const where = !showNames(this.names, moment, sources) && sources.short(source);
    const facts = [where, sources.when(moment), lengthOf(moment), id && score && `score ${score.toFixed(2)}`];
    setText(this.facts, facts.filter(Boolean).join(" · "));
    setText(this.detail, detailOf(moment));
    this.steps.forEach((button, index) => {
      if (!neighbours[index] && document.activeElement === button) this.node.focus(); // a disabled button takes no keys
      button.disabled = !neighbours[index];
    });
    this.star.hidden = !id;
    this.star.ariaPressed = Boolean(starred);
    this.similar.hidden = !this.kept;
  }

  #showLabels() {
    const { moment } = this;
    const { live, run, header, seconds, footage, uncorrectable } = this.#recording;
    const where = new Recording({
      ...{ name: this.sources.inThisRun(moment.source), run: live ? run : null, uncorrectable, teachable: true },
      ...{ from: moment.start, duration: Math.max(seconds, moment.end), thresholds: header.settings.thresholds ?? {} },
      ...{ started: live && new Date((moment.at - moment.start) * 1000).toISOString(), events: [], curves: {}, stills: {}, tracks: this.player.tracks },
    });
    // A camera's run may last for days, so a typed time of day counts back from a little after the moment.
    if (live) where.duration = Math.max(moment.end, ...footage.map((piece) => piece.end));
    if (moment.detected) this.verdict.show(where, { ...moment, gone: !footage.length });
    this.judging.hidden = !moment.detected || this.verdict.buttons.hidden;
    this.teaching.hidden = !footage.length;
    this.form.show(where);
    this.advice.hidden = !this.labels.all.length;
    if (this.labels.all.length) setText(this.command, this.labels.advice(where).command);
  }

  #offerSpan() {
    const [start, end] = this.moment?.detected ?? [this.moment?.start, this.moment?.end];
    if (this.teaching.open && this.#recording) this.form.setSpan({ start, end, ...this.edge });
    this.edge = undefined;
  }

  #setEdge(name) {
    const edge = { [name]: this.player.time };
    if (this.teaching.open) this.form.setSpan(edge);
    else [this.edge, this.teaching.open] = [edge, true];
  }

  async #star() {
    try {
      await ask(`api/events/${this.moment.id}`, "PATCH", { starred: !this.moment.starred });
      this.actions.changed();
    } catch (error) {
      notify(`Not starred: ${error.message}`);
    }
  }

  #key(event) {
    const { target } = event;
    // AltGr, which many keyboards need for brackets, reports itself as Ctrl and Alt together.
    if (target.matches("input") || event.metaKey || event.ctrlKey !== event.altKey) return;
    const actions = {
      j: () => this.actions.step(1),
      k: () => this.actions.step(-1),
      s: () => this.star.hidden || this.#star(),
      y: () => this.judging.hidden || this.verdict.judge(true),
      n: () => this.judging.hidden || this.verdict.judge(false),
      "[": () => this.#setEdge("start"),
      "]": () => this.#setEdge("end"),
      ...(!target.matches("video, button, summary") && { " ": () => this.player.toggle() }),
    };
    const action = actions[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  }
}

function whyNoFootage({ live, path }, { id, open }, kept) {
  if (!live) return `The file is not there\n${path ?? "Its log does not say where it is."}`;
  if (open) return "Still recording\nIt plays once its clip is saved.";
  if (!id) return "No clip of this moment\nA camera’s footage is kept only around its events.";
  return `No clip of this event\n${kept ? "It was deleted, or never finished." : "Clips are kept with --clips or --library, until a cap deletes them."}`;
}
