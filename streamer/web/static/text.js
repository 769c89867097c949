// Times, counts and concept names as people read and type them.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** 75.5 as 1:15, or with `tenths` as 1:15.5. */
export function clock(seconds, tenths = false) {
  const total = tenths ? Math.round(seconds * 10) : Math.floor(seconds) * 10;
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  const minutes = total >= 36000 ? `${Math.floor(total / 36000)}:${two((total / 600) % 60)}` : Math.floor(total / 600);
  return `${minutes}:${two((total / 10) % 60)}${total % 10 ? `.${total % 10}` : ""}`;
}

/** A length of time, as 4.2 s, 35 s, 12 min or 3.5 h. */
export function lasting(seconds) {
  const [value, unit] = seconds < 120 ? [seconds, "s"] : seconds < 7200 ? [seconds / 60, "min"] : [seconds / 3600, "h"];
  return `${Number(value.toFixed(value < 10 ? 1 : 0))}\u00a0${unit}`;
}

/** The seconds of 83.5, 1:23,5 or 0:01:23.5; NaN for anything else. */
export function parseClock(text) {
  const plain = text.trim().replace(",", ".");
  if (!/^(\d+:){0,2}\d+(\.\d*)?$/.test(plain)) return NaN;
  return plain.split(":").reduce((total, part) => total * 60 + Number(part), 0);
}

export const RESERVED = ["none", "source", "start", "end"];

/** As streamer.names.slug. */
export const slug = (name) => (name.normalize("NFKC").toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join("_");

/** As streamer.names.sensed. */
export function sensed(name) {
  const [, concept, sense] = name.match(/^(.*):\s*(seen|heard|said)\s*$/i) ?? [];
  return concept && slug(concept) ? `${slug(concept)}:${slug(sense)}` : slug(name);
}

// Each of the general model's has its own, and those most often seen together are far apart. Others lie in between.
const HUES = new Map(Object.entries({
  siren: 0, dog: 20, food: 40, person: 60, chinese_building: 80, kids: 100, football: 120, flower: 140, speech: 160,
  beach: 180, car: 200, city: 220, motion: 260, baby_cry: 280, cat: 300, music: 320, party: 340,
}));

/** It depends on the name alone, so a concept has one colour on every page. */
export function hueOf(concept) {
  const hash = [...concept].reduce((sum, letter) => Math.imul(sum ^ letter.codePointAt(0), 0x01000193), 0x811c9dc5);
  return HUES.get(concept) ?? ((hash >>> 8) % 18) * 20 + 10;
}
