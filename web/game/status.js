// The game panel's messages: the progress of a turn, a refusal, an error, or a note of what was just done.
import { element } from "../shared/dom.js";
import { control } from "./controls.js";

export class Status {
  #notice = element("p", "game-notice");
  #stage = element("span", "");
  #bar = element("progress", "");
  #progress;

  // `stop` ends the run whose progress is shown.
  constructor(stop) {
    this.#notice.setAttribute("role", "status");
    this.#bar.setAttribute("aria-label", "The turn's progress");
    this.#progress = element("div", "game-progress", this.#stage, control("Stop", stop), this.#bar);
    this.#progress.hidden = true;
    this.element = element("div", "game-status", this.#progress, this.#notice);
    this.reset();
  }

  // Shows {kind, text}, or with null takes the last message away.
  tell(notice) {
    this.#notice.textContent = notice?.text ?? "";
    this.#notice.dataset.kind = notice?.kind ?? "";
  }

  setRunning(isRunning) {
    const hasEnded = !isRunning && !this.#progress.hidden;
    if (hasEnded) this.reset();
    this.#progress.hidden = !isRunning;
  }

  // Forgets the progress of any earlier run.
  reset() {
    this.showStage("Playing the turn");
  }

  showStage(text) {
    this.#stage.textContent = text;
    this.#bar.removeAttribute("value");
  }

  showSteps(done, total) {
    this.#bar.max = total;
    this.#bar.value = done;
  }
}
