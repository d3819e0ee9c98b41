// Shows a WorldState node's result on the node itself, and makes the buttons in it work.
// A result is plain text and a list of views; nodes/shared/views.py writes them, and views.js draws them.
import { app } from "../../scripts/app.js";
import { element, views } from "./views.js";

const RESULT_WIDGET = "worldstate_result";
const CORE_PROGRESS_WIDGET = "$$node-text-preview";
const TEXT_HEIGHT = 130;
const VIEW_HEIGHT = 280;
const NEW_NODE_GAP = 40;

// Returns a node of this type that is wired to `node`, or else the only one in the graph, or else null.
function findRelatedNode(node, type) {
  const targets = (node.outputs ?? []).flatMap((_, slot) => node.getOutputNodes(slot) ?? []);
  const sources = (node.inputs ?? []).map((_, slot) => node.getInputNode(slot));
  const neighbour = [...targets, ...sources].find((other) => other?.type === type);
  if (neighbour) return neighbour;

  const allOfType = node.graph.findNodesByType(type);
  return allOfType.length === 1 ? allOfType[0] : null;
}

function findWidget(node, name) {
  return node.widgets?.find((widget) => widget.name === name);
}

// Returns a widget whose value can be set. There is none if the node is missing, or if a link supplies the value.
function findEditableWidget(node, name) {
  if (!node) return null;
  const isLinked = node.inputs?.some((input) => input.name === name && input.link != null);
  return isLinked ? null : findWidget(node, name);
}

// Returns the function that plays an action as the next turn, or null if the workflow has nowhere to enter one.
function makePlayHandler(node) {
  const ruleNode = findRelatedNode(node, "WorldStateRuleExecute");
  const actionWidget = findEditableWidget(ruleNode, "action");
  if (!actionWidget) return null;

  return (action) => {
    actionWidget.value = action;
    const loadNode = findRelatedNode(node, "WorldStateLoadGame");
    const undoWidget = findEditableWidget(loadNode, "undo");
    if (undoWidget) undoWidget.value = 0;
    app.queuePrompt(0);
  };
}

// Adds an Embedded State node that holds the bundle, to the right of `node`.
function embedState(node, bundle) {
  const embedded = window.LiteGraph.createNode("WorldStateEmbeddedState");
  embedded.pos = [node.pos[0] + node.size[0] + NEW_NODE_GAP, node.pos[1]];
  node.graph.add(embedded);
  findEditableWidget(embedded, "bundle").value = bundle;
}

function drawView(node, view) {
  const handlers = {
    play: makePlayHandler(node),
    embed: (bundle) => embedState(node, bundle),
  };
  const draw = views[view.kind];
  return draw(view, handlers);
}

// Adds the widget that holds results, which is not saved with the workflow, and grows the node to fit it.
function addResultWidget(node, height) {
  const options = { serialize: false, getMinHeight: () => height };
  const widget = node.addDOMWidget(RESULT_WIDGET, "worldstate", element("div", "worldstate"), options);
  widget.serialize = false;
  const neededHeight = node.computeSize()[1];
  node.setSize([node.size[0], Math.max(node.size[1], neededHeight)]);
  return widget;
}

function showResult(node, output) {
  // ComfyUI leaves the last progress line in place; the result replaces it.
  const progress = findWidget(node, CORE_PROGRESS_WIDGET);
  if (progress) node.removeWidget(progress);

  const resultViews = output.worldstate ?? [];
  const hasViews = resultViews.length > 0;
  let widget = findWidget(node, RESULT_WIDGET);
  if (!widget) widget = addResultWidget(node, hasViews ? VIEW_HEIGHT : TEXT_HEIGHT);

  const text = element("pre", "", output.text.join("\n"));
  if (!hasViews) {
    widget.element.replaceChildren(text);
    return;
  }
  const drawings = resultViews.map((view) => drawView(node, view));
  const foldedText = element("details", "", element("summary", "", "As text"), text);
  widget.element.replaceChildren(...drawings, foldedText);
}

app.registerExtension({
  name: "WorldState.results",
  setup() {
    const stylesheet = document.createElement("link");
    stylesheet.rel = "stylesheet";
    stylesheet.href = new URL("views.css", import.meta.url);
    document.head.append(stylesheet);
  },
  beforeRegisterNodeDef(nodeType, definition) {
    if (!definition.name.startsWith("WorldState")) return;
    const originalOnExecuted = nodeType.prototype.onExecuted;
    nodeType.prototype.onExecuted = function (output) {
      originalOnExecuted?.apply(this, arguments);
      if (output?.text) showResult(this, output);
    };
  },
});
