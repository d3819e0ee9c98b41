// Draws how a game stands: its goal, its ledger, and its actions or its ending. harness/player_view.py has the facts.
import { element } from "../shared/dom.js";
import { control, section } from "./controls.js";

export const NUMBERED_ACTIONS = 9;

// Returns the goal and the ledger.
export function drawStanding({ goal, ledger }) {
  const goalSection = section("Goal", "game-goal", element("p", "", goal));
  if (ledger.length === 0) return [goalSection];
  return [goalSection, section("Ledger", "game-ledger", element("dl", "", ...ledger.map(drawEntry)))];
}

function drawEntry({ label, value, was, bar }) {
  const earlier = was !== undefined && element("small", "", `${was} \u2192 `);
  const figure = element("dd", "", earlier, element("b", "", value));
  return element("div", earlier ? "game-changed" : "", element("dt", "", label), figure, bar && drawBar(bar));
}

function drawBar({ fraction, colour }) {
  const fill = element("span", "");
  fill.style.width = `${100 * fraction}%`;
  if (colour) fill.style.background = `rgb(${colour.join(" ")})`;
  return element("dd", "game-bar", fill);
}

// Returns the ending, or a button for each action that is allowed. `play` is given an action's name.
export function drawChoices({ actions, ending }, play) {
  if (ending) {
    const hint = element("p", "", "Undo a turn or restart to try another way.");
    return section("The end", "game-ending", element("strong", "", ending), hint);
  }
  if (actions.length === 0) {
    return section("Actions", "game-actions", element("p", "", "Nothing can be done from here. Undo, or restart."));
  }
  const buttons = actions.map((action, index) => drawAction(action, index + 1, play));
  return section("Actions", "game-actions", element("div", "", ...buttons));
}

function drawAction({ name, label, does }, number, play) {
  const wording = element("span", "", element("b", "", label), element("small", "", does));
  const created = control(wording, () => play(name), "game-action");
  created.dataset.action = name;
  created.title = does;
  if (number <= NUMBERED_ACTIONS) {
    const key = element("kbd", "", number);
    key.setAttribute("aria-hidden", "true");
    created.setAttribute("aria-keyshortcuts", String(number));
    created.append(key);
  }
  return created;
}
