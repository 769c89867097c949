// The entry point of serve's page. "#history?…" is the history, "#live" all sources, and "#3" the fourth.

import { ask } from "api.js";
import { h, pageData, setText } from "dom.js";
import { HistoryView } from "history.js";
import { LiveView } from "live.js";
import { ServedLabels } from "served.js";
import { Training } from "training.js";

const AILING = ["down", "stalled", "failed"];

/** `library` is "kept", "temporary", or null where there is no history. */
const { run, library, home, trains } = pageData();
const main = document.querySelector("main");
const lost = h("span.bad", { role: "alert" });
const labels = new ServedLabels();
const views = { live: new LiveView(labels), history: library && new HistoryView(labels, library === "kept", poll) };
const tabs = { history: h("a", { href: "#history" }, "History"), live: h("a", { href: "#live" }) };
const [liveName, ailing] = [h("span"), h("span.offline", { hidden: true })];
const nav = h("nav.views-of-page", { "aria-label": "Views", hidden: true }, tabs.history, tabs.live);
let shown, timer, scrolling;

function wanted(sources) {
  if (!views.history) return "live";
  if (!sources.length || location.hash.startsWith("#history")) return "history";
  return /^#(live|\d+)$/.test(location.hash) ? "live" : home;
}

async function refresh() {
  const { run: running, sources } = await ask("sources");
  if (running !== run) return location.reload();
  const name = wanted(sources);
  showTabs(name, sources);
  if (views[name] !== shown) {
    shown?.close();
    main.replaceChildren((shown = views[name]).node);
  }
  await shown.refresh(sources);
}

function showTabs(name, sources) {
  nav.hidden = !views.history || !sources.length;
  for (const [other, tab] of Object.entries(tabs)) tab.ariaCurrent = other === name ? "page" : null;
  if (name === "history") tabs.history.href = location.hash || "#history"; // so that it leads back to the same place
  setText(liveName, sources.some((source) => source.live) ? "Live" : sources.length > 1 ? "Files" : "File");
  const down = sources.filter((source) => source.live && AILING.includes(source.state)).length;
  ailing.hidden = !down || name === "live";
  setText(ailing, `${down} offline`);
}

async function poll() {
  try {
    if (!document.hidden) await refresh();
    setText(lost, "");
  } catch (error) {
    setText(lost, error.status ? error.message : "No answer from streamer. Retrying…");
  }
  main.classList.toggle("stale", Boolean(lost.textContent));
  clearTimeout(timer);
  timer = setTimeout(poll, shown?.every ?? views.live.every);
}

tabs.live.append(liveName, ailing);
document.querySelector(".brand").after(nav);
document.getElementById("actions").append(lost, trains ? new Training(labels).node : "");
// The browser would put the scroll position back before the page has its content.
history.scrollRestoration = "manual";
addEventListener("scroll", () => {
  clearTimeout(scrolling);
  scrolling = setTimeout(() => history.replaceState({ scrolled: scrollY }, ""), 200);
});
addEventListener("hashchange", poll);
document.addEventListener("visibilitychange", poll);
poll();
