// The widget that holds a node's result. It is not saved with the workflow, and is not sent to the server.
import { element } from "../shared/dom.js";
import { findWidget } from "../shared/graph.js";
import { drawView } from "../shared/view_kinds.js";
import { reportLink } from "../views/report.js";
import { growNode } from "./layout.js";

const RESULT_WIDGET = "worldstate_result";
const VIEW_HEIGHT = 280;
const TEXT_HEIGHT = 130;
// The editor leaves this much free round a widget's element.
const MARGINS = 20;

const shownOutputs = new WeakMap();

// Shows a node's output, or takes away what it shows if that is null. A `warning` dims it, and stands above it.
export function showResult(node, output, warning) {
  let widget = findWidget(node, RESULT_WIDGET);
  if (!output) {
    if (widget) node.removeWidget(widget);
    return;
  }
  if (!widget || shownOutputs.get(widget) !== output) {
    growNode(node, () => {
      widget ??= addResultWidget(node);
      widget.element.style.minHeight = `${heightFor(output) - MARGINS}px`;
      shownOutputs.set(widget, output);
    });
    widget.element.querySelector(".result").replaceChildren(...drawOutput(output, node));
  }
  widget.element.querySelector(".warning").textContent = warning;
  widget.element.classList.toggle("out-of-date", warning !== "");
}

function addResultWidget(node) {
  const box = element("div", "worldstate", element("p", "warning"), element("div", "result"));
  // With these, Nodes 2.0 lets the wheel scroll the box once it has been clicked, and does not zoom.
  box.dataset.captureWheel = "true";
  box.tabIndex = 0;
  const getMinHeight = () => Number.parseInt(box.style.minHeight, 10) + MARGINS || TEXT_HEIGHT;
  // A refusal leaves a large node's free space to the text that has to be mended.
  const getMaxHeight = () => (box.querySelector(".refusal") ? getMinHeight() : undefined);
  const widget = node.addDOMWidget(RESULT_WIDGET, "worldstate", box, { serialize: false, getMinHeight, getMaxHeight });
  widget.serialize = false;
  return widget;
}

function heightFor(output) {
  const hasLargeView = output.worldstate?.some((view) => !["refusal", "bundle"].includes(view.kind));
  return hasLargeView ? VIEW_HEIGHT : TEXT_HEIGHT;
}

function drawOutput(output, node) {
  const links = (output.worldstate_report ?? []).map(reportLink);
  const drawings = (output.worldstate ?? []).map((view) => drawView(view, node));
  if (output.text.length === 0) return [...links, ...drawings];

  const text = element("pre", "", output.text.join("\n"));
  if (drawings.length === 0) return [...links, text];
  return [...links, ...drawings, element("details", "", element("summary", "", "As text"), text)];
}
