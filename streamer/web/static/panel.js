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
    hint: () => ({ text: "Closest to the threshold first. A ✓ or ✕ here teaches the most." }),
    shownFor: (recording) => !recording.tracksOnly,
  },
  Labels: {
    itemsOf: ({ store, recording }) => store.of(recording),
    keyOf: (label) => label.id,
    row: labelRow,
    empty: "Mark an event right or wrong, or drag across a lane and name what is there.",
    hint: ({ store, recording }) => store.advice(recording),
    shownFor: (recording, store) => recording.teachable || store.of(recording).length > 0,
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
  /** Each list has its own, so that a search for events hides no label. */
  #filters = new Map();

  constructor(review, onPlace) {
    Object.assign(this, { review, onPlace });
    this.tabs = h("div.tabs");
    this.search = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the list" });
    this.search.oninput = () => this.open(this.#tab, this.search.value);
    [this.hint, this.command] = [h("p.hint"), h("code.command")];
    const tab = () => TABS[this.#tab];
    this.pager = new Pager("ol.rows", (item) => this.#tab + tab().keyOf(item), (item) => tab().row(review, item));
    this.node = h("aside.card.panel", {}, this.tabs, h("div.filter", {}, this.search, this.hint, this.command), this.pager.node);
  }

  get place() {
    return { list: this.#tab !== this.#names[0] && this.#tab, find: this.search.value };
  }

  get #names() {
    const { recording, store } = this.review;
    return Object.keys(TABS).filter((name) => TABS[name].shownFor(recording, store));
  }

  /** The events, visits or doubts on show. */
  get moments() {
    return TABS[this.#tab].keyOf === keyOf ? this.pager.items : [];
  }

  /** `asked` is for a change that the user has made, and so expects. */
  show(asked = false) {
    const names = this.#names;
    if (!names.includes(this.#tab)) this.#tab = names[0];
    sync(this.tabs, names, String, (name) => {
      const total = h("span.total");
      const node = h("button", { onclick: () => this.open(name) }, name, " ", total);
      const update = () => {
        node.ariaPressed = name === this.#tab;
        setText(total, TABS[name].itemsOf(this.review).length.toLocaleString("en"));
      };
      return { node, update };
    });
    const { itemsOf, empty, hint, textOf = (item) => item.concept ?? slug(item.text) } = TABS[this.#tab];
    const query = sensed(this.search.value);
    const items = itemsOf(this.review).filter((item) => !query || textOf(item).includes(query));
    const steady = !asked && TABS[this.#tab].keyOf === keyOf;
    this.pager.show(items, query ? "Nothing matches the filter." : empty, { steady });
    const { text = "", command = "" } = (items.length && hint?.(this.review)) || {};
    setText(this.hint, text);
    setText(this.command, command);
  }

  /** Brings a moment's row into the list's view, and gives it. */
  reveal(moment) {
    const place = () => this.moments.findIndex((other) => keyOf(other) === keyOf(moment));
    if (place() < 0) this.open(moment.track ? "Visits" : moment.missed ? "Doubtful" : "Events", "");
    const row = this.pager.reveal(place());
    const { list } = this.pager;
    // Not scrollIntoView: on a phone, that would scroll the player away.
    const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
    list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), row.offsetTop);
    return row;
  }

  open(name, filter = this.#filters.get(name) ?? "") {
    this.#tab = this.#names.includes(name) ? name : this.#names[0];
    this.#filters.set(this.#tab, filter);
    if (this.search.value !== filter) this.search.value = filter;
    this.show(true);
    this.pager.turnTo(0);
    this.onPlace();
  }
}
