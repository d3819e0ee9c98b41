// The fields in which one entity is corrected, and the lines of corrections that they come to.
// state/corrections.py reads those lines, and its `correctable_facts` writes the entities.
import { element } from "./dom.js";

const MAX_TEXT_LENGTH = 500;
const MAX_COUNT = 1_000_000;

// `state` has the `entities` that this one is among, and the words for the `placements`.
// Returns `rows`, which has each control under its label, and `readLines`, which returns a line for each change.
export function correctionFields(entity, state) {
  const facts = entity.fields;
  const controls = {
    name: textBox(facts.name, { required: true }),
    appearance: textBox(facts.appearance, { placeholder: "such as: red, ceramic" }),
    condition: textBox(facts.condition, { placeholder: "such as: cracked" }),
    location: textBox(facts.location),
    count: textBox(facts.count, { type: "number", min: 1, max: MAX_COUNT, required: true }),
    // No correction makes a thing gone, or neither open nor closed.
    closure: menu(facts.closure, [...(facts.closure ? [] : [["", "neither"]]), ["open"], ["closed"]]),
    visibility: menu(entity.visibility, [...(entity.visibility === "gone" ? [["gone"]] : []), ["visible"], ["hidden"]]),
  };
  const hosts = state.entities.filter((other) => other !== entity && other.visibility !== "gone");
  const hasNamesake = (host) => hosts.some((other) => other !== host && other.fields.name === host.fields.name);
  const hostChoices = hosts.map((host) => [host.id, host.fields.name + (hasNamesake(host) ? ` (${host.id})` : "")]);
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
    return value === initial[name].trim() ? null : `${entity.id}.${name} = ${value}`.trim();
  };
  const readLines = () => {
    // Whether a thing can be seen depends on where it is, so that is said last.
    const { visibility: _, ...earlier } = controls;
    const lines = Object.keys(earlier).map(assignment);
    return [...lines, move(entity, relation.value, host.value), assignment("visibility")].filter(Boolean);
  };

  const rows = {
    Name: controls.name,
    Place: relation,
    Host: host,
    Visibility: controls.visibility,
    "Open or closed": controls.closure,
    Appearance: controls.appearance,
    Condition: controls.condition,
    Count: controls.count,
    Location: controls.location,
  };
  return { rows, readLines };
}

// Returns the line that gives an entity this place, or null if it is there already.
function move(entity, relation, hostId) {
  if (!relation) return entity.relation ? `not ${entity.id} ${entity.relation} ${entity.host}` : null;
  if (relation === entity.relation && hostId === entity.host) return null;
  return `${entity.id} ${relation} ${hostId}`;
}

export function labelled(name, control) {
  control.ariaLabel = name;
  return element("label", "", element("span", "", name), control);
}

export function textBox(value, attributes = {}) {
  return Object.assign(element("input"), { value, maxLength: MAX_TEXT_LENGTH, dir: "auto" }, attributes);
}

// Each choice is [value] or [value, label]. Unless `value` is among them, the first is chosen.
export function menu(value, choices) {
  const options = choices.map(([choice, label]) => new Option(label ?? choice, choice, false, choice === value));
  return element("select", "", ...options);
}
