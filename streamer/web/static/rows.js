// The rows of the side panel: an event or a near miss, a visit, a label, and a phrase of the transcript.

import { h, onPress, setEdges, setPicture, setText } from "dom.js";
import { change } from "labels.js";
import { keyOf } from "recording.js";
import { clamp, hueOf, lasting } from "text.js";
import { deedsOf } from "tracks.js";
import { Verdict } from "verdict.js";

const MOST_ZOOM = 3;

export const conceptName = (concept) => h("span.concept.hued", { "--hue": hueOf(concept), title: concept }, concept);

/** An ISO time as "2 Jan 19:30:05". */
export function dateAndTime(utc) {
  const date = new Date(utc);
  return `${date.toLocaleDateString([], { day: "numeric", month: "short" })} ${date.toLocaleTimeString("en-GB")}`;
}

export function momentRow(review, moment) {
  const picture = h("img", { alt: "" });
  const region = h("span.region");
  const [score, when, views] = [h("span.score"), h("span.when"), h("span.views")];
  const verdict = new Verdict(review.store);
  const open = h("button.open", { onclick: () => review.pick(moment) }, [
    h("span.thumbnail", {}, h("span", {}, picture, region)),
    h("span.about", {}, h("span.heading", {}, conceptName(moment.concept), score), when, views, verdict.saved),
  ]);
  const node = h("li.moment.hued", { "--hue": hueOf(moment.concept) }, open, verdict.buttons);
  node.addEventListener("focusin", () => review.choose(moment));

  function update(latest) {
    moment = latest;
    const { recording } = review;
    const still = recording.stillAt(moment.peak);
    setPicture(picture, still);
    node.classList.toggle("pictured", recording.stillSeconds.length > 0);
    region.hidden = !(still && moment.region);
    setEdges(region, moment.region);
    setText(score, moment.score.toFixed(2));
    const end = moment.open ? (recording.live ? "now" : "?") : recording.format(moment.end);
    setText(when, `${recording.when(moment.start)} – ${end}`);
    const votes = Object.entries(moment.views ?? {}).sort((a, b) => b[1] - a[1]);
    const needed = recording.thresholds.get(moment.concept)?.toFixed(2);
    const said = votes.map(([view, vote]) => `${view}\u00a0${Number(vote).toFixed(2)}`).join(" · ");
    setText(views, moment.missed ? `near miss · needs\u00a0${needed}` : said);
    open.ariaCurrent = keyOf(moment) === review.picked;
    verdict.show(recording, moment);
    views.hidden = !verdict.saved.hidden;
  }
  return { node, update };
}

export function visitRow(review, visit) {
  const [picture, region] = [h("img", { alt: "" }), h("span.region")];
  const zoomed = h("span.zoomed", {}, picture, region);
  const [when, deeds] = [h("span.when"), h("span.views")];
  const open = h("button.open", { onclick: () => review.pick(visit) }, [
    h("span.thumbnail", {}, zoomed),
    h("span.about", {}, h("span.heading", {}, conceptName(visit.concept), h("span.score", {}, `#${visit.track}`)), when, deeds),
  ]);
  const node = h("li.visit.hued", { "--hue": hueOf(visit.concept) }, open);
  node.addEventListener("focusin", () => review.choose(visit));

  function update(latest) {
    visit = latest;
    const { recording } = review;
    const box = recording.tracks.boxOnStill(visit);
    setPicture(picture, recording.stillAt(visit.still));
    node.classList.toggle("pictured", recording.stillSeconds.length > 0);
    region.hidden = picture.hidden || !box;
    setEdges(zoomed, box);
    if (box) zoomed.style.setProperty("--zoom", clamp(0.6 / Math.max(box[2] - box[0], box[3] - box[1]), 1, MOST_ZOOM));
    const ended = visit.end !== undefined && `${recording.format(visit.end)} · ${lasting(visit.end - visit.start)}`;
    setText(when, `${recording.when(visit.start)} – ${ended || (recording.live ? "now" : "?")}`);
    setText(deeds, deedsOf(visit).join(" · "));
    open.ariaCurrent = keyOf(visit) === review.picked;
  }
  return { node, update };
}

export function labelRow(review, label) {
  const { recording, store } = review;
  const { concept, present, start, end, otherRun, utc } = label;
  const verdict = h(`span.${present ? "good" : "bad"}`, {}, concept === "none" ? "of them is there" : present ? "is there" : "is not there");
  const length = end === null ? "" : ` · ${lasting(end - start)}`;
  const from = otherRun ? (utc ? dateAndTime(utc) : "An earlier run") : recording.when(start, true);
  const until = otherRun ? "" : ` – ${recording.format(end ?? recording.duration, true)}`;
  const about = h("span.about", {}, h("span.heading", {}, conceptName(concept), verdict), h("span.when", {}, from + until + length));
  const open = otherRun ? h("span.open", {}, about) : h("button.open", { onclick: () => review.seek(start) }, about);
  const clip = label.clip && h("a.clip", { href: `labels/${label.id}/clip`, target: "_blank" }, "Clip");
  const remove = h("button", { onclick: onPress(() => change(store, review.recording, { remove: [label] })) }, "Remove");
  return { node: h("li", {}, open, clip, remove) };
}

export function phraseRow(review, phrase) {
  const words = [h("span.when", {}, review.recording.when(phrase.start)), h("span", {}, phrase.text)];
  return { node: h("li", {}, h("button.open", { onclick: () => review.seek(phrase.start) }, words)) };
}
