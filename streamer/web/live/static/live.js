// The sources of this run: "#3" shows the fourth, and no number shows them all.

import { ask } from "api.js";
import { Cards } from "cards.js";
import { h } from "dom.js";
import { healthLine, outageNotice } from "health.js";
import { Recording } from "recording.js";
import { Review } from "review.js";

export class LiveView {
  every = 500;
  node = h("div");
  #cards = new Cards();
  /** The source on show: {address, version, health, outage, review}. */
  #shown;

  constructor(labels) {
    this.labels = labels;
  }

  async refresh(sources) {
    const alone = sources.length === 1;
    const source = sources[alone ? 0 : parseInt(location.hash.slice(1))];
    if (source?.address !== this.#shown?.address) {
      this.close();
      this.#shown = source && { address: source.address, health: healthLine() };
    }
    if (source) return this.#showSource(this.#shown, source, alone);
    this.#cards.show(sources);
    if (!this.#cards.node.isConnected) this.node.replaceChildren(this.#cards.node);
  }

  close() {
    this.#shown?.review?.close();
    this.#shown = undefined;
    this.node.replaceChildren();
  }

  async #showSource(view, source, alone) {
    view.health.update(source);
    view.outage?.update(source);
    if (view.version === source.version) return;
    const recording = new Recording(await ask(source.address));
    if (view !== this.#shown) return;
    view.version = source.version;
    if (!view.review) {
      view.review = new Review(recording, this.labels, { alone, back: "#live" });
      view.review.title.append(view.health.node);
      view.outage = outageNotice(view.review);
      this.node.replaceChildren(view.review.node);
      scrollTo(0, 0);
    }
    view.review.show(recording);
    view.outage.update(source);
  }
}
