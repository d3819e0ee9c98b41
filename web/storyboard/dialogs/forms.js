// The small dialogs over the storyboard. Each returns a promise that is settled when it closes.
import { labelled } from "../../shared/correction_fields.js";
import { openPanel } from "../../shared/dialog.js";
import { button, element } from "../../shared/dom.js";
import { words } from "../controls.js";

const TEXT_HINT =
  'Start with CUT: for a new view. Speech is written as NAME: "Words." Enter saves, and Shift+Enter starts a line.';

// Opens a dialog whose content `draw(finish)` returns. Resolves to what `finish` is given, or to false on Escape.
export function openDialog(title, className, draw) {
  return new Promise((resolve) => {
    let result = false;
    const content = draw((value) => {
      result = value;
      panel.close();
    });
    const panel = openPanel({ title, content, onClose: () => resolve(result) });
    panel.element.classList.add("sb-dialog", className);
    content.querySelector("textarea, input, select, button:enabled")?.focus();
  });
}

// Opens a form, which closes once `save` resolves to true. A refusal is shown in it, and what was typed stays.
export function openForm(title, fields, submitLabel, save) {
  return openDialog(title, "sb-form", (finish) => {
    const problem = words("p", "sb-message sb-error");
    problem.role = "alert";
    const submit = element("button", "sb-primary", submitLabel);
    const form = element("form", "", ...fields, problem, element("footer", "", submit));
    let isSaving = false;
    form.onsubmit = async (event) => {
      event.preventDefault();
      if (isSaving) return;
      isSaving = true;
      try {
        if (await save()) finish(true);
      } catch (error) {
        problem.textContent = error.message;
      }
      isSaving = false;
    };
    return form;
  });
}

export function openTextForm(title, text, submitLabel, save) {
  const box = Object.assign(words("textarea"), { value: text, rows: 6, required: true, ariaLabel: "What happens" });
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    box.form.requestSubmit();
  };
  return openForm(title, [box, element("p", "sb-hint", TEXT_HINT)], submitLabel, () => save(box.value));
}

export function openLengthForm(card, save) {
  const input = Object.assign(element("input"), { type: "number", min: 0, step: "any", value: card.seconds ?? "" });
  input.onfocus = () => input.select();
  const hint = element("p", "sb-hint", "Leave it empty for the length that the script or the node gives.");
  return openForm(`Length of shot ${card.number}`, [labelled("Seconds", input), hint], "Save", () => save(input.value));
}

// Resolves to whether the user agrees to have the script converted.
export function askToConvert(reason) {
  const fields = [element("p", "", reason), element("p", "sb-hint", "Undo brings back the script as it is now.")];
  return openForm("Convert the script?", fields, "Convert and edit", () => true);
}

// `choices` has a function under each label, or false for one that cannot be chosen. Resolves to the chosen function.
export function openMenu(title, choices) {
  return openDialog(title, "sb-menu", (finish) => {
    const buttons = Object.entries(choices).map(([label, choice]) =>
      button(label, choice ? () => finish(choice) : null),
    );
    const menu = element("div", "", ...buttons);
    const enabled = buttons.filter((choice) => !choice.disabled);
    menu.onkeydown = (event) => {
      const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (step) enabled.at((enabled.indexOf(event.target) + step) % enabled.length).focus();
    };
    return menu;
  });
}
