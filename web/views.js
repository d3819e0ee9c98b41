// Draws the views that nodes/shared/views.py writes, as DOM elements.
// Names and prompts may come from anyone, so every string goes in as text, never as markup.

const STATUS_SYMBOLS = { pass: "\u2713", fail: "\u2717", unscored: "?" };

// Returns a new element. Children are elements or strings; null and "" are left out.
export function element(tag, className, ...children) {
  const created = document.createElement(tag);
  created.className = className;
  created.append(...children.filter((child) => child != null && child !== ""));
  return created;
}

// Returns a button, which is disabled if there is nothing for it to do.
function button(label, onClick) {
  const created = element("button", "", label);
  created.onclick = onClick;
  created.disabled = !onClick;
  return created;
}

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

function drawLedger({ title, values, actions }, { play }) {
  const entries = values.map(([name, value]) => {
    return element("div", "entry", element("span", "", name), element("b", "", value));
  });
  const buttons = actions.map((action) => {
    const onClick = play ? () => play(action) : null;
    return button(action, onClick);
  });
  return element("div", "ledger", element("h4", "", title), ...entries, element("div", "actions", ...buttons));
}

function drawBundle({ bundle }, { embed }) {
  const addButton = button("Add to this workflow", () => embed(bundle));
  return element("div", "actions", addButton);
}

// The function that draws each kind of view. It is given the view, and the handlers for its buttons.
export const views = {
  state: drawState,
  transition: drawTransition,
  verdict: drawVerdict,
  ledger: drawLedger,
  bundle: drawBundle,
};
