// Draws a state as a tree of cards, and a transition as two of them. A click on a card corrects its entity.
import { button, element } from "../shared/dom.js";
import { registerView } from "../shared/view_kinds.js";
import { openAddition, openCorrection } from "./correction_form.js";
import { canCorrect } from "./correction_node.js";
import { embeddedImage } from "./picture.js";

// In these functions, `node` is the node from which the state can be corrected, or null if it cannot be.
function drawCard(entity, state, node) {
  const name = element("b", "", entity.name);
  const badge = entity.visibility === "visible" ? null : element("span", "mark", entity.visibility);
  const facts = element("small", "", entity.facts);
  const parts = [embeddedImage(state.thumbnails[entity.frame]), element("span", "", name, badge, facts)];

  const card = element(node ? "button" : "div", "card", ...parts);
  // ComfyUI's own class "hidden" would take the card off the page, were it not for views.css.
  card.classList.add(entity.visibility);
  card.classList.toggle("changed", entity.changed);
  if (node) {
    card.title = "Correct this";
    card.onclick = () => openCorrection(node, entity, state);
  }
  return card;
}

// Draws an entity's card. Each thing that it hosts hangs below it, by an edge that names the relation.
function drawTree(entity, state, node) {
  const hosted = state.entities.filter((other) => other.host === entity.id);
  const edges = hosted.map((other) => {
    const relation = element("i", "", state.placements[other.relation]);
    return element("div", "edge", relation, drawTree(other, state, node));
  });
  return element("div", "", drawCard(entity, state, node), ...edges);
}

function drawState(state, node) {
  const ids = new Set(state.entities.map((entity) => entity.id));
  const roots = state.entities.filter((entity) => !ids.has(entity.host));
  const parts = roots.map((entity) => drawTree(entity, state, node));
  parts.push(...state.lines.map((line) => element("small", "", line)));
  if (parts.length === 0) parts.push("Nothing is known yet.");
  if (node) {
    const addButton = button("Add a thing", () => openAddition(node));
    parts.push(element("div", "actions", addButton));
  }
  return element("div", "graph", ...parts);
}

registerView("state", (state, node) => drawState(state, canCorrect(node) ? node : null));

// The state after a transition is a prediction, which follows from the one before it.
registerView("transition", ({ before, after }, node) => {
  const drawSide = (heading, drawing) => element("div", "", element("h4", "", heading), drawing);
  const beforeSide = drawSide("Before", drawState(before, canCorrect(node) ? node : null));
  return element("div", "sides", beforeSide, drawSide("After", drawState(after, null)));
});
