// The rows of the side panel: an event or a near miss, a visit, a label, and a phrase of the transcript.

import { h, setEdges, setPicture, setText } from "dom.js";
import { keyOf } from "recording.js";
import { clamp, hueOf, lasting } from "text.js";
import { deedsOf } from "tracks.js";

const MOST_ZOOM = 3;

export const conceptName = (concept) => h("span.concept.hued", { "--hue": hueOf(concept), title: concept }, concept);

export function momentRow(review, moment) {
  const picture = h("img", { alt: "" });
  const region = h("span.region");
  const [score, when, views] = [h("span.score"), h("span.when"), h("span.views")];
  const open = h("button.open", { onclick: () => review.pick(moment) }, [
    h("span.thumbnail", {}, h("span", {}, picture, region)),
    h("span.about", {}, h("span.heading", {}, conceptName(moment.concept), score), when, views),
  ]);
  const verdicts = [true, false].map((present) => {
    const name = moment.missed ? (present ? "It is there" : "It is not there") : present ? "Right" : "Wrong";
    const properties = { title: name, "aria-label": name, onclick: () => review.judge(moment, present) };
    return h(`button.square.${present ? "good" : "bad"}`, properties, present ? "✓" : "✕");
  });
  const node = h("li.moment.hued", { "--hue": hueOf(moment.concept) }, open, h("span.verdicts", {}, verdicts));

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
    const label = review.labelOf(moment);
    verdicts.forEach((button, index) => {
      button.hidden = !recording.teachable || Boolean(moment.gone && !label);
      button.ariaPressed = label?.present === (index === 0);
    });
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
  const { recording } = review;
  const verdict = h(`span.${label.present ? "good" : "bad"}`, {}, label.present ? "is there" : "is not there");
  const open = h("button.open", { onclick: () => review.seek(label.start) }, [
    h("span.about", {}, [
      h("span.heading", {}, conceptName(label.concept), verdict),
      h("span.when", {}, `${recording.when(label.start)} – ${recording.format(label.end)}`),
    ]),
  ]);
  return { node: h("li", {}, open, h("button", { onclick: () => review.unlabel(label) }, "Remove")) };
}

export function phraseRow(review, phrase) {
  const words = [h("span.when", {}, review.recording.when(phrase.start)), h("span", {}, phrase.text)];
  return { node: h("li", {}, h("button.open", { onclick: () => review.seek(phrase.start) }, words)) };
}
