// The forms that turn a click in a state into lines of corrections, which state/corrections.py reads.
import { openPanel } from "../shared/dialog.js";
import { button, element } from "../shared/dom.js";
import { addCorrections } from "./correction_node.js";

const MAX_TEXT_LENGTH = 500;
// The limits of an entity that is being added.
const MAX_NEW_NAME_LENGTH = 60;
const MAX_NEW_APPEARANCE_LENGTH = 200;
const MAX_COUNT = 1_000_000;

// Opens the form that corrects one entity of the state which a node shows.
export function openCorrection(node, entity, state) {
  const facts = entity.fields;
  const controls = {
    name: textBox(facts.name, { required: true }),
    appearance: textBox(facts.appearance),
    condition: textBox(facts.condition),
    location: textBox(facts.location),
    count: Object.assign(element("input"), { type: "number", min: 1, max: MAX_COUNT, required: true }),
    // No correction makes a thing cease to be open or closed.
    closure: menu(facts.closure, [...(facts.closure ? [] : [["", "neither"]]), ["open"], ["closed"]]),
    visibility: menu(entity.visibility, [["visible"], ["hidden"]]),
  };
  controls.count.value = facts.count;
  const hosts = state.entities.filter((other) => other !== entity && other.visibility !== "gone");
  const hostChoices = hosts.map((host) => [host.id, host.name === host.id ? host.id : `${host.name} (${host.id})`]);
  // Of a large state only some entities are drawn, and this one's host may not be among them.
  if (entity.host && !hosts.some((host) => host.id === entity.host)) hostChoices.push([entity.host]);
  const relation = menu(entity.relation, [["", "on its own"], ...Object.entries(state.placements)]);
  const host = menu(entity.host, hostChoices);
  relation.disabled = hostChoices.length === 0;
  relation.onchange = () => {
    host.disabled = !relation.value;
  };
  relation.onchange();

  const initial = Object.fromEntries(Object.entries(controls).map(([name, control]) => [name, control.value]));
  const assignment = (name) => {
    const value = controls[name].value.trim();
    return value === initial[name].trim() ? null : `${entity.id}.${name} = ${value}`;
  };
  const readLines = () => {
    // Whether a thing can be seen depends on where it is, so that is said last.
    const { visibility: _, ...earlier } = controls;
    return [
      ...Object.keys(earlier).map(assignment),
      move(entity, relation.value, host.value),
      assignment("visibility"),
    ];
  };

  const rows = {
    Name: controls.name,
    Appearance: controls.appearance,
    Condition: controls.condition,
    Count: controls.count,
    "Open or closed": controls.closure,
    Place: relation,
    Host: host,
    Location: controls.location,
    Visibility: controls.visibility,
  };
  const isGone = entity.visibility === "gone";
  const removal = [`remove ${entity.id}`];
  openForm(node, `Correct ${facts.name}`, isGone ? {} : rows, isGone ? () => [] : readLines, removal);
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

// Returns the line that gives an entity this place, or null if it is there already.
function move(entity, relation, hostId) {
  if (!relation) return entity.relation ? `not ${entity.id} ${entity.relation} ${entity.host}` : null;
  if (relation === entity.relation && hostId === entity.host) return null;
  return `${entity.id} ${relation} ${hostId}`;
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
  const labels = Object.entries(rows).map(([name, control]) => {
    control.ariaLabel = name;
    return element("label", "", element("span", "", name), control);
  });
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

  const changedLines = () => readLines().filter(Boolean);
  form.oninput = () => {
    preview.textContent = changedLines().join("\n") || "Nothing has been changed.";
    saveButton.disabled = changedLines().length === 0;
  };
  form.oninput();
  form.onsubmit = (event) => {
    event.preventDefault();
    write(changedLines());
  };

  const panel = openPanel({ title, content: form });
  panel.element.classList.add("worldstate-correction");
  form.querySelector("input")?.focus();
}

function textBox(value, attributes = {}) {
  return Object.assign(element("input"), { value, maxLength: MAX_TEXT_LENGTH }, attributes);
}

// Each choice is [value] or [value, label]. With no `value`, the first is chosen.
function menu(value, choices) {
  const select = element("select", "", ...choices.map(([choice, label]) => new Option(label ?? choice, choice)));
  if (value) select.value = value;
  return select;
}
