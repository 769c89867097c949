// Keeps a view's place in the address, so that going back or reloading returns to it.

// Browsers refuse to rewrite the address many times a second.
const REWRITE_EVERY = 350;

/** "#3?find=dog", of the path 3 and a place whose empty entries are left out. */
export function addressOf(place, path = "") {
  const query = new URLSearchParams(Object.entries(place).filter(([, value]) => value)).toString();
  return `#${path}${query && `?${query}`}`;
}

export function readAddress() {
  const [path, query] = location.hash.slice(1).split("?");
  return { path, place: Object.fromEntries(new URLSearchParams(query)) };
}

export class AddressWriter {
  #timer;
  #due = false;

  /** `current` gives the {address, state} of what is on show. */
  constructor(current) {
    this.current = current;
    addEventListener("click", (event) => event.target.closest("a") && this.#write(), true);
    addEventListener("hashchange", () => (this.#due = false));
  }

  update() {
    this.#due = true;
    if (this.#timer) return;
    this.#write();
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      if (this.#due) this.update();
    }, REWRITE_EVERY);
  }

  #write() {
    const { address, state = null } = this.current();
    this.#due = false;
    if (address !== (location.hash || "#") || state !== history.state) history.replaceState(state, "", address);
  }
}
