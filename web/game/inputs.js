// Makes the changes to nodes that the server asks for. A change is {node, name, value}, with an execution id.
import { app } from "../../../scripts/app.js";
import { clearResult, resultsOf } from "../results/store.js";
import { showResult } from "../results/widget.js";
import { asOneChange, findEditableWidget, findNodeByExecutionId, setInputs } from "../shared/graph.js";

// Returns the node and the input in which a value is typed. The server cannot see the editor's own Primitive node.
function typedAt({ node: id, name }) {
  const node = findNodeByExecutionId(id);
  const slot = node?.findInputSlot(name) ?? -1;
  const source = slot >= 0 ? node.getInputNode(slot) : null;
  return source?.type === "PrimitiveNode" ? [source, "value"] : [node, name];
}

// Returns the widget that a change would set, or null if another node supplies the value.
export function widgetOf(change) {
  return findEditableWidget(...typedAt(change));
}

// Changes the open workflow, in one step that can be undone.
export function changeWorkflow(changes) {
  if (changes.length === 0) return;
  asOneChange(() => {
    for (const change of changes) {
      const [node, name] = typedAt(change);
      setInputs(node, { [name]: change.value });
    }
  });
}

// Changes a workflow in the API's format, for one run.
export function changeRun(nodes, changes) {
  for (const { node, name, value } of changes) nodes[node].inputs[name] = value;
}

// Takes these nodes' results away. An undo or a restart makes them untrue without changing any input.
export async function clearResults(nodeIds) {
  const results = await resultsOf(app.rootGraph.id);
  for (const nodeId of nodeIds.filter((id) => results.has(id))) {
    const result = results.get(nodeId);
    // The later time keeps the server's history from bringing the result back after a reload.
    await clearResult(result, result.time + 1);
    showResult(findNodeByExecutionId(nodeId), null);
  }
}
