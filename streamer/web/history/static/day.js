// A day at a glance: counts by hour, a timeline for each camera, and the totals of each concept.

import { h, setText, svg, sync } from "dom.js";
import { HOUR, periodOf } from "history-place.js";
import { conceptName } from "rows.js";
import { clamp, count, hueOf } from "text.js";
import { timeOfDay } from "wording.js";

const [MOST_STRIPES, MOST_CHIPS, REACH] = [6, 12, 16];
const FILES = "";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export class DayChart {
  /** `onPick({source, at, reach})` asks for the event nearest to a time. */
  constructor(go, onPick) {
    Object.assign(this, { go, onPick });
    [this.hours, this.rows, this.ticks, this.chips] = [h("div.hours"), h("div.cameras"), h("div.ticks"), h("div.chips")];
    [this.band, this.now] = [h("div.band"), h("div.present", { title: "Now" })];
    const chart = h("div.chart", {}, h("span.hint.axis", {}, "By hour"), this.hours, this.rows, this.ticks, h("div.marks", {}, this.band, this.now));
    this.node = h("section.card.day", { "aria-label": "Timeline" }, chart, this.chips);
  }

  /** `counts` are of every concept, so that the others can be chosen. `running` are the cameras of this run. */
  show(place, { counts, timeline }, sources, running) {
    const { since, until } = (this.period = periodOf({ day: place.day }));
    this.place = place;
    const hours = Array.from({ length: Math.ceil((until - since) / HOUR) }, (_, index) => since + index * HOUR);
    const byConcept = [...Map.groupBy(counts.lanes, (lane) => lane.concept)].map(([concept, lanes]) => ({
      concept,
      counts: hours.map((_, index) => sum(lanes.map((lane) => lane.counts[index]))),
    }));
    byConcept.sort((a, b) => sum(b.counts) - sum(a.counts) || a.concept.localeCompare(b.concept));
    const chosen = byConcept.filter(({ concept }) => !place.concept || [concept, concept.split(":")[0]].includes(place.concept));
    const totals = hours.map((_, index) => sum(chosen.map((one) => one.counts[index])));
    this.total = place.hour ? (totals[place.hour] ?? 0) : sum(totals);
    const most = Math.max(...totals, 1);
    sync(this.hours, hours.keys(), String, (index) => this.#hour(index));
    totals.forEach((total, index) => this.hours.children[index].update(hours[index], total, most, chosen));
    sync(this.ticks, hours, String, (at) => ({ node: h("span", {}, timeOfDay(at, false).slice(0, 2)) }));

    const inView = byConcept.map(({ concept, counts }) => ({ concept, total: place.hour ? counts[place.hour] : sum(counts) }));
    sync(this.chips, inView.filter((one) => one.total).slice(0, MOST_CHIPS), (one) => one.concept, (one) => this.#chip(one));
    sync(this.rows, rowsOf(place, timeline, sources, running), (row) => row.name, (row) => this.#row(row));

    const share = (at) => (at - since) / (until - since);
    this.band.hidden = !place.hour;
    this.band.style.setProperty("--at", share(since + place.hour * HOUR));
    this.band.style.setProperty("--width", HOUR / (until - since));
    this.now.hidden = !(share(Date.now() / 1000) > 0 && share(Date.now() / 1000) < 1);
    this.node.style.setProperty("--past", clamp(share(Date.now() / 1000), 0, 1));
  }

  #hour(index) {
    const [number, bar] = [h("span.total"), h("span.stack")];
    const node = h("button", { onclick: () => this.go({ day: this.place.day, hour: this.place.hour === `${index}` ? "" : `${index}` }) }, number, bar);
    node.update = (at, total, most, concepts) => {
      node.title = node.ariaLabel = `${timeOfDay(at, false)}, ${count(total, "event")}`;
      node.ariaPressed = this.place.hour === `${index}`;
      node.disabled = !total && this.place.hour !== `${index}`;
      setText(number, total ? total.toLocaleString("en", { notation: "compact" }) : "");
      bar.style.setProperty("--value", total / most);
      sync(bar, concepts.filter((one) => one.counts[index]), (one) => one.concept, ({ concept }) => {
        const part = h("span.hued", { "--hue": hueOf(concept) });
        return { node: part, update: ({ counts }) => part.style.setProperty("flex-grow", counts[index]) };
      });
    };
    return { node };
  }

  #chip({ concept }) {
    const number = h("span.total");
    const node = h("button.chip", { onclick: () => this.go({ concept: this.place.concept === concept ? "" : concept }) }, conceptName(concept), number);
    const update = ({ total }) => {
      node.ariaPressed = this.place.concept === concept;
      setText(number, total.toLocaleString("en"));
    };
    return { node, update };
  }

  #row({ name }) {
    const label = h("a", { title: name }, name === FILES ? "Files" : name);
    const [watched, stripes] = [svg("path.watched"), svg("g")];
    const plot = svg("svg", { preserveAspectRatio: "none", role: "img", "aria-label": `The day of ${label.textContent}` }, watched, stripes);
    const strip = h("div.strip", {}, plot);
    const timeAt = ({ clientX }) => {
      const [{ left, width }, { since, until }] = [strip.getBoundingClientRect(), this.period];
      return { at: since + ((clientX - left) / width) * (until - since), reach: (REACH / width) * (until - since) };
    };
    strip.onclick = (event) => this.onPick({ source: name, ...timeAt(event) });
    strip.onpointermove = (event) => {
      strip.dataset.time = timeOfDay(timeAt(event).at, false);
      strip.style.setProperty("--at", (event.clientX - strip.getBoundingClientRect().left) / strip.clientWidth);
    };
    const update = (row) => {
      const { since, until } = this.period;
      const lanes = Math.max(Math.min(row.lanes.length, MOST_STRIPES), 1) + 1;
      if (row.link) label.href = row.link;
      strip.style.setProperty("--stripes", lanes);
      plot.setAttribute("viewBox", `0 0 ${until - since} ${lanes}`);
      watched.setAttribute("d", row.watched.map(([from, to]) => `M${from - since} 0H${to - since}V${lanes}H${from - since}z`).join(""));
      sync(stripes, row.lanes.map((lane, index) => ({ ...lane, y: (index % MOST_STRIPES) + 1 })), (lane) => lane.concept, ({ concept }) => {
        const path = svg("path.hued", { "data-concept": concept });
        path.style.setProperty("--hue", hueOf(concept));
        return { node: path, update: ({ spans, y }) => path.setAttribute("d", spans.map(([from, to]) => `M${from - since} ${y}H${to - since}`).join("")) };
      });
    };
    return { node: h("div.camera", {}, label, strip), update };
  }
}

/** A row for each camera that is running or was watched that day, and one for all files. */
function rowsOf(place, { lanes, watched }, sources, running) {
  const rowOf = (source) => (sources.isFile(source) ? FILES : source);
  const cameras = running.filter(({ name }) => !place.source || place.source === name);
  const names = new Set([...cameras.map(({ name }) => name), ...Object.keys(watched).map(rowOf), ...lanes.map(({ source }) => rowOf(source))]);
  return [...names].sort((a, b) => (a === FILES) - (b === FILES) || a.localeCompare(b)).map((name) => {
    const byConcept = Map.groupBy(lanes.filter(({ source }) => rowOf(source) === name), (lane) => lane.concept);
    return {
      name,
      link: cameras.find((camera) => camera.name === name)?.link,
      watched: Object.entries(watched).flatMap(([source, spans]) => (rowOf(source) === name ? spans : [])),
      lanes: [...byConcept].map(([concept, same]) => ({ concept, spans: same.flatMap((lane) => lane.spans) })),
    };
  });
}
