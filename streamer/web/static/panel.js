// The side panel: a source's events, visits, doubts, labels and transcript, one list at a time.

import { h, setText, sync } from "dom.js";
import { Pager } from "pager.js";
import { keyOf } from "recording.js";
import { labelRow, momentRow, phraseRow, visitRow } from "rows.js";
import { sensed, slug } from "text.js";
import { deedsOf } from "tracks.js";

const TABS = {
  Events: {
    itemsOf: ({ recording }) => (recording.live ? recording.events.toReversed() : recording.events),
    keyOf,
    row: momentRow,
    empty: "No events.",
    shownFor: (recording) => !recording.tracksOnly,
  },
  Visits: {
    itemsOf: ({ recording: { live, tracks } }) => (live ? tracks.visits.toReversed() : tracks.visits),
    keyOf,
    row: visitRow,
    textOf: (visit) => [visit.concept, ...deedsOf(visit)].map(slug).join(" "),
    empty: "No visits.",
    shownFor: (recording) => recording.tracks.classes.length > 0,
  },
  Doubtful: {
    itemsOf: ({ recording }) => recording.doubtful,
    keyOf,
    row: momentRow,
    empty: "No score came near its threshold.",
    hint: () => "Closest to the threshold first. A ✓ or ✕ here teaches the most.",
    shownFor: (recording) => !recording.tracksOnly,
  },
  Labels: {
    itemsOf: (review) => review.labels,
    keyOf: (label) => JSON.stringify(label),
    row: labelRow,
    empty: "Mark an event right or wrong, or drag across a lane and name what is there.",
    hint: ({ store, recording }) => store.hint(recording.models[0] === "general" ? "general" : "MODEL"),
    shownFor: (recording) => recording.teachable,
  },
  Speech: {
    itemsOf: ({ recording }) => recording.speech,
    keyOf: (phrase) => `${phrase.start} ${phrase.text}`,
    row: phraseRow,
    empty: "Nothing was said.",
    shownFor: (recording) => recording.speech.length > 0,
  },
};

export class Panel {
  #tab;

  constructor(review, query) {
    this.review = review;
    this.tabs = h("div.tabs");
    this.search = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the list", value: query });
    this.search.oninput = () => this.#open(this.#tab);
    this.hint = h("p.hint");
    const tab = () => TABS[this.#tab];
    this.pager = new Pager("ol.rows", (item) => this.#tab + tab().keyOf(item), (item) => tab().row(review, item));
    this.node = h("aside.card.panel", {}, this.tabs, h("div.filter", {}, this.search, this.hint), this.pager.node);
  }

  /** The events, visits or doubts on show. */
  get moments() {
    return TABS[this.#tab].keyOf === keyOf ? this.pager.items : [];
  }

  show() {
    const names = Object.keys(TABS).filter((name) => TABS[name].shownFor?.(this.review.recording) ?? true);
    if (!names.includes(this.#tab)) this.#tab = names[0];
    sync(this.tabs, names, String, (name) => {
      const total = h("span.total");
      const node = h("button", { onclick: () => this.#open(name) }, name, " ", total);
      const update = () => {
        node.ariaPressed = name === this.#tab;
        setText(total, TABS[name].itemsOf(this.review).length.toLocaleString("en"));
      };
      return { node, update };
    });
    const { itemsOf, empty, hint, textOf = (item) => item.concept ?? slug(item.text) } = TABS[this.#tab];
    const query = sensed(this.search.value);
    const items = itemsOf(this.review).filter((item) => !query || textOf(item).includes(query));
    this.pager.show(items, query ? "Nothing matches the filter." : empty);
    setText(this.hint, items.length ? (hint?.(this.review) ?? "") : "");
  }

  /** Brings a moment's row into the list's view, and gives it. */
  reveal(moment) {
    const place = () => this.moments.findIndex((other) => keyOf(other) === keyOf(moment));
    if (place() < 0) {
      this.search.value = "";
      this.#open(moment.track ? "Visits" : moment.missed ? "Doubtful" : "Events");
    }
    const row = this.pager.reveal(place());
    const { list } = this.pager;
    // Not scrollIntoView: on a phone, that would scroll the player away.
    const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
    list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), row.offsetTop);
    return row;
  }

  #open(name) {
    this.#tab = name;
    this.show();
    this.pager.turnTo(0);
  }
}
