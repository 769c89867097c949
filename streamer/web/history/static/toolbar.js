// The search box, the choice of a day, and the filters. `go(changes)` moves to another place.

import { h, setText, sync } from "dom.js";
import { beginningOf, dayOf, today } from "history-place.js";
import { dayName } from "wording.js";

export class Toolbar {
  #place = {};

  constructor(go) {
    this.query = h("input", { type: "search", maxLength: 500, enterKeyHint: "search", "aria-label": "Search" });
    const search = (q) => go({ q, like: "", ...(!this.#searching && { day: "", hour: "" }) });
    this.query.oninput = () => this.query.value || (this.#searching && search(""));
    const form = h("form.finder", { role: "search" }, this.query, h("button.primary", {}, "Search"));
    form.onsubmit = (event) => {
      event.preventDefault();
      search(this.query.value.trim());
      if (matchMedia("(pointer: coarse)").matches) this.query.blur(); // the keyboard would cover the hits
    };

    const toDay = (day) => go({ day, hour: "" });
    const step = (by) => toDay(dayOf(beginningOf(this.#place.day, by)));
    this.earlier = h("button.square", { "aria-label": "Previous day", onclick: () => step(-1) }, "‹");
    this.later = h("button.square", { "aria-label": "Next day", onclick: () => step(1) }, "›");
    this.date = h("input", { type: "date", "aria-label": "Day" });
    this.date.onchange = () => this.date.value >= "1000" && toDay(this.date.value); // a year is typed digit by digit
    this.allDays = h("button", { onclick: () => toDay(this.#place.day === "all" ? today() : "all") }, "All days");

    const choice = (name, label, changes = (value) => ({ [name]: value })) =>
      h("select", { "aria-label": label, onchange: ({ target }) => go(changes(target.value)) });
    this.source = choice("source", "Source", (source) => ({ source, ...(this.sources.isFile(source) && { day: "all", hour: "" }) }));
    [this.concept, this.zone] = [choice("concept", "What"), choice("zone", "Zone")];
    this.starred = h("button", { onclick: () => go({ starred: this.#place.starred ? "" : "1", ...(!this.#place.starred && { day: "all", hour: "" }) }) }, "★ Starred");
    this.title = h("h1");
    this.node = h("div.toolbar", {}, [
      form,
      h("div.days", {}, this.title, this.earlier, this.date, this.later, this.allDays),
      h("div.filters", {}, this.source, this.concept, this.zone, this.starred),
    ]);
  }

  get #searching() {
    return Boolean(this.#place.q || this.#place.like);
  }

  show(place, { sources, concepts, zones, kept }) {
    if (place.q !== this.#place.q) this.query.value = place.q;
    if (place.day !== this.#place.day) this.date.value = place.day === "all" ? "" : place.day;
    [this.#place, this.sources] = [place, sources];
    this.query.placeholder = kept ? "What was seen or said" : "Events, or what was said";
    setText(this.title, dayName(place.day, true));
    this.title.classList.toggle("unseen", place.day === "all"); // its button says so
    this.earlier.disabled = place.day === "all";
    this.later.disabled = place.day === "all" || place.day >= today();
    this.allDays.ariaPressed = place.day === "all";
    this.starred.ariaPressed = Boolean(place.starred);
    this.starred.hidden = !kept;
    const listed = [...sources.cameras, ...sources.files].map((one) => one.name);
    offer(this.source, sources.files.length ? "All sources" : "All cameras", listed, place.source, (name) => sources.short(name));
    offer(this.concept, "All events", concepts, place.concept);
    offer(this.zone, "All zones", zones, place.zone);
  }
}

function offer(select, any, values, chosen, nameOf = String) {
  const options = [...new Set(["", ...values, chosen])];
  sync(select, options, String, (value) => {
    const node = h("option", { value });
    return { node, update: () => setText(node, value ? nameOf(value) : any) };
  });
  if (select.value !== chosen) select.value = chosen;
  select.hidden = options.length === 1;
  select.classList.toggle("set", Boolean(chosen));
}
