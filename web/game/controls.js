// The game panel's buttons, text boxes and headed sections.
import { button, element } from "../shared/dom.js";

// Returns a button that acts once for a double click or a key that is held down.
export function control(label, onClick, className = "") {
  const created = button(label, (event) => {
    if (event.detail <= 1 && isEnabled(created)) onClick();
  });
  created.className = className;
  created.addEventListener("keydown", ignoreRepeatedEnter);
  return created;
}

// A button that is `disabled` would lose the keyboard's focus during every turn, so it is only marked as such.
export function setEnabled(target, enabled) {
  target.setAttribute("aria-disabled", String(!enabled));
}

function isEnabled(target) {
  return target.getAttribute("aria-disabled") !== "true";
}

function ignoreRepeatedEnter(event) {
  if (event.repeat && event.key === "Enter") event.preventDefault();
}

// Returns {element, input, submit}: a box for one line and its button, which give the text to `onSubmit`.
export function lineForm({ label, placeholder = "", submitLabel, onSubmit }) {
  const input = element("input", "");
  input.placeholder = placeholder;
  input.autocomplete = "off";
  input.setAttribute("aria-label", label);
  input.addEventListener("keydown", ignoreRepeatedEnter);

  const form = element("form", "game-form", input);
  const submit = control(submitLabel, () => form.requestSubmit(), "game-primary");
  form.append(submit);
  form.onsubmit = (event) => {
    event.preventDefault();
    if (isEnabled(submit)) onSubmit(input.value);
  };
  return { element: form, input, submit };
}

// Returns a part of the panel under a small heading.
export function section(heading, className, ...children) {
  const created = element("section", className, element("h3", "", heading), ...children);
  created.setAttribute("aria-label", heading);
  return created;
}
