// The player. Where the browser cannot play the source, and for a camera, it shows the nearest still.

import { h, setPicture, setText } from "dom.js";
import { Overlay } from "overlay.js";
import { bytesOf } from "recording.js";
import { clamp, lasting } from "text.js";

// Firefox counts from a file's first frame, and Chromium keeps the file's own timestamps.
const COUNTS_FROM_ZERO = "mozHasAudio" in HTMLVideoElement.prototype;
const PATIENCE = 3000;
const NOTICEABLE_LAG = 0.25;
// The parts of a long clip follow each other this closely.
const SEAM = 0.5;

/** Clips overlap, so this is the one that shows most on both sides of a time. */
function clipAt(clips, time) {
  const margin = ({ start, end }) => Math.min(time - start, end - time);
  return clips.filter((clip) => margin(clip) > -0.01).sort((a, b) => margin(b) - margin(a))[0];
}

export class Stage {
  time = 0;
  #following;
  /** The time of the video frame on show, which trails `time` during a seek. */
  #frameTime = 0;
  /** The player's time for second 0. */
  #origin;
  /** A timer, while the player is on its way to a time that it does not yet know the file to reach. */
  #reaching;
  /** Whether `#origin` awaits the first frame. */
  #measuring;
  /** Of a camera's clips, the one that the player has. */
  #clip;

  constructor(recording, onTime) {
    this.onTime = onTime;
    this.#origin = COUNTS_FROM_ZERO ? 0 : (recording.origin ?? 0);
    this.#measuring = COUNTS_FROM_ZERO && recording.origin > 0;
    this.#following = recording.live;
    this.video = h("video", { controls: true, playsInline: true, preload: "auto", hidden: true });
    this.video.addEventListener("timeupdate", () => {
      if (this.video.readyState && !this.#reaching && !this.#measuring) this.#moveTo(Math.max(this.video.currentTime - this.#origin, 0));
    });
    this.video.addEventListener("ended", () => this.#playNextClip());
    this.video.addEventListener("durationchange", () => this.#reaching && this.#seekPlayer());
    this.video.addEventListener("loadedmetadata", () => this.#loaded());
    this.video.addEventListener("error", () => this.#failed());
    this.still = h("img", { alt: "The picture at the playhead" });
    this.still.onload = this.still.onerror = () => this.#drawOverlay();
    this.overlay = new Overlay();
    this.#watchFrames();
    this.backToLive = h("button.to-live", { onclick: () => this.#follow() }, "Back to live");
    this.chooser = h("input", { type: "file", onchange: () => this.#play(this.chooser.files[0]) });
    this.noteText = h("span");
    this.choose = h("label.choose", { hidden: true }, "Choose the file…", this.chooser);
    this.note = h("p.stage-note", { hidden: true }, this.noteText, this.choose);
    this.screen = h("div.screen", {}, this.video, this.still, this.overlay.node, this.backToLive);
    this.node = h("div.stage", {}, this.screen, this.note);

    this.recording = recording;
    const { embedded } = recording;
    if (embedded) this.#play(new Blob([bytesOf(embedded.content)], { type: embedded.type }));
    else if (recording.media) this.#play(recording.media);
    else if (recording.clips?.length) {
      this.time = recording.clips[0].start;
      this.#takeClip(recording.clips[0]);
    } else if (recording.teachable && !recording.live && recording.duration > 1) this.#failed();
  }

  get plays() {
    return this.video.videoWidth > 0 && !this.video.hidden;
  }

  /** The box of the visit whose `track` is given stands out. */
  show(recording, track) {
    Object.assign(this, { recording, track });
    if (this.#following) this.time = recording.duration;
    this.#draw();
  }

  seek(time) {
    this.#following = false;
    this.#moveTo(clamp(time, 0, this.recording.duration));
    if (this.recording.clips?.length) this.#takeClip(clipAt(this.recording.clips, this.time));
    if (this.video.readyState) this.#seekPlayer();
  }

  toggle() {
    if (!this.video.paused) this.video.pause();
    else if (this.video.readyState) this.video.play().catch(() => {}); // a pause may overtake it
  }

  /** Makes room for drawing, which the player's own controls would be in the way of. */
  setDrawing(drawing) {
    this.node.classList.toggle("drawing", drawing);
    this.video.controls = !drawing;
  }

  close() {
    this.onTime = () => {};
    clearTimeout(this.#reaching);
    this.#reaching = undefined;
    this.video.pause();
    URL.revokeObjectURL(this.video.src);
  }

  #play(source) {
    this.video.src = source instanceof Blob ? URL.createObjectURL(source) : source;
    this.video.hidden = false;
    this.note.hidden = true;
  }

  #takeClip(clip) {
    if (clip && clip === this.#clip) return;
    [this.#clip, this.#origin] = [clip, -(clip?.start ?? 0)];
    if (clip) return this.#play(clip.media);
    this.video.removeAttribute("src");
    this.video.load();
    this.video.hidden = true;
    this.#say("No clip holds this time.");
    this.#draw();
  }

  #playNextClip() {
    const next = this.#clip && this.recording.clips.find(({ start, end }) => start <= this.#clip.end + SEAM && this.#clip.end + SEAM < end);
    if (!next) return;
    this.#moveTo(Math.max(this.#clip.end, next.start));
    this.#takeClip(next);
    this.video.play().catch(() => {});
  }

  /**
   * Chromium takes the length of an MP4 that starts late for its end, and seeks no further. It does move that end as
   * it reads past it, so the player is led there in steps, behind a still.
   */
  #seekPlayer() {
    if (this.#measuring) return;
    const target = this.#origin + this.time;
    clearTimeout(this.#reaching);
    const giveUp = () => {
      this.#reaching = undefined;
      this.#draw();
    };
    this.#reaching = this.#origin > 0 && target > this.video.duration + 0.1 ? setTimeout(giveUp, PATIENCE) : undefined;
    this.video.currentTime = target;
    this.#draw();
  }

  /** In an MP4 whose picture and sound both start late, Firefox shows the picture later by a share of that start. */
  #measureOrigin(firstFrameTime) {
    this.#measuring = false;
    this.#origin = Math.max(firstFrameTime - this.recording.pictureStart, 0);
    if (this.#origin > this.video.duration / 2) {
      this.video.removeAttribute("src");
      this.video.load();
      return this.#failed();
    }
    if (this.#origin > NOTICEABLE_LAG) {
      this.note.hidden = false;
      setText(this.noteText, `This browser plays the file’s picture ${lasting(this.#origin)} behind its sound. Times are the picture’s.`);
    }
    this.#seekPlayer();
  }

  #loaded() {
    this.#measuring &&= this.video.videoWidth > 0;
    this.video.removeAttribute("poster");
    if (this.time) this.#seekPlayer();
    if (this.recording.picture && !this.video.videoWidth) this.#say("This browser plays only the file’s sound.");
    this.#draw();
  }

  #failed() {
    const linked = Boolean(this.recording.media && this.recording.path);
    this.video.hidden = true;
    this.choose.hidden = !linked;
    this.#say(linked || this.#clip ? "The file has moved, or this browser cannot play it." : "This browser cannot play the file.");
    this.#draw();
  }

  #say(cause) {
    this.note.hidden = false;
    setText(this.noteText, this.recording.picture ? `${cause} Showing stills instead.` : cause);
  }

  #follow() {
    this.#following = true;
    this.#moveTo(this.recording.duration);
  }

  #moveTo(time) {
    this.time = time;
    this.#draw();
    this.onTime();
  }

  #draw() {
    const still = this.recording.stills[this.recording.stillSecondNear(this.time)];
    if (still && !this.video.hidden && !this.video.videoWidth) this.video.poster = still;
    setPicture(this.still, (this.video.hidden || this.#reaching) && still);
    this.backToLive.hidden = !this.recording.live || this.#following;
    this.screen.classList.toggle("sound-only", !this.recording.picture);
    this.screen.hidden = this.video.hidden && !still;
    this.#drawOverlay();
  }

  #watchFrames() {
    this.video.requestVideoFrameCallback((_, frame) => {
      if (this.#measuring) this.#measureOrigin(frame.mediaTime);
      this.#frameTime = frame.mediaTime - this.#origin;
      this.#drawOverlay();
      this.#watchFrames();
    });
  }

  #drawOverlay() {
    const { recording, video, still, overlay, track } = this;
    const { tracks } = recording;
    if (this.plays) overlay.show(video.videoWidth / video.videoHeight, tracks, tracks.boxesAt(this.#frameTime), track);
    else overlay.showOver(still, tracks, recording.stillSecondNear(this.time), track);
    this.screen.style.setProperty("--aspect", overlay.aspect);
  }
}
