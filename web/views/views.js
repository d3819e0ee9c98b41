// Draws the views that nodes/shared/views.py writes, as DOM elements.
import { button, element } from "../shared/dom.js";
import { asOneChange, setInputs } from "../shared/graph.js";
import { registerView } from "../shared/view_kinds.js";

const NEW_NODE_GAP = 40;
const STATUS_SYMBOLS = { pass: "\u2713", fail: "\u2717", unscored: "?" };

// Returns an image, or null unless the URL holds the JPEG itself, so that a view can never fetch anything.
function thumbnail(url) {
  if (!url?.startsWith("data:image/jpeg;")) return null;
  const image = element("img", "");
  image.src = url;
  return image;
}

function drawCard(entity, state) {
  const name = element("b", "", entity.name);
  const badge = entity.visibility === "visible" ? null : element("span", "mark", entity.visibility);
  const facts = element("small", "", entity.facts);
  const caption = element("div", "", name, badge, facts);

  const classes = ["card", entity.visibility];
  if (entity.changed) classes.push("changed");
  return element("div", classes.join(" "), thumbnail(state.thumbnails[entity.frame]), caption);
}

// Draws an entity's card. Each thing that it hosts hangs below it, by an edge that names the relation.
function drawTree(entity, state) {
  const hosted = state.entities.filter((other) => other.host === entity.id);
  const edges = hosted.map((other) => {
    const relation = element("i", "", other.relation);
    return element("div", "edge", relation, drawTree(other, state));
  });
  return element("div", "", drawCard(entity, state), ...edges);
}

function drawState(state) {
  const ids = new Set(state.entities.map((entity) => entity.id));
  const roots = state.entities.filter((entity) => !ids.has(entity.host));
  const trees = roots.map((entity) => drawTree(entity, state));
  const lines = state.lines.map((line) => element("small", "", line));
  if (trees.length === 0 && lines.length === 0) return element("div", "graph", "Nothing is known yet.");
  return element("div", "graph", ...trees, ...lines);
}

function drawTransition({ before, after }) {
  const drawSide = (heading, state) => element("div", "", element("h4", "", heading), drawState(state));
  return element("div", "sides", drawSide("Before", before), drawSide("After", after));
}

function drawAnswer({ status, question, probability, reason }) {
  const symbol = element("b", "", STATUS_SYMBOLS[status]);
  const wording = element("span", "", question, element("small", "", reason));
  const figure = element("span", "", probability?.toFixed(2));
  return element("div", `answer ${status}`, symbol, wording, figure);
}

function drawVerdict({ title, answers }) {
  return element("div", "verdict", element("h4", "", title), ...answers.map(drawAnswer));
}

// Adds an Embedded State node that holds the bundle, to the right of `node`.
function embedState(node, bundle) {
  const embedded = window.LiteGraph.createNode("WorldStateEmbeddedState");
  embedded.pos = [node.pos[0] + node.size[0] + NEW_NODE_GAP, node.pos[1]];
  asOneChange(() => {
    node.graph.add(embedded);
    setInputs(embedded, { bundle });
  });
}

function drawBundle({ bundle }, node) {
  const addButton = button("Add to this workflow", () => embedState(node, bundle));
  return element("div", "actions", addButton);
}

registerView("state", drawState);
registerView("transition", drawTransition);
registerView("verdict", drawVerdict);
registerView("bundle", drawBundle);
