// Shows each WorldState node's latest result on the node itself.
// nodes/shared/views.py writes a result, results/ keeps it and puts it on its node, and views/ draws it.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { tidyProgressText } from "./results/progress.js";
import { followRuns } from "./results/runs.js";
import { signaturesOf } from "./results/signatures.js";
import { resultsOf } from "./results/store.js";
import { showResult } from "./results/widget.js";
import { addStylesheet } from "./shared/dom.js";
import { findNodeByExecutionId } from "./shared/graph.js";

// Brings the open workflow's nodes up to date with the results that are kept for it.
async function showResults() {
  const workflowId = app.rootGraph.id;
  const results = await resultsOf(workflowId);
  if (results.size === 0 || app.rootGraph.id !== workflowId) return;

  // The uses of a subgraph share its nodes, so there the latest result wins.
  const latestByNode = new Map();
  for (const result of [...results.values()].sort((a, b) => a.time - b.time)) {
    const node = findNodeByExecutionId(result.nodeId);
    if (node?.type === result.nodeType) latestByNode.set(node, result);
  }
  const signatureOf = signaturesOf(app.rootGraph.serialize());
  for (const [node, result] of latestByNode) {
    showResult(node, result.output, whyOutOfDate(result, signatureOf(result.nodeId)));
  }
}

// Returns the words that warn of a result which may no longer be true, or "" for one that is.
function whyOutOfDate(result, signature) {
  if (result.signature !== signature) return "Out of date: an input has changed. Run the workflow again.";
  if (result.isSuperseded) return "Out of date: this is from before the latest run.";
  return "";
}

app.registerExtension({
  name: "WorldState.results",
  setup() {
    addStylesheet(new URL("shared/shared.css", import.meta.url));
    addStylesheet(new URL("views/views.css", import.meta.url));
    api.addEventListener("graphChanged", showResults);
    followRuns(showResults);
    tidyProgressText();
  },
  afterConfigureGraph() {
    // The editor waits for whatever this returns, and opening a workflow need not wait for its results.
    showResults();
  },
  afterLoadGraph() {
    // Newer editors keep each tab's graph, and call only this on a return to it.
    showResults();
  },
  nodeCreated(node) {
    // The plot is one of this node's views. Nodes 2.0 would take the editor's own preview of it for a video.
    if (node.comfyClass !== "WorldStateMemoryScore") return;
    node.hideOutputImages = true;
    node.onDrawBackground = () => {};
  },
});
