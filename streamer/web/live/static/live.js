// The live page's entry point. "#3" shows the fourth source; no number shows them all.

import { ask } from "api.js";
import { Cards } from "cards.js";
import { h, pageData, setText } from "dom.js";
import { healthLine, outageNotice } from "health.js";
import { Recording } from "recording.js";
import { Review } from "review.js";
import { ServedLabels } from "served.js";
import { Training } from "training.js";

const EVERY = 500;

const { run } = pageData();
const main = document.querySelector("main");
const lost = h("span.bad", { role: "alert" });
const store = new ServedLabels();
const cards = new Cards();
/** The source on show: {address, version, health, review}. */
let shown;

async function refresh() {
  const overview = await ask("sources");
  if (overview.run !== run) return location.reload();
  const alone = overview.sources.length === 1;
  const source = overview.sources[alone ? 0 : parseInt(location.hash.slice(1))];
  if (source?.address !== shown?.address) {
    shown?.review?.close();
    shown = source && { address: source.address, health: healthLine() };
  }
  if (source) return showSource(shown, source, alone);
  cards.show(overview.sources);
  if (!cards.node.isConnected) main.replaceChildren(cards.node);
}

async function showSource(view, source, alone) {
  view.health.update(source);
  view.outage?.update(source);
  if (view.version === source.version) return;
  const recording = new Recording(await ask(source.address));
  if (view !== shown) return;
  view.version = source.version;
  if (!view.review) {
    view.review = new Review(recording, store, { alone });
    view.review.title.append(view.health.node);
    view.outage = outageNotice(view.review);
    main.replaceChildren(view.review.node);
    scrollTo(0, 0);
  }
  view.review.show(recording);
}

let timer;

async function poll() {
  try {
    if (!document.hidden) await refresh();
    setText(lost, "");
  } catch {
    setText(lost, "No answer from streamer. Retrying…");
  }
  main.classList.toggle("stale", Boolean(lost.textContent));
  clearTimeout(timer);
  timer = setTimeout(poll, EVERY);
}

document.getElementById("actions").append(lost, new Training(store).node);
addEventListener("hashchange", poll);
poll();
