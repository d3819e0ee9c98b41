// Shows a WorldState node's result on the node itself, and makes the buttons in it work.
// A result is plain text and a list of views; nodes/shared/views.py writes them, and views/ draws them.
import { app } from "../../scripts/app.js";
import { addStylesheet, element } from "./shared/dom.js";
import { findWidget } from "./shared/graph.js";
import { drawView } from "./shared/view_kinds.js";

const RESULT_WIDGET = "worldstate_result";
const CORE_PROGRESS_WIDGET = "$$node-text-preview";
const TEXT_HEIGHT = 130;
const VIEW_HEIGHT = 280;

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
  const drawings = resultViews.map((view) => drawView(view, node));
  const foldedText = element("details", "", element("summary", "", "As text"), text);
  widget.element.replaceChildren(...drawings, foldedText);
}

app.registerExtension({
  name: "WorldState.results",
  setup() {
    addStylesheet(new URL("views/views.css", import.meta.url));
  },
  beforeRegisterNodeDef(nodeType, definition) {
    if (!definition.name.startsWith("WorldState")) return;
    const originalOnExecuted = nodeType.prototype.onExecuted;
    nodeType.prototype.onExecuted = function (output, ...rest) {
      originalOnExecuted?.call(this, output, ...rest);
      if (output?.text) showResult(this, output);
    };
  },
});
