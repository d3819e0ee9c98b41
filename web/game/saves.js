// Draws the two things that open under the game panel's toolbar: the list of saves, and the box for a branch's name.
import { element } from "../shared/dom.js";
import { control, lineForm, section } from "./controls.js";
import { thumbnail } from "./film.js";

const SHOWN_ACTIONS = 3;

// Returns the saves that can be gone back to. `resume` is given a save's name.
export function drawSaves(saves, currentSave, resume) {
  if (saves.length === 0) return section("Saves", "game-saves", element("p", "", "Nothing has been saved yet."));
  const buttons = saves.map((save) => drawSave(save, save.save === currentSave, resume));
  return section("Saves", "game-saves", element("div", "", ...buttons));
}

function drawSave({ save, name, is_newest, actions, last_frame }, isCurrent, resume) {
  const title = element("b", "", actions.length > 0 ? `${name}, turn ${actions.length}` : `${name}, not begun`);
  const lastActions = actions.slice(-SHOWN_ACTIONS);
  if (actions.length > SHOWN_ACTIONS) lastActions.unshift("\u2026");
  const wording = element("span", "", title, element("small", "", lastActions.join(" \u203a ")));

  const created = control(wording, () => resume(save), "game-save");
  created.prepend(thumbnail(save, last_frame));
  created.setAttribute("aria-current", String(isCurrent));
  if (isCurrent || !is_newest) created.append(element("span", "game-tag", isCurrent ? "Playing" : "Earlier"));
  return created;
}

// Returns the box that asks for a branch's name, and gives it to `branch`.
export function drawBranchForm(gameName, branch) {
  const form = lineForm({ label: "The branch's name", submitLabel: "Make branch", onSubmit: branch });
  form.input.value = `${gameName}_branch`;
  const hint = element("p", "", `You go on under the new name, and ${gameName} stays as it is.`);
  return section("Branch", "game-branch", form.element, hint);
}
