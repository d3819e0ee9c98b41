// Looks after the line of progress that the editor adds to a running node, and would leave there for good.
import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import { findNodeByExecutionId, findWidget, nodesIn } from "../shared/graph.js";
import { growNode } from "./layout.js";

const PROGRESS_WIDGET = "$$node-text-preview";
// After each of these, the node that was reporting has finished.
const ENDINGS = [
  "executing",
  "executed",
  "execution_success",
  "execution_error",
  "execution_interrupted",
  "reconnected",
];

const reporting = new WeakSet();

// Makes room for the line when it appears on a WorldState node, and removes it when the node is done.
export function tidyProgressText() {
  api.addEventListener("progress_text", ({ detail }) => {
    const node = findNodeByExecutionId(detail.nodeId);
    if (!isOurs(node) || reporting.has(node)) return;
    reporting.add(node);
    // The editor's own listener, which adds the widget, may come after this one.
    queueMicrotask(() => growNode(node));
  });
  for (const type of ENDINGS) api.addEventListener(type, removeProgressText);
}

function removeProgressText() {
  for (const node of nodesIn(app.rootGraph).filter(isOurs)) {
    reporting.delete(node);
    const widget = findWidget(node, PROGRESS_WIDGET);
    if (widget) node.removeWidget(widget);
  }
}

function isOurs(node) {
  return node?.type?.startsWith("WorldState") ?? false;
}
