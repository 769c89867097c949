// The ✓ and ✕ of an event, and the span that they really saved.

import { h, onPress, setText } from "dom.js";
import { canJudge, judge, savedOf, verdictOn } from "labels.js";

export class Verdict {
  constructor(store) {
    this.store = store;
    this.choices = [true, false].map((present) =>
      h(`button.square.${present ? "good" : "bad"}`, { onclick: onPress(() => this.judge(present)) }, present ? "✓" : "✕"),
    );
    this.buttons = h("span.verdicts", {}, this.choices);
    this.saved = h("span.saved", { hidden: true });
  }

  judge(present) {
    return judge(this.store, this.where, this.moment, present);
  }

  show(where, moment) {
    Object.assign(this, { where, moment });
    const verdict = verdictOn(this.store, where, moment);
    const names = moment.missed ? ["It is there", "It is not there"] : ["Right", "Wrong"];
    this.choices.forEach((button, index) => {
      button.title = button.ariaLabel = names[index];
      button.ariaPressed = verdict[0]?.present === (index === 0);
    });
    this.buttons.hidden = !canJudge(where, moment, verdict);
    this.saved.hidden = !verdict.length;
    if (!verdict.length) return;
    const { times, amount } = savedOf(where, verdict, moment.detected);
    this.saved.className = `saved ${verdict[0].present ? "good" : "bad"}`;
    setText(this.saved, `Saved ${amount}\n${times}`);
  }
}
