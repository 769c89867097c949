// Plays a moment with its sound, through the pieces of footage that the API lists, with boxes and zones over it.

import { h, setText } from "dom.js";
import { Overlay } from "overlay.js";
import { api } from "history-place.js";
import { Tracks } from "tracks.js";

// As in playback.py. A cut is short, so that it begins soon.
const [SLACK, CUT_SECONDS] = [0.5, 20];

export class Player {
  /** What is loaded: {piece, start, end}, where `start` is the recording's time at the player's 0. */
  #loaded;
  #loading;
  /** The files that this browser has failed on, which the server then converts. */
  #unplayable = new Set();

  /** `onEnd` is called when all that was listed has been played. */
  constructor(onEnd) {
    this.onEnd = onEnd;
    this.video = h("video", { controls: true, playsInline: true, preload: "auto", hidden: true });
    this.video.onended = () => this.resume() || onEnd();
    this.video.onerror = () => this.#failed();
    this.video.onloadedmetadata = () => this.recording.header.picture && !this.video.videoWidth && this.#failed();
    this.still = h("img", { alt: "", onload: () => (this.still.hidden = !this.video.hidden) });
    [this.overlay, this.note] = [new Overlay(), h("p.outage", { role: "status" })];
    this.node = h("div.screen", {}, this.video, this.still, this.overlay.node, this.note);
    this.#watchFrames();
  }

  /** On the recording's clock. */
  get time() {
    return (this.#loaded?.start ?? 0) + this.video.currentTime;
  }

  get isIdle() {
    return !this.#loaded;
  }

  /** Stops what is playing, and shows a still. */
  clear(still) {
    this.#loading?.abort();
    this.#loaded = undefined;
    URL.revokeObjectURL(this.video.src);
    this.video.removeAttribute("src");
    this.video.load();
    this.video.hidden = this.overlay.node.hidden = this.still.hidden = true;
    if (still) this.still.src = still;
    this.say("");
  }

  /** Takes what the API now says of the moment, without interrupting it. */
  take(recording, moment) {
    Object.assign(this, { recording, moment });
    this.tracks = new Tracks({ classes: [], shapes: recording.shapes, visits: recording.tracks.filter((one) => one.path.length > 1), inView: {} }, moment.end);
  }

  say(text) {
    setText(this.note, text);
  }

  /** From `time`, or from the first footage after it. Gives whether there is any. */
  play(time) {
    const pieces = this.recording.footage.filter((piece) => time < piece.end - Math.min(SLACK, (piece.end - piece.start) / 2));
    const piece = pieces.find((one) => one.start <= time + SLACK && one.url) ?? pieces[0];
    if (piece) this.#load(piece, Math.max(time, piece.start));
    return Boolean(piece);
  }

  /** Goes on to the next piece, if one has been played to its end and the moment has not. */
  resume() {
    return this.video.ended && this.#loaded.end < this.moment.end - SLACK && this.play(this.#loaded.end);
  }

  toggle() {
    if (!this.video.paused) this.video.pause();
    else if (this.video.readyState) this.video.play().catch(() => {}); // a pause may overtake it
  }

  async #load(piece, time) {
    this.#loading?.abort();
    const { signal } = (this.#loading = new AbortController());
    const whole = piece.url && !this.#unplayable.has(piece.url);
    const end = Math.min(time + CUT_SECONDS, piece.end, Math.max(this.moment.end, time + CUT_SECONDS / 4));
    const loaded = whole ? { piece, start: piece.start, end: piece.end, from: time } : { start: time, end, from: time };
    this.#loaded = loaded;
    try {
      const address = whole ? piece.url : await this.#cut(loaded, signal);
      URL.revokeObjectURL(this.video.src);
      this.video.src = address;
      this.video.currentTime = time - loaded.start;
      this.video.poster = this.recording.header.picture === false ? "" : this.still.src;
      [this.video.hidden, this.still.hidden] = [false, true];
      this.say("");
      this.video.play().catch(() => {}); // after a reload, the browser waits for a click
    } catch (error) {
      if (!signal.aborted) this.say(`It cannot be played\n${error.message}`);
    }
  }

  async #cut({ start, end }, signal) {
    if (this.video.hidden) this.say("Preparing…");
    const response = await fetch(api(`recordings/${this.recording.id}/clip`, { start, end }), { signal });
    if (!response.ok) throw new Error((await response.json()).error);
    return URL.createObjectURL(await response.blob());
  }

  #failed() {
    const { piece, from } = this.#loaded ?? {};
    if (!piece) return this.#loaded && this.video.error && this.say("This browser cannot play it");
    this.#unplayable.add(piece.url);
    this.video.hidden = true;
    this.#load(piece, Math.max(this.time, from));
  }

  #watchFrames() {
    const { video } = this;
    video.requestVideoFrameCallback((_, { mediaTime }) => {
      const boxes = this.#loaded && this.tracks.boxesAt(this.#loaded.start + mediaTime);
      if (boxes) this.overlay.show(video.videoWidth / video.videoHeight, this.tracks, boxes, this.moment.track);
      this.#watchFrames();
    });
  }
}
