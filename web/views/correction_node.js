// Writes corrections into a Correct State node, and wires one in where the workflow has none.
import { placeUnder } from "../results/layout.js";
import { asOneChange, findEditableWidget, setInputs } from "../shared/graph.js";

const CORRECT_STATE = "WorldStateCorrectState";
const STATE_SOCKET = "WORLDSTATE_STATE";
// The mode of a node that is neither muted nor bypassed.
const ACTIVE = 0;
const NEW_NODE_HEIGHT = 160;
const BULLET = /^\s*([-*+\u2022]|\d+[.)]) /m;

// Returns whether the state that a node shows travels along a wire, where it can be corrected.
export function canCorrect(node) {
  return slotOf(node.outputs) >= 0 || node.inputs.some((input) => input.name === "state");
}

// Adds lines to the corrections of the state that a node shows, as one step that can be undone.
export function addCorrections(node, lines) {
  if (!node.graph) throw new Error("That node is no longer in the open workflow.");
  asOneChange(() => {
    const corrector = findCorrector(node) ?? insertCorrector(node);
    const earlier = findEditableWidget(corrector, "corrections")?.value.trimEnd() ?? "";
    // Beside a pasted list, a line that is not part of it may be refused.
    const added = BULLET.test(earlier) ? lines.map((line) => `- ${line}`) : lines;
    setInputs(corrector, { corrections: [earlier, ...added].filter(Boolean).join("\n") });
  });
}

function slotOf(sockets) {
  return (sockets ?? []).findIndex((socket) => socket.type === STATE_SOCKET);
}

// Returns the output that carries the state which a node shows: its own, or else the one that feeds it.
// Inside a subgraph that may be one of the subgraph's inputs, and then `node` is null.
function sourceOf(node) {
  const slot = slotOf(node.outputs);
  if (slot >= 0) return { node, slot, linkIds: node.outputs[slot].links ?? [] };

  const link = node.getInputLink(node.findInputSlot("state"));
  if (!link) throw new Error(`${node.title} has no state to correct any more. Wire one to it, and run the workflow.`);
  if (link.originIsIoNode) {
    return { node: null, slot: link.origin_slot, linkIds: node.graph.inputs[link.origin_slot].linkIds };
  }
  const origin = node.graph.getNodeById(link.origin_id);
  return { node: origin, slot: link.origin_slot, linkIds: origin.outputs[link.origin_slot].links };
}

// Returns the Correct State node that gives this state, or one that takes it from `node`, or else undefined.
function findCorrector(node) {
  const source = sourceOf(node);
  const takers = source.linkIds.map((id) => node.graph.getNodeById(node.graph.getLink(id).target_id));
  // A node that takes the state must get the correction, which one on another branch would not give it.
  const candidates = source.node === node ? [node, ...takers] : [source.node];
  return candidates.find((candidate) => candidate?.type === CORRECT_STATE && candidate.mode === ACTIVE);
}

// Adds a Correct State node between a state's source and everything that takes the state.
function insertCorrector(node) {
  const graph = node.graph;
  const source = sourceOf(node);
  const targets = source.linkIds.map((id) => {
    const link = graph.getLink(id);
    return { id: link.target_id, slot: link.target_slot, isSubgraphOutput: link.targetIsIoNode };
  });

  const corrector = window.LiteGraph.createNode(CORRECT_STATE);
  graph.add(corrector);
  const above = source.node ?? node;
  corrector.setSize([above.size[0], NEW_NODE_HEIGHT]);
  placeUnder(corrector, above);

  for (const target of targets) {
    if (target.isSubgraphOutput) graph.outputs[target.slot].connect(corrector.outputs[0], corrector);
    else corrector.connect(0, graph.getNodeById(target.id), target.slot);
  }
  const stateSlot = corrector.findInputSlot("state");
  if (source.node) source.node.connect(source.slot, corrector, stateSlot);
  else graph.inputs[source.slot].connect(corrector.inputs[stateSlot], corrector);
  return corrector;
}
