// Where the user is in the history. All of it lives in the address, so that Back, a reload and a link keep it.
//
// day: 2026-03-01 or "all"; hour: its index in that day; source, concept, zone, starred: filters;
// q: a search; like: the still that a search is by; after: the cursor of a later page; open: the key of what is playing.

import { addressOf as addressWith, readAddress } from "place.js";

const NAMES = ["day", "hour", "source", "concept", "zone", "starred", "q", "like", "after", "open"];
export const HOUR = 3600;

export function readPlace() {
  const given = readAddress().place;
  const place = Object.fromEntries(NAMES.map((name) => [name, given[name] ?? ""]));
  if (place.day !== "all" && dayOf(beginningOf(place.day)) !== place.day) place.day = "";
  if (!/^([01]?\d|2[0-4])$/.test(place.hour)) place.hour = "";
  return place;
}

export const addressOf = (place) => addressWith(place, "history");

/** The local day of a Unix time, as 2026-03-01. */
export function dayOf(at) {
  const date = new Date(at * 1000);
  const padded = (number, length) => String(number).padStart(length, "0");
  return `${padded(date.getFullYear(), 4)}-${padded(date.getMonth() + 1, 2)}-${padded(date.getDate(), 2)}`;
}

export const today = () => dayOf(Date.now() / 1000);

/** The Unix time at which a day begins, or one some days `later`. Not every day has 24 hours. */
export function beginningOf(day, later = 0) {
  const date = new Date(`${day}T00:00`);
  return date.setDate(date.getDate() + later) / 1000;
}

/** The API's `since` and `until` for a day, or for an hour of it. */
export function periodOf({ day, hour = "" }) {
  if (day === "all") return {};
  const since = beginningOf(day) + Number(hour) * HOUR;
  return { since, until: hour === "" ? beginningOf(day, 1) : since + HOUR };
}

export const filtersOf = ({ source, concept, zone, starred }) => ({ source, concept, zone, starred: starred && "true" });

/** An address of the API. Empty parameters are left out. */
export function api(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value !== "" && value !== undefined);
  const written = given.map(([name, value]) => [name, ["since", "until"].includes(name) ? new Date(value * 1000).toISOString() : value]);
  return `api/${path}?${new URLSearchParams(written)}`;
}

/** Names an event or a hit. Not by its id, which without a library lasts only until a restart. */
export const momentKey = ({ at, concept = "", track = "", source }) => `${at.toFixed(1)} ${concept}${track && `#${track}`} ${source}`;

export function parseMomentKey(key) {
  const [, at, concept, track, source] = key.match(/^(-?\d{1,11}(?:\.\d+)?) ([^\s#]*)#?(\d*) (.+)$/s) ?? [];
  return source && { at: Number(at), concept, track: track ? Number(track) : undefined, source };
}
