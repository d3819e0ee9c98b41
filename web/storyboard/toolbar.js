// The panel's toolbar, and the lines below it: how the run is going, what an edit did, and the story's notes.
import { api } from "../../../scripts/api.js";
import { element } from "../shared/dom.js";
import { control, counted, inSeconds, words } from "./controls.js";

const NO_FOLDER = "Another node supplies the folder's name, so this panel cannot show what was painted or filmed.";

export class Toolbar {
  #summary = element("span", "sb-summary");
  #progress = element("span", "sb-progress");
  #message = words("p", "sb-message");
  #problem = words("p", "sb-message sb-error");
  #notes = element("details", "sb-notes");
  #approveAll;
  #run;
  #stop;
  #areAllApproved = false;

  constructor(actions, nodeId) {
    const toggleApprovals = () => actions.tryEdit({ kind: "approve", on: !this.#areAllApproved });
    this.#approveAll = control("approve-all", "Approve all", toggleApprovals);
    this.#run = control("run", "Run", () => actions.run(), { className: "sb-primary", title: "Run (Ctrl+Enter)" });
    this.#stop = control("stop", "Stop", () => actions.stop());
    const undo = control("undo", "Undo", () => actions.stepHistory("Undo"), { title: "Undo (Ctrl+Z)" });
    const redo = control("redo", "Redo", () => actions.stepHistory("Redo"), { title: "Redo (Ctrl+Y)" });
    const buttons = [undo, redo, this.#approveAll, this.#stop, this.#run];
    this.element = element("div", "sb-toolbar", this.#summary, this.#progress, ...buttons);
    this.messages = element("div", "sb-messages", this.#problem, this.#message, this.#notes);
    this.#message.role = "status";
    this.#problem.role = "alert";
    this.#notes.hidden = true;

    this.listeners = {
      status: ({ detail }) => this.#setRunning(detail?.exec_info.queue_remaining > 0),
      progress_text: ({ detail }) => {
        if (String(detail.nodeId) === nodeId) this.#progress.textContent = detail.text;
      },
      execution_error: ({ detail }) => this.tell(`The run stopped. ${detail.exception_message}`, "error"),
      execution_interrupted: () => this.tell("The run was stopped. Run it again to go on from where it was."),
    };
    this.#setRunning(false);
    api.getQueue().then((queue) => queue.Running.length > 0 && this.#setRunning(true));
  }

  show(view, inputs) {
    const painted = view.cards.filter((card) => card.has_keyframes);
    this.#areAllApproved = painted.length > 0 && painted.every((card) => card.approved);
    this.#approveAll.textContent = this.#areAllApproved ? "Unapprove all" : "Approve all";
    this.#approveAll.disabled = painted.length === 0;
    this.#summary.textContent = summaryOf(view.cards);
    this.showProblem("");

    const notes = inputs.folder === null ? [NO_FOLDER, ...view.notes] : view.notes;
    const items = notes.map((note) => words("li", "", note));
    const heading = element("summary", "", counted(notes.length, "note"), " ", words("span", "", notes[0]));
    if (this.#notes.textContent !== heading.textContent + notes.join(""))
      this.#notes.replaceChildren(heading, element("ul", "", ...items));
    this.#notes.hidden = notes.length === 0;
  }

  // Says why there are no cards to show.
  showProblem(text) {
    this.#problem.textContent = text;
  }

  // Shows a passing message, or with no text takes it away. `kind` is "note" or "error".
  tell(text, kind = "note") {
    this.#message.textContent = text ?? "";
    this.#message.classList.toggle("sb-error", kind === "error");
  }

  #setRunning(isRunning) {
    if (!isRunning && document.activeElement === this.#stop) this.#run.focus();
    this.#stop.hidden = !isRunning;
    if (!isRunning) this.#progress.textContent = "";
    else this.#progress.textContent ||= "Running\u2026";
  }
}

function summaryOf(cards) {
  const parts = [counted(cards.length, "shot")];
  if (cards.every((card) => card.seconds)) parts.push(inSeconds(cards.reduce((sum, card) => sum + card.seconds, 0)));
  const tallies = {
    approved: (card) => card.approved,
    filmed: (card) => card.take_count > 0,
    flagged: (card) => card.flags.length > 0,
    "to run": (card) => card.waits || card.stage === "written",
  };
  for (const [name, applies] of Object.entries(tallies)) {
    const count = cards.filter(applies).length;
    if (count > 0) parts.push(`${count} ${name}`);
  }
  return parts.join(" \u00b7 ");
}
