// The forms that turn a click in a state into lines of corrections, which state/corrections.py reads.
import { correctionFields, labelled, textBox } from "../shared/correction_fields.js";
import { openPanel } from "../shared/dialog.js";
import { button, element } from "../shared/dom.js";
import { addCorrections } from "./correction_node.js";

// The limits of an entity that is being added.
const MAX_NEW_NAME_LENGTH = 60;
const MAX_NEW_APPEARANCE_LENGTH = 200;

// Opens the form that corrects one entity of the state which a node shows.
export function openCorrection(node, entity, state) {
  const { rows, readLines } = correctionFields(entity, state);
  const isGone = entity.visibility === "gone";
  const removal = [`remove ${entity.id}`];
  openForm(node, `Correct ${entity.fields.name}`, isGone ? {} : rows, isGone ? () => [] : readLines, removal);
}

// Opens the form that adds an entity to the state which a node shows.
export function openAddition(node) {
  const name = textBox("", { required: true, maxLength: MAX_NEW_NAME_LENGTH, pattern: "[^:]*[^:.!?\\s]\\s*" });
  name.title = "A name has no colon, and does not end as a sentence does.";
  const appearance = textBox("", { maxLength: MAX_NEW_APPEARANCE_LENGTH });
  const readLines = () => {
    const parts = [name.value.trim(), appearance.value.trim()];
    return parts[0] ? [`add ${parts.filter(Boolean).join(": ")}`] : [];
  };
  openForm(node, "Add a thing", { Name: name, Appearance: appearance }, readLines);
}

function openForm(node, title, rows, readLines, removal = null) {
  const preview = element("pre", "lines");
  const problem = element("p", "problem");
  problem.role = "alert";
  const write = (lines) => {
    try {
      addCorrections(node, lines);
      panel.close();
    } catch (error) {
      problem.textContent = error.message;
    }
  };
  const saveButton = element("button", "", "Save");
  const removeButton = removal && button("Remove it from the state", () => write(removal));
  const labels = Object.entries(rows).map(([name, control]) => labelled(name, control));
  const hint = element("p", "hint", "Saving adds these lines to a Correct State node. They apply from the next run.");
  const form = element(
    "form",
    "",
    ...labels,
    hint,
    preview,
    problem,
    element("div", "actions", saveButton, removeButton),
  );

  form.oninput = () => {
    preview.textContent = readLines().join("\n") || "Nothing has been changed.";
    saveButton.disabled = readLines().length === 0;
  };
  form.oninput();
  form.onsubmit = (event) => {
    event.preventDefault();
    write(readLines());
  };

  const panel = openPanel({ title, content: form });
  panel.element.classList.add("worldstate-correction");
  form.querySelector("input")?.focus();
}
