// Finds nodes and widgets in the open workflow, and changes them as a user's own edit would.
// Undo, redo and a switch of tabs replace every node object, so keep a node's execution id rather than the node.
import { app } from "../../../scripts/app.js";

// Returns the node's own widget of this name, or undefined.
export function findWidget(node, name) {
  return node?.widgets?.find((widget) => widget.name === name);
}

// Returns the widget that holds an input's value, or null if the node is missing or another node supplies the value.
// For an input that a subgraph offers on its outside, that is the widget on the subgraph's node.
export function findEditableWidget(node, name) {
  if (!node) return null;
  // A subgraph's node answers `getInputLink` with a link from inside it, so the graph is asked.
  const linkId = node.inputs?.find((input) => input.name === name)?.link;
  const link = linkId == null ? null : node.graph?.getLink(linkId);
  if (!link) return findWidget(node, name) ?? null;
  if (!link.originIsIoNode) return null;

  const subgraphNode = pathToGraph(node.graph)?.at(-1);
  const outerInput = subgraphNode?.inputs[link.origin_slot];
  return outerInput ? findEditableWidget(subgraphNode, outerInput.name) : null;
}

// Calls `change`, and makes all that it does to the workflow one step of the undo history. Calls may be nested.
export function asOneChange(change) {
  app.canvas.emitBeforeChange();
  try {
    return change();
  } finally {
    app.canvas.emitAfterChange();
    app.canvas.setDirty(true, true);
  }
}

// Sets a node's inputs, given as {name: value}, in one step that can be undone and marks the workflow as modified.
// If one of them cannot be set, it throws an error for the user and sets none.
export function setInputs(node, values) {
  if (!node?.graph) throw new Error("That node is no longer in the open workflow.");
  const edits = Object.entries(values).map(([name, value]) => {
    const widget = findEditableWidget(node, name);
    if (!widget) throw new Error(`Another node supplies '${name}' of ${node.title}. Change it there, or unplug it.`);
    return { widget, value };
  });

  asOneChange(() => {
    for (const { widget, value } of edits) {
      widget.value = value;
      widget.callback?.(value, app.canvas, node);
    }
  });
}

// Returns the id that the server knows a node by, such as "7", or "3:7" inside a subgraph.
// It is null for a node that is not in the open workflow. Of a subgraph that is used twice, the first use counts.
export function executionId(node) {
  const path = node?.graph ? pathToGraph(node.graph) : null;
  return path ? [...path, node].map((step) => step.id).join(":") : null;
}

// Returns the node of the open workflow that has this execution id, or null.
export function findNodeByExecutionId(id) {
  let graph = app.rootGraph;
  let node = null;
  for (const step of String(id).split(":")) {
    node = graph?.getNodeById(step) ?? null;
    graph = node?.subgraph;
  }
  return node;
}

// Returns every node of a graph, with those in its subgraphs.
export function nodesIn(graph) {
  return graph.nodes.flatMap((node) => (node.subgraph ? [node, ...nodesIn(node.subgraph)] : [node]));
}

// Returns the element that Nodes 2.0 draws a node with. It is null in the classic style, or outside the graph on show.
export function nodeElement(node) {
  if (node.graph !== app.canvas.graph) return null;
  return document.querySelector(`.lg-node[data-node-id="${CSS.escape(node.id)}"]`);
}

// Returns the subgraph nodes that lead from the root graph to `target`, outermost first, or null if none do.
function pathToGraph(target, graph = app.rootGraph) {
  if (graph === target) return [];
  for (const node of graph.nodes) {
    const rest = node.subgraph ? pathToGraph(target, node.subgraph) : null;
    if (rest) return [node, ...rest];
  }
  return null;
}
