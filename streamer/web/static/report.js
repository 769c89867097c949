// The report's entry point. "#3?find=dog&time=12.5" is the fourth source with its dogs; no number is the index.

import { Catalogue } from "catalogue.js";
import { pageData } from "dom.js";
import { DownloadedLabels } from "download.js";
import { addressOf, AddressWriter, readAddress } from "place.js";
import { Recording } from "recording.js";
import { Review } from "review.js";

const sources = pageData();
const main = document.querySelector("main");
const store = new DownloadedLabels(sources);
const alone = sources.length === 1;
let catalogue, view, number;

const writer = new AddressWriter(() =>
  view === catalogue ? { address: addressOf(view.place), state: (view.scroll = scrollY) } : { address: addressOf(view.place, number) },
);
const onPlace = () => writer.update();

function route() {
  const { path, place } = readAddress();
  const [source, scroll] = [sources[alone ? 0 : parseInt(path)], history.state];
  number = alone ? "" : parseInt(path);
  view?.close?.();
  if (source) {
    const recording = new Recording({ ...source, teachable: Boolean(source.path) });
    view = new Review(recording, store, { alone, back: addressOf(catalogue?.place ?? { find: place.find }), onPlace });
  } else {
    view = catalogue ??= new Catalogue(sources, onPlace);
  }
  main.replaceChildren(view.node);
  view.goTo(place);
  scrollTo(0, scroll ?? view.scroll ?? 0);
}

history.scrollRestoration = "manual";
document.getElementById("actions").append(store.button);
addEventListener("hashchange", route);
addEventListener("scroll", () => view === catalogue && onPlace());
route();
