// The form that corrects one person or prop in one shot. The server tries each correction before it is written.
import { correctionFields, labelled, menu } from "../../shared/correction_fields.js";
import { element } from "../../shared/dom.js";
import { openForm } from "./forms.js";

const MOMENTS = { first: "As the shot begins", end: "As the shot ends" };
const HINT = "From the next run, this shot and those after it are planned from what you say here.";

// `thing` has the entity's id, and the moment to show first.
export async function openFacts(story, shot, thing, makeEdit) {
  const { moments, placements } = await story.ask("facts", { shot });
  const entityAt = (moment) => moments[moment].find((entity) => entity.id === thing.id);
  const choices = Object.entries(MOMENTS).filter(([moment]) => moment in moments && entityAt(moment));
  if (choices.length === 0) throw new Error(`Shot ${shot} no longer has that. Run the workflow again.`);

  const moment = menu(thing.moment, choices);
  const rows = element("div", "sb-fields");
  let fields = null;
  moment.onchange = () => {
    fields = correctionFields(entityAt(moment.value), { entities: moments[moment.value], placements });
    rows.replaceChildren(...Object.entries(fields.rows).map(([label, control]) => labelled(label, control)));
  };
  moment.onchange();

  const save = () => makeEdit({ kind: "correct", shot, moment: moment.value, corrections: fields.readLines() });
  const content = [labelled("When", moment), rows, element("p", "sb-hint", HINT)];
  return openForm(`Correct ${entityAt(moment.value).fields.name} in shot ${shot}`, content, "Correct", save);
}
