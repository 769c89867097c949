// A list that shows one page of its items, so that ten thousand cost no more than fifty.

import { h, notify, setText, sync } from "dom.js";
import { clamp } from "text.js";

const PAGE = 48;
// About how long it takes to notice that what one aims at has moved.
const REACTION = 500;

export class Pager {
  items = [];
  #page = 0;
  #latest = [];
  #pointedAt = false;
  #touched = false;
  #movedAt = -Infinity;

  constructor(selector, keyOf, create, onTurn = () => {}) {
    Object.assign(this, { keyOf, create, onTurn });
    this.list = h(selector);
    this.list.onpointerenter = () => (this.#pointedAt = true);
    this.list.onpointerleave = () => (this.#pointedAt = false);
    this.list.addEventListener("pointerdown", (event) => (this.#touched = event.pointerType !== "mouse"));
    this.list.addEventListener("click", (event) => this.#refuseIfMoved(event), true);
    this.waiting = h("button.waiting", { hidden: true, onclick: () => this.#catchUp() });
    this.empty = h("p.empty");
    this.place = h("span");
    this.earlier = h("button", { onclick: () => this.turnTo(this.#page - 1) }, "Previous");
    this.later = h("button", { onclick: () => this.turnTo(this.#page + 1) }, "Next");
    this.turner = h("nav.turner", { "aria-label": "Pages" }, this.earlier, this.place, this.later);
    this.node = h("div.pager", {}, this.waiting, this.empty, this.list, this.turner);
  }

  get page() {
    return this.#page;
  }

  /**
   * With `steady`, items come and go by themselves. The rows then stay where they are while the mouse or the keyboard
   * is on them, and a finger's verdict is refused if they moved just before it.
   */
  show(items, whenEmpty, { steady = false } = {}) {
    const [before, inUse] = [this.items, this.#pointedAt || this.list.querySelector(":focus-visible")];
    const latest = new Map(steady ? items.map((item) => [this.keyOf(item), item]) : []);
    const holds = steady && inUse && before.length > 0;
    this.#latest = items;
    this.items = holds ? before.map((item) => latest.get(this.keyOf(item)) ?? item) : items;
    const waiting = holds ? items.length - before.filter((item) => latest.has(this.keyOf(item))).length : 0;
    this.waiting.hidden = !waiting;
    setText(this.waiting, `Show ${waiting} new`);
    setText(this.empty, whenEmpty);
    const rows = [...this.list.children];
    this.#draw();
    if (steady && rows.some((row, index) => row !== this.list.children[index])) this.#movedAt = performance.now();
  }

  turnTo(page) {
    this.#page = page;
    this.#draw();
    this.list.scrollTop = 0;
    this.onTurn();
  }

  /** Turns to the item at `index`, and gives its row. */
  reveal(index) {
    this.#page = Math.floor(index / PAGE);
    this.#draw();
    return this.list.children[index % PAGE];
  }

  #catchUp() {
    this.show(this.#latest, this.empty.textContent);
    this.turnTo(0);
  }

  #refuseIfMoved(event) {
    if (!this.#touched || !event.detail || event.timeStamp > this.#movedAt + REACTION || !event.target.closest(".verdicts")) return;
    event.stopPropagation();
    notify("The list has just moved, so nothing was marked. Press again.");
  }

  #draw() {
    const total = this.items.length;
    this.#page = clamp(this.#page, 0, Math.max(Math.ceil(total / PAGE) - 1, 0));
    const [first, last] = [this.#page * PAGE, Math.min((this.#page + 1) * PAGE, total)];
    sync(this.list, this.items.slice(first, last), this.keyOf, this.create);
    this.empty.hidden = total > 0;
    this.turner.hidden = total <= PAGE;
    this.earlier.disabled = first === 0;
    this.later.disabled = last === total;
    const [from, to, of] = [first + 1, last, total].map((number) => number.toLocaleString("en"));
    setText(this.place, `${from}–${to} of ${of}`);
  }
}
