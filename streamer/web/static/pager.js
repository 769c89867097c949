// A list that shows one page of its items, so that ten thousand cost no more than fifty.

import { h, setText, sync } from "dom.js";
import { clamp } from "text.js";

const PAGE = 48;

export class Pager {
  items = [];
  #page = 0;

  constructor(selector, keyOf, create) {
    Object.assign(this, { keyOf, create });
    this.list = h(selector);
    this.empty = h("p.empty");
    this.place = h("span");
    this.earlier = h("button", { onclick: () => this.turnTo(this.#page - 1) }, "Previous");
    this.later = h("button", { onclick: () => this.turnTo(this.#page + 1) }, "Next");
    this.turner = h("nav.turner", { "aria-label": "Pages" }, this.earlier, this.place, this.later);
    this.node = h("div.pager", {}, this.empty, this.list, this.turner);
  }

  show(items, whenEmpty) {
    this.items = items;
    setText(this.empty, whenEmpty);
    this.#draw();
  }

  turnTo(page) {
    this.#page = page;
    this.#draw();
    this.list.scrollTop = 0;
  }

  /** Turns to the item at `index`, and gives its row. */
  reveal(index) {
    this.#page = Math.floor(index / PAGE);
    this.#draw();
    return this.list.children[index % PAGE];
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
