// Turns the values that nodes report into elements. Every string goes in as text, never as markup.

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter((child) => child != null && child !== ""));
  return made;
}

function button(label, act) {
  return Object.assign(element("button", "", label), { onclick: act || null, disabled: !act });
}

function card(entity, state) {
  const source = state.thumbnails[entity.frame];
  const picture = source?.startsWith("data:image/jpeg;") ? Object.assign(element("img", ""), { src: source }) : null;
  const mark = entity.visibility === "visible" ? null : element("span", "mark", entity.visibility);
  const words = element("div", "", element("b", "", entity.name), mark, element("small", "", entity.facts));
  return element("div", `card ${entity.visibility}${entity.changed ? " changed" : ""}`, picture, words);
}

// Each thing hangs from its host by an edge that names the relation. Other relations are listed below.
function graph(state) {
  const ids = new Set(state.entities.map((entity) => entity.id));
  const branch = (entity) => {
    const held = state.entities.filter((other) => other.host === entity.id);
    const edges = held.map((other) => element("div", "edge", element("i", "", other.relation), branch(other)));
    return element("div", "", card(entity, state), ...edges);
  };
  const roots = state.entities.filter((entity) => !ids.has(entity.host)).map(branch);
  const lines = state.lines.map((line) => element("small", "", line));
  return element("div", "graph", ...(roots.length || lines.length ? [...roots, ...lines] : ["Nothing is known yet."]));
}

const TICKS = { pass: "\u2713", fail: "\u2717", unscored: "?" };

export const views = {
  state: graph,
  transition: ({ before, after }) =>
    element(
      "div",
      "sides",
      element("div", "", element("h4", "", "Before"), graph(before)),
      element("div", "", element("h4", "", "After"), graph(after)),
    ),
  verdict: ({ title, answers }) =>
    element(
      "div",
      "verdict",
      element("h4", "", title),
      ...answers.map(({ status, question, probability, reason }) =>
        element(
          "div",
          `answer ${status}`,
          element("b", "", TICKS[status]),
          element("span", "", question, element("small", "", reason)),
          element("span", "", probability == null ? "" : probability.toFixed(2)),
        ),
      ),
    ),
  ledger: ({ title, values, actions }, { play }) =>
    element(
      "div",
      "ledger",
      element("h4", "", title),
      ...values.map(([name, value]) => element("div", "entry", element("span", "", name), element("b", "", value))),
      element("div", "actions", ...actions.map((name) => button(name, play && (() => play(name))))),
    ),
  bundle: ({ bundle }, { embed }) => element("div", "actions", button("Add to this workflow", () => embed(bundle))),
};
