// The game panel. It keeps no game of its own: it draws what the server finds in the saves, and asks again after
// whatever may have changed them. nodes/routes/games.py has the routes.
import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import { openPanel } from "../shared/dialog.js";
import { addStylesheet, element } from "../shared/dom.js";
import { postJson } from "../shared/server.js";
import { control, lineForm, setEnabled } from "./controls.js";
import { Film } from "./film.js";
import { changeWorkflow, clearResults } from "./inputs.js";
import { queueWith, stopRun } from "./queueing.js";
import { drawBranchForm, drawSaves } from "./saves.js";
import { drawChoices, drawStanding, NUMBERED_ACTIONS } from "./standing.js";
import { Status } from "./status.js";

const NOTES = {
  undo: "The turn was taken back. It is still under Saves.",
  restart: "A new game has begun. The last one is still under Saves.",
  branch: "You are now playing the branch.",
  resume: "The save was resumed.",
};
const NO_SERVER = "ComfyUI cannot be reached. The game is saved, and will be shown again when ComfyUI is back.";

addStylesheet(new URL("game.css", import.meta.url));

let isOpen = false;

// Opens the panel for the game that passes through the node with this execution id, and plays `action` if one is given.
export async function openGame(nodeId, action) {
  if (isOpen) return;
  isOpen = true;
  const panel = new GamePanel(nodeId, () => {
    isOpen = false;
  });
  await panel.refresh();
  if (action) await panel.play(action);
}

class GamePanel {
  #nodeId;
  #dialog;
  #view = null;
  #drawnGame = "";
  #awaitedRun = null;
  #isActing = false;
  #hasLostTheGame = false;
  #requestCount = 0;

  #film = new Film();
  #status = new Status(() => stopRun(this.#view.run).catch((error) => this.#showError(error)));
  #standing = element("div", "game-standing");
  #choices = element("div", "game-choices");
  #drawer = element("div", "game-drawer");
  #words = lineForm({
    label: "Your own words",
    placeholder: "Or say what you do\u2026",
    submitLabel: "Play",
    onSubmit: (text) => this.play(text),
  });
  #tools = {
    undo: control("Undo", () => this.#change("undo")),
    branch: control("Branch", () => this.#toggleDrawer("branch")),
    restart: control("Restart", () => this.#change("restart")),
    saves: control("Saves", () => this.#toggleDrawer("saves")),
  };

  constructor(nodeId, onClose) {
    this.#nodeId = nodeId;
    const toolbar = element("div", "game-toolbar", ...Object.values(this.#tools));
    const scrolling = element("div", "game-scrolling", this.#drawer, this.#standing, this.#choices);
    const side = element("div", "game-side", toolbar, scrolling, this.#status.element, this.#words.element);
    const content = element("div", "game", this.#film.element, side);

    const listeners = Object.entries({
      status: () => this.refresh(), // ComfyUI sends it whenever the queue changes, and on every connection.
      executed: ({ detail }) => this.#showIfSaved(detail),
      progress: ({ detail }) => this.#status.showSteps(detail.value, detail.max),
      progress_text: ({ detail }) => this.#status.showStage(detail.text),
    });
    for (const [type, listener] of listeners) api.addEventListener(type, listener);
    const close = () => {
      for (const [type, listener] of listeners) api.removeEventListener(type, listener);
      onClose();
    };
    this.#dialog = openPanel({ title: "Game", content, onClose: close }).element;
    this.#dialog.addEventListener("keydown", (event) => this.#playNumberedAction(event));
    this.#closeDrawer();
    this.#enableControls();
  }

  // Asks for the game as it stands, and draws it.
  async refresh() {
    const number = ++this.#requestCount;
    try {
      const view = await this.#ask("view", { awaited_run: this.#awaitedRun });
      if (number === this.#requestCount) this.#show(view);
    } catch (error) {
      if (number !== this.#requestCount) return;
      this.#hasLostTheGame = true;
      this.#showError(error);
    }
    this.#enableControls();
  }

  // Plays an action's name, or the player's own words.
  play(action) {
    return this.#act(async () => {
      const { refusal, inputs } = await this.#ask("turn", { action, seen: this.#view.save });
      if (refusal) this.#status.tell(refusal);
      else this.#awaitedRun = await queueWith(inputs);
    });
  }

  #change(change, target) {
    return this.#act(async () => {
      const { inputs, outdated } = await this.#ask("change", { change, target, seen: this.#view.save });
      changeWorkflow(inputs);
      await clearResults(outdated);
      this.#status.tell({ kind: "note", text: NOTES[change] });
      this.#closeDrawer();
    });
  }

  // Does one thing for the player, unless another is under way, and then shows the game again.
  async #act(work) {
    if (!this.#isReady()) return;
    this.#isActing = true;
    this.#enableControls();
    this.#status.tell(null);
    await work().catch((error) => this.#showError(error));
    await this.refresh();
    this.#isActing = false;
    this.#enableControls();
  }

  #isReady() {
    return Boolean(this.#view) && !this.#view.run && !this.#awaitedRun && !this.#isActing;
  }

  async #ask(route, fields) {
    const { output } = await app.graphToPrompt();
    const installed = Object.entries(output).filter(([, node]) => node.class_type);
    const request = { nodes: Object.fromEntries(installed), node_id: this.#nodeId, ...fields };
    return postJson(`/game/${route}`, request).catch((error) => {
      throw error instanceof TypeError ? new Error(NO_SERVER) : error;
    });
  }

  #showError(error) {
    this.#status.tell({ kind: "error", text: error.message });
  }

  // A turn is shown as soon as it is saved, while the rest of the workflow may still be joining the film.
  #showIfSaved({ node, prompt_id }) {
    if (prompt_id === this.#view?.run && node === this.#view.save_id) this.refresh();
  }

  #show(view) {
    const hasNewTurn = view.game?.turns.length > this.#view?.game?.turns.length;
    if (hasNewTurn) this.#words.input.value = "";
    this.#view = view;
    if (this.#hasLostTheGame) this.#status.tell(null);
    this.#hasLostTheGame = false;
    if ("outcome" in view) {
      this.#awaitedRun = null;
      this.#status.tell(view.outcome);
    }
    this.#awaitedRun ??= view.run;
    this.#status.setRunning(Boolean(view.run));

    const title = view.name ? `${view.title} \u00b7 ${view.name}` : view.title;
    this.#dialog.querySelector("h2").textContent = title;
    this.#dialog.setAttribute("aria-label", title);

    const game = JSON.stringify([view.game, view.problem]);
    if (game !== this.#drawnGame) this.#drawGame(view);
    this.#drawnGame = game;
  }

  #drawGame(view) {
    const { game } = view;
    const focusedAction = document.activeElement?.dataset?.action;
    this.#film.show(view);
    this.#standing.replaceChildren(...(game ? drawStanding(game) : []));
    const obstacle = view.problem ?? view.why_not_playable;
    const choices = obstacle ? element("p", "game-obstacle", obstacle) : drawChoices(game, (name) => this.play(name));
    this.#choices.replaceChildren(choices);

    this.#words.element.hidden = this.#actionButtons().length === 0;
    if (game) this.#words.input.maxLength = game.max_words_length;
    if (!this.#drawnGame || !this.#hasFocus()) this.#focusChoice(focusedAction);
  }

  #hasFocus() {
    const focused = document.activeElement;
    return focused !== this.#dialog && this.#dialog.contains(focused) && focused.checkVisibility();
  }

  // Gives the keyboard's focus to this action if it is still allowed, or else to the first thing that can be done.
  #focusChoice(action) {
    const buttons = this.#actionButtons();
    const sameAction = buttons.find((actionButton) => actionButton.dataset.action === action);
    (sameAction ?? buttons[0] ?? this.#tools.saves).focus();
  }

  #actionButtons() {
    return [...this.#choices.querySelectorAll(".game-action")];
  }

  #playNumberedAction(event) {
    const number = Number(event.key);
    const isPlainKey = !(event.repeat || event.ctrlKey || event.altKey || event.metaKey);
    const isTyping = event.target.matches("input");
    if (isPlainKey && !isTyping && number >= 1 && number <= NUMBERED_ACTIONS)
      this.#actionButtons()[number - 1]?.click();
  }

  #enableControls() {
    const isReady = this.#isReady();
    const canChange = isReady && this.#view.save_id !== null;
    const buttons = [...this.#actionButtons(), this.#words.submit, ...this.#drawer.querySelectorAll("button")];
    for (const target of buttons) setEnabled(target, isReady);
    for (const tool of Object.values(this.#tools)) setEnabled(tool, canChange);
    setEnabled(this.#tools.undo, canChange && this.#view.game?.turns.length !== 0);
  }

  async #toggleDrawer(name) {
    const wasOpen = this.#tools[name].getAttribute("aria-expanded") === "true";
    this.#closeDrawer();
    if (wasOpen) return;
    try {
      this.#drawer.replaceChildren(await this.#drawDrawer(name));
    } catch (error) {
      this.#showError(error);
      return;
    }
    this.#tools[name].setAttribute("aria-expanded", "true");
    this.#drawer.scrollIntoView({ block: "nearest" });
    const first = this.#drawer.querySelector("input, button");
    first?.focus();
    first?.select?.();
  }

  async #drawDrawer(name) {
    if (name === "branch") return drawBranchForm(this.#view.name, (target) => this.#change("branch", target));
    return drawSaves(await this.#ask("saves"), this.#view.save, (target) => this.#change("resume", target));
  }

  #closeDrawer() {
    const hadFocus = this.#drawer.contains(document.activeElement);
    this.#drawer.replaceChildren();
    for (const tool of [this.#tools.branch, this.#tools.saves]) tool.setAttribute("aria-expanded", "false");
    if (hadFocus) this.#focusChoice();
  }
}
