// Shows a WorldState node's result on the node itself.
import { app } from "../../scripts/app.js";
import { element, views } from "./views.js";

const WIDGET = "worldstate_result";
const HEIGHT = { plain: 130, rich: 280 };

function linkedNode(node, kind) {
  const graph = node.graph;
  const sources = (node.inputs ?? []).map((_, slot) => node.getInputNode(slot));
  const targets = (node.outputs ?? []).flatMap((_, slot) => node.getOutputNodes(slot) ?? []);
  const everywhere = graph.findNodesByType(kind);
  return [...targets, ...sources].find((other) => other?.type === kind) ?? (everywhere.length === 1 ? everywhere[0] : null);
}

function widgetOf(node, name) {
  const linked = node?.inputs?.some((input) => input.name === name && input.link != null);
  return linked ? null : node?.widgets?.find((widget) => widget.name === name);
}

// What a view's buttons can do. One that would have no effect is left out, so its button is disabled.
function abilities(node) {
  const action = widgetOf(linkedNode(node, "WorldStateRuleExecute"), "action");
  return {
    play:
      action &&
      ((name) => {
        action.value = name;
        const undo = widgetOf(linkedNode(node, "WorldStateLoadGame"), "undo");
        if (undo) undo.value = 0;
        app.queuePrompt(0);
      }),
    embed(bundle) {
      const added = window.LiteGraph.createNode("WorldStateEmbeddedState");
      added.pos = [node.pos[0] + node.size[0] + 40, node.pos[1]];
      node.graph.add(added);
      widgetOf(added, "bundle").value = bundle;
    },
  };
}

function show(node, output) {
  // Core leaves the last progress line in place; the result replaces it.
  const progress = node.widgets?.find((candidate) => candidate.name === "$$node-text-preview");
  if (progress) node.removeWidget(progress);

  const shown = output.worldstate ?? [];
  let widget = node.widgets?.find((candidate) => candidate.name === WIDGET);
  if (!widget) {
    const height = shown.length ? HEIGHT.rich : HEIGHT.plain;
    const options = { serialize: false, getMinHeight: () => height };
    widget = node.addDOMWidget(WIDGET, "worldstate", element("div", "worldstate"), options);
    widget.serialize = false;
    node.setSize([node.size[0], Math.max(node.size[1], node.computeSize()[1])]);
  }
  const text = element("pre", "", (output.text ?? []).join("\n"));
  const rest = shown.length ? element("details", "", element("summary", "", "As text"), text) : text;
  widget.element.replaceChildren(...shown.map((view) => views[view.kind](view, abilities(node))), rest);
}

app.registerExtension({
  name: "WorldState.results",
  setup() {
    const href = new URL("views.css", import.meta.url);
    document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href }));
  },
  beforeRegisterNodeDef(nodeType, definition) {
    if (!definition.name.startsWith("WorldState")) return;
    const onExecuted = nodeType.prototype.onExecuted;
    nodeType.prototype.onExecuted = function (output) {
      onExecuted?.apply(this, arguments);
      if (output?.text) show(this, output);
    };
  },
});
