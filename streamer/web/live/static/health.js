// A source's state, and the figures that tell "nothing happened" from "nothing is arriving".

import { h, setText } from "dom.js";
import { clamp } from "text.js";

const QUIETEST = -70;

/** Lies over the picture of a camera that sends nothing, so that it cannot pass for the present. */
export function outageNotice(review) {
  const node = h("p.outage");
  review.stage.screen.append(node);

  function update({ live, state, problem, still }) {
    const out = review.node.classList.toggle("not-live", live && state !== "live" && review.stage.backToLive.hidden);
    const last = still === null ? "" : `\nThe last picture is from ${review.recording.when(still)}`;
    setText(node, out ? `Not live: ${problem ?? state}${last}` : "");
  }
  return { update };
}

export function healthLine() {
  const [state, figures, level] = [h("span.state"), h("span.when"), h("span.when")];
  const bar = h("span.bar");
  const sound = h("span.sound", { title: "Sound level" }, "♪", bar, level);

  function update(source) {
    const progress = source.state === "annotating" && source.length && source.duration / source.length;
    state.dataset.state = source.state;
    setText(state, progress ? `annotating ${Math.round(progress * 100)}%` : source.state);
    const shed = Object.values(source.dropped).some(Boolean);
    const live = [source.fps > 0 && `${Math.round(source.fps)} fps`, source.delay != null && `${source.delay.toFixed(1)} s behind`, shed && "has shed work"];
    setText(figures, source.state === "live" ? live.filter(Boolean).join(" · ") : (source.problem ?? ""));
    sound.hidden = source.soundLevel === null;
    bar.style.setProperty("--value", clamp(1 - source.soundLevel / QUIETEST, 0, 1));
    setText(level, `${Math.round(source.soundLevel)} dB`.replace("-", "−"));
  }
  return { node: h("span.health", {}, state, figures, sound), update };
}
