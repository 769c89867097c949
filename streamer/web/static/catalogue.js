// The index of a report on many sources, searchable by concept or name.

import { h } from "dom.js";
import { Pager } from "pager.js";
import { addressOf } from "place.js";
import { keyOf } from "recording.js";
import { conceptName } from "rows.js";
import { clock, count, sensed, slug } from "text.js";

export class Catalogue {
  constructor(sources, onPlace) {
    this.entries = sources.map((source, index) => ({ source, index, slug: searchable(source), counts: tally(source.events) }));
    this.totals = tally(sources.flatMap((source) => source.events));
    this.search = h("input", { type: "search", placeholder: "Search by concept or file name", "aria-label": "Search" });
    this.search.oninput = () => this.#filter();
    this.chips = [...this.totals].map(([concept, total]) => {
      const onclick = () => {
        this.search.value = this.concept === concept ? "" : concept;
        this.#filter();
      };
      return h("button.chip", { value: concept, onclick }, conceptName(concept), h("span.total", {}, total.toLocaleString("en")));
    });
    this.pager = new Pager("ol.cards", (entry) => `${entry.index} ${this.query}`, (entry) => this.#card(entry), onPlace);
    const events = sources.reduce((sum, source) => sum + source.events.length, 0);
    const troubled = sources.filter((source) => source.problem).length;
    const facts = count(events, "event") + (troubled ? ` · ${count(troubled, "source")} not fully read` : "");
    this.node = h("div.catalogue", {}, [
      h("div.title", {}, h("h1", {}, count(sources.length, "source")), h("p.facts", {}, facts)),
      h("div.search", {}, this.search, this.chips),
      this.pager.node,
    ]);
  }

  get place() {
    return { find: this.search.value, page: this.pager.page && this.pager.page + 1 };
  }

  goTo({ find = "", page }) {
    this.search.value = find;
    this.#filter((parseInt(page) || 1) - 1);
  }

  #filter(page = 0) {
    const query = (this.query = sensed(this.search.value));
    // A concept's whole name means that concept: "car" is not to find "carol.mp4".
    this.concept = this.totals.has(query) ? query : "";
    const matches = ({ slug, counts }) =>
      this.concept ? counts.has(query) : [slug, ...counts.keys()].some((name) => name.includes(query));
    for (const chip of this.chips) chip.ariaPressed = chip.value === this.concept;
    this.pager.show(this.entries.filter(matches), "No source has such a concept or name.");
    this.pager.turnTo(page);
  }

  #card({ source, index, counts }) {
    const { concept, query } = this;
    const hits = source.events.filter((event) => (concept ? event.concept === concept : query && event.concept.includes(query)));
    const events = hits.length ? hits : source.events;
    // Motion is always sure of itself, and says the least about a file.
    const appeal = (event) => event.score - (event.concept === "motion");
    const best = events.reduce((a, b) => (appeal(b) > appeal(a) ? b : a), events[0]);
    const still = source.stills[Math.floor(best?.peak)] ?? Object.values(source.stills)[0];
    const found = [...counts].map(([name, total]) => h("span.chip", {}, conceptName(name), h("span.total", {}, `${total}`)));
    const { visits } = source.tracks;
    if (visits.length) found.push(h("span.chip", {}, count(visits.length, "visit")));
    const link = h("a.card", { href: addressOf(hits.length ? { find: query, row: keyOf(best) } : {}, index) }, [
      h("span.poster", {}, still && h("img", { src: still, alt: "" }), h("span.badge", {}, clock(source.duration))),
      h("span.caption", {}, [
        h("strong", {}, source.name),
        h("span.chips", {}, found.length ? found : !source.problem && h("span.when", {}, "No events")),
        source.problem && h("span.bad", {}, source.problem),
      ]),
    ]);
    return { node: h("li", {}, link) };
  }
}

/** Its name, and the classes that visited it. */
const searchable = ({ name, tracks }) => [slug(name), ...new Set(tracks.visits.map((visit) => visit.concept))].join(" ");

/** How many events each concept has, the commonest first. */
function tally(events) {
  const counts = new Map();
  for (const { concept } of events) counts.set(concept, (counts.get(concept) ?? 0) + 1);
  return new Map([...counts].sort((a, b) => b[1] - a[1]));
}
