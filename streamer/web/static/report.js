// The report's entry point. "#3/dog" shows the fourth source's dogs; no number shows the index.

import { Catalogue } from "catalogue.js";
import { pageData } from "dom.js";
import { DownloadedLabels } from "download.js";
import { Recording } from "recording.js";
import { Review } from "review.js";

const sources = pageData();
const main = document.querySelector("main");
const store = new DownloadedLabels(sources);
const alone = sources.length === 1;
let catalogue, review;

function route() {
  const [number, query = ""] = location.hash.slice(1).split("/");
  const source = alone ? sources[0] : sources[parseInt(number)];
  review?.close();
  if (source) {
    const recording = new Recording({ ...source, teachable: Boolean(source.path) });
    review = new Review(recording, store, { query: decodeURIComponent(query), alone });
    main.replaceChildren(review.node);
    review.show();
    scrollTo(0, 0);
  } else {
    catalogue ??= new Catalogue(sources);
    main.replaceChildren(catalogue.node);
  }
}

document.getElementById("actions").append(store.button);
addEventListener("hashchange", route);
route();
