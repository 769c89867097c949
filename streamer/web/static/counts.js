// The counts: a tile for the whole picture, and one for each zone and line.

import { h, setText, sync } from "dom.js";
import { conceptName } from "rows.js";

export class Counts {
  node = h("div.counts");

  /** `when` heads the column of those present at `time`. Without it there is none. */
  show(tracks, time, when) {
    const count = tracks.counter(time);
    const seen = tracks.classes.filter((concept) => count({}, "entered", concept));
    const classes = seen.length ? seen : tracks.classes.slice(0, 3);
    const places = classes.length ? [{}, ...tracks.shapes.filter((shape) => shape.kind !== "ignore")] : [];
    const tiles = places.map((place) => {
      const figures = place.kind === "line" ? ["in", "out"] : ["entered", ...(when ? ["present"] : [])];
      const heads = figures.map((figure) => (figure === "present" ? when : figure));
      return { place, classes, heads, counts: classes.flatMap((concept) => figures.map((figure) => count(place, figure, concept))) };
    });
    sync(this.node, tiles, ({ place, classes, heads }) => `${place.kind} ${place.name} ${classes} ${heads.length}`, tile);
  }
}

function tile({ place: { kind = "whole", name = "Whole picture" }, classes, heads }) {
  const headings = heads.map(() => h("th", { scope: "col" }));
  const cells = classes.map(() => heads.map(() => h("td")));
  const node = h(`table.${kind}`, {}, [
    h("tr", {}, h("th.place", { title: name }, name), headings),
    ...classes.map((concept, row) => h("tr", {}, h("th", { scope: "row" }, conceptName(concept)), cells[row])),
  ]);
  function update({ heads, counts }) {
    headings.forEach((heading, index) => setText(heading, heads[index]));
    cells.flat().forEach((cell, index) => setText(cell, counts[index].toLocaleString("en")));
  }
  return { node, update };
}
