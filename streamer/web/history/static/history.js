// The history: shows the place that the address names, and keeps it up to date.

import { ask } from "api.js";
import { DayChart } from "day.js";
import { h, notify, setText } from "dom.js";
import { Moments } from "moments.js";
import { addressOf, api, dayOf, filtersOf, HOUR, momentKey, parseMomentKey, periodOf, readPlace, today } from "history-place.js";
import { count } from "text.js";
import { Toolbar } from "toolbar.js";
import { Viewer } from "viewer.js";
import { dayName, Sources, timeOfDay } from "wording.js";

const PAGE = 60;
// In milliseconds. What is past changes only by a star, an index or a cap.
const [OFTEN, SELDOM] = [2000, 10_000];

export class HistoryView {
  every = OFTEN;
  #place = {};
  #asked = 0;
  #listing = { read: -Infinity };
  /** The last search, which is not run again until its address changes. */
  #search = {};
  /** The address of the list that is on show. */
  #shown;

  /** `kept` says whether there is a library, and `refresh()` has this view refreshed at once. */
  constructor(labels, kept, refresh) {
    this.kept = kept;
    const go = (changes) => {
      const before = location.hash;
      this.#search = {};
      this.#go({ after: "", open: "", ...changes });
      if (location.hash === before) refresh(); // the same search may find more by now
    };
    this.toolbar = new Toolbar(go);
    this.chart = new DayChart(go, (picked) => this.#openNearest(picked));
    this.moments = new Moments(labels, (moment) => addressOf({ ...readPlace(), open: momentKey(moment) }));
    this.viewer = new Viewer(labels, kept, {
      close: () => this.#go({ open: "" }),
      step: (by) => this.#step(by),
      similar: ({ recording, still }) => go({ like: `${recording} ${still}`, q: "", day: "", hour: "", concept: "" }),
      changed: refresh,
    });
    [this.summary, this.note, this.empty] = [h("h2", { "aria-live": "polite" }), h("p.problem"), h("p.empty")];
    this.clear = h("button.plain", { onclick: () => go({ hour: "", source: "", concept: "", zone: "", starred: "", q: "", like: "" }) }, "Clear");
    [this.newest, this.older, this.elsewhere] = [h("a.button", {}, "Newest"), h("a.button", {}, "Older"), h("a.button")];
    this.results = h("div.results", { hidden: true }, [
      h("div.title", {}, this.summary, this.clear),
      this.note,
      this.moments.node,
      this.empty,
      h("nav.turner", { "aria-label": "Pages" }, this.newest, this.older, this.elsewhere),
    ]);
    this.chart.node.hidden = true;
    this.node = h("div.history", {}, this.toolbar.node, this.chart.node, this.results, this.viewer.node);
  }

  /** `running` are the sources of this run, as /sources gives them. */
  async refresh(running) {
    const asked = ++this.#asked;
    const listing = await this.#list(running);
    const cameras = running.flatMap(({ name, live }, number) => (live ? [{ name, link: `#${number}` }] : []));
    const place = readPlace();
    const searching = Boolean(place.q || place.like);
    place.day ||= searching ? "all" : firstDay(listing.sources, cameras);
    if (asked !== this.#asked) return;
    const closed = !place.open && this.#place.open;
    this.#place = place;
    const isPast = (periodOf(place).until ?? Infinity) < Date.now() / 1000 - HOUR;
    this.every = isPast && !listing.reading ? SELDOM : OFTEN;
    this.toolbar.show(place, { ...listing, kept: this.kept });
    if (!place.open) this.viewer.close();
    if (closed) this.moments.reveal(closed);

    const address = addressOf({ ...place, open: "" });
    this.results.classList.toggle("busy", address !== this.#shown);
    const [found, day] = await Promise.all([searching ? this.#hits(place) : eventsAt(place), !searching && place.day !== "all" && dayAt(place)]);
    if (asked !== this.#asked) return;
    this.chart.node.hidden = !day;
    if (day) this.chart.show(place, day, listing.sources, cameras);
    this.#showResults(place, found, listing);
    if (address !== this.#shown) scrollTo(0, history.state?.scrolled ?? 0);
    this.#shown = address;
    if (place.open) await this.#open(place.open, asked);
  }

  close() {
    this.#asked++;
    this.#shown = undefined;
    this.viewer.close();
  }

  #go(changes, replace = false) {
    location[replace ? "replace" : "assign"](addressOf({ ...readPlace(), ...changes }));
  }

  async #list(running) {
    const { read, reading, sources } = this.#listing;
    if (reading || performance.now() - read > SELDOM || this.moments.items.some((one) => !sources.has(one.source))) {
      const listing = await ask("api/sources");
      this.#listing = { ...listing, sources: new Sources(listing.sources, running), read: performance.now() };
    }
    return this.#listing;
  }

  #hits(place) {
    const [like, time] = place.like ? place.like.split(" ") : [];
    const address = api("search", { ...filtersOf(place), ...periodOf(place), q: place.q, like, time, top: PAGE });
    if (this.#search.address !== address || this.#listing.reading) {
      setText(this.summary, "Searching…");
      const answer = ask(address).then(({ hits, ...more }) => ({ items: hits, ...more }), (error) => {
        if (!error.status) this.#search = {}; // no answer, so the next refresh tries again
        return { items: [], failed: true, note: `The search failed: ${error.message}` };
      });
      this.#search = { address, answer };
    }
    return this.#search.answer;
  }

  #showResults(place, { items, next, earlier, note, failed, matches_well: well }, { sources, reading, problems }) {
    const { q, like, day, hour } = place;
    const filtered = hour || Object.values(filtersOf(place)).some(Boolean);
    const { since, until } = periodOf(place);
    const during = hour && day !== "all" ? ` from ${timeOfDay(since, false)} to ${timeOfDay(until, false)}` : "";
    const sought = like ? "like that picture" : `for “${q}”`;
    const total = day === "all" ? "Latest events" : count(Math.max(this.chart.total, items.length), "event") + during;
    setText(this.summary, q || like ? `${count(items.length, "moment")} ${sought}` : total);
    const weak = (q || like) && items.length > 0 && !well && "Nothing matches well. These come closest.";
    setText(this.note, [reading && "The log is still being read, so earlier events may be missing.", ...problems, weak, note].filter(Boolean).join("\n"));
    this.moments.show(items, sources, day);
    const nothing = q || like ? "Nothing matches." : filtered ? "No event matches the filters." : sources.all.length ? "No events." : "Nothing has been recorded yet.";
    setText(this.empty, items.length || failed ? "" : nothing);
    const link = (node, wanted, changes) => Object.assign(node, { hidden: !wanted, href: addressOf({ ...readPlace(), open: "", ...changes }) });
    link(this.newest, place.after, { after: "" });
    link(this.older, next, { after: next, day });
    link(this.elsewhere, earlier, { day: earlier, hour: "", after: "" });
    if (earlier) setText(this.elsewhere, `Go to the last before: ${dayName(earlier)}`);
    this.clear.hidden = !(filtered || q || like);
    this.results.hidden = false;
    this.results.classList.remove("busy");
  }

  async #open(key, asked) {
    const { items } = this.moments;
    const index = items.findIndex((moment) => momentKey(moment) === key);
    const moment = items[index] ?? (await eventOf(key));
    if (asked !== this.#asked) return;
    if (moment) return this.viewer.show(moment, this.#listing.sources, [index > 0, index >= 0 && index < items.length - 1]);
    if (this.#listing.reading) return;
    notify("That moment is no longer in the history.");
    this.#go({ open: "" }, true);
  }

  #step(by) {
    const { items } = this.moments;
    const index = items.findIndex((moment) => momentKey(moment) === readPlace().open);
    if (index >= 0 && items[index + by]) this.#go({ open: momentKey(items[index + by]) }, true);
  }

  /** Without a `source`, among the files. */
  async #openNearest({ source, at, reach }) {
    const fits = (event) => source || this.#listing.sources.isFile(event.source);
    const distance = (event) => Math.max(event.at - at, at - event.until, 0);
    // From close by outwards, since a busy stretch has more events than one answer holds.
    for (const within of [reach / 16, reach]) {
      const around = { ...filtersOf(this.#place), ...(source && { source }), since: at - within, until: at + within, limit: 500 };
      const [nearest] = (await ask(api("events", around))).events.filter(fits).sort((a, b) => distance(a) - distance(b));
      if (nearest) return this.#go({ open: momentKey(nearest) });
    }
    notify(`No event near ${timeOfDay(at, false)}.`);
  }
}

/** Today while cameras run, else their last day. Files are from any time, so they are shown all together. */
function firstDay(sources, running) {
  if (running.length) return today();
  return sources.cameras.length ? dayOf(Math.max(...sources.cameras.map((camera) => camera.until))) : "all";
}

async function eventsAt(place) {
  const [filters, period] = [filtersOf(place), periodOf(place)];
  const { events, next } = await ask(api("events", { ...filters, ...period, after: place.after, limit: PAGE }));
  const [last] = events.length || place.day === "all" ? [] : (await ask(api("events", { ...filters, until: period.since, limit: 1 }))).events;
  return { items: events, next, earlier: last && dayOf(last.at) };
}

async function dayAt(place) {
  const filters = { ...filtersOf(place), ...periodOf({ day: place.day }) };
  const [counts, timeline] = await Promise.all([ask(api("counts", { ...filters, concept: "" })), ask(api("timeline", filters))]);
  return { counts, timeline };
}

async function eventOf(key) {
  const { at, concept, track, source } = parseMomentKey(key) ?? {};
  if (!concept) return undefined;
  const { events } = await ask(api("events", { source, concept, since: at - 1, until: at + 1 }));
  return events.find((event) => event.track === track && event.concept === concept && Math.abs(event.at - at) < 1);
}
