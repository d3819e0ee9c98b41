// The form that corrects one person or prop in one shot. The server writes the correction and tries it.
import { element } from "../../shared/dom.js";
import { labelled, openForm } from "./forms.js";

const MOMENTS = { first: "As the shot begins", end: "As the shot ends" };
const HINT = "From the next run, this shot and those after it are planned from what you say here.";

// `thing` has the entity's id, and the moment to show first.
export async function openFacts(story, shot, thing, makeEdit) {
  const { moments, placements } = await story.ask("facts", { shot });
  const known = Object.keys(moments).filter((moment) => moments[moment].some((entity) => entity.id === thing.id));
  if (known.length === 0) throw new Error(`Shot ${shot} no longer has that. Run the workflow again.`);

  const choices = known.map((moment) => [moment, MOMENTS[moment]]);
  const moment = menu(thing.moment, choices);
  const rows = element("div", "sb-fields");
  let fields;
  moment.onchange = () => {
    fields = drawFields(moments[moment.value], thing.id, placements);
    rows.replaceChildren(...fields.rows);
  };
  moment.onchange();

  const save = () =>
    makeEdit({ kind: "correct", shot, moment: moment.value, entity: thing.id, facts: fields.changes() });
  const content = [labelled("When", moment), rows, element("p", "sb-hint", HINT)];
  return openForm(`Correct ${fields.name} in shot ${shot}`, content, "Correct", save);
}

function drawFields(entities, id, placements) {
  const entity = entities.find((other) => other.id === id);
  const others = entities.filter((other) => other !== entity && other.visibility !== "gone");
  const isNamesake = (host) => others.some((other) => other !== host && other.name === host.name);
  const hosts = others.map((host) => [host.id, isNamesake(host) ? `${host.name} (${host.id})` : host.name]);
  const placement = menu(entity.placement, [["", "on its own"], ...Object.entries(placements)]);
  const host = menu(entity.host, hosts);
  host.ariaLabel = "Of what";
  placement.disabled = hosts.length === 0;
  placement.onchange = () => {
    host.hidden = !placement.value;
  };
  placement.onchange();

  const controls = {
    // No correction makes a thing gone, or neither open nor closed.
    visibility: menu(
      entity.visibility,
      withPresent(entity.visibility, "gone", { visible: "in view", hidden: "not seen" }),
    ),
    closure: menu(entity.closure, withPresent(entity.closure, "neither", { open: "open", closed: "closed" })),
    name: textBox(entity.name, { required: true }),
    appearance: textBox(entity.appearance, { placeholder: "such as: red, ceramic" }),
    condition: textBox(entity.condition, { placeholder: "such as: cracked" }),
    count: textBox(entity.count, { type: "number", min: 1, required: true }),
  };
  const read = () => {
    const values = Object.entries(controls).map(([name, input]) => [name, input.value]);
    return [["place", placement.value && `${placement.value} ${host.value}`], ...values];
  };
  const initial = Object.fromEntries(read());
  return {
    name: entity.name,
    changes: () => Object.fromEntries(read().filter(([name, value]) => value !== initial[name])),
    rows: [
      labelled("Where", placement, host),
      labelled("Seen", controls.visibility),
      labelled("Open or closed", controls.closure),
      labelled("Name", controls.name),
      labelled("Appearance", controls.appearance),
      labelled("Condition", controls.condition),
      labelled("Count", controls.count),
    ],
  };
}

// Returns the choices, after the present value under this label if it is not among them.
function withPresent(value, label, choices) {
  return value in choices ? Object.entries(choices) : [[value, label], ...Object.entries(choices)];
}

function textBox(value, attributes) {
  return Object.assign(element("input"), attributes, { value, dir: "auto" });
}

// Each choice is [value, label]. Unless `value` is among them, the first is chosen.
function menu(value, choices) {
  const options = choices.map(([choice, label]) => new Option(label, choice, false, choice === value));
  return element("select", "", ...options);
}
