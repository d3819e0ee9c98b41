// Grows a node to fit what it shows, and moves whatever it would then cover further down.
import { app } from "../../../scripts/app.js";
import { asOneChange, nodeElement } from "../shared/graph.js";

const GAP = 20;
const GROUP_PADDING = 10;
// What each text box gets beyond the editor's least height, which shows only three lines.
const TEXT_BOX_ROOM = 50;

let unsettledGrowths = 0;

// Calls `addContent`, which may add a widget or make one taller, and then gives the node the room that it needs.
export function growNode(node, addContent) {
  // An edit that the editor has not noticed yet must become an undo step of its own, before the growth is added.
  if (unsettledGrowths === 0) asOneChange(() => {});
  const before = boxOf(node);
  addContent?.();
  const textBoxes = (node.widgets ?? []).filter((widget) => widget.type === "customtext");
  const neededHeight = node.computeSize()[1] + TEXT_BOX_ROOM * textBoxes.length;
  if (neededHeight > node.size[1]) node.setSize([node.size[0], neededHeight]);
  makeRoomIfGrown(node, before);
  settle(node, keepRedo());
}

// Puts a new node under another one, and moves whatever was there further down.
export function placeUnder(node, above) {
  const upper = boxOf(above);
  node.pos = [upper.left, upper.bottom + GAP + window.LiteGraph.NODE_TITLE_HEIGHT];
  const both = { ...upper, right: Math.max(upper.right, boxOf(node).right), bottom: boxOf(node).bottom };
  makeRoom([above, node], upper, both);
  settle(node);
}

async function settle(node, release) {
  unsettledGrowths++;
  try {
    await waitForGrowth(node).finally(release);
    // As a step of its own, a growth would be undone by Ctrl+Z, come straight back, and bar the way to older steps.
    await undoHistory()?.squashState?.();
  } finally {
    unsettledGrowths--;
  }
}

async function waitForGrowth(node) {
  // Nodes 2.0 takes a node's height from its elements, so there it is known only once they have been laid out.
  if (window.LiteGraph.vueNodesMode) {
    const before = boxOf(node);
    await nextFrame();
    await nextFrame();
    makeRoomIfGrown(node, before);
  }
  // An undo that is still loading its workflow would overwrite the step.
  while (undoHistory()?._restoringState) await nextFrame();
}

// Nodes grow again after an undo. A click just then would record that as an edit, which ends all chance of a redo.
// So this holds the history, and returns a function that puts the growth in the present step and lets go.
function keepRedo() {
  const history = undoHistory();
  if (!history?.redoQueue.length) return undefined;
  history.changeCount++;
  return () => {
    history.changeCount--;
    if (history === undoHistory()) history.activeState = JSON.parse(JSON.stringify(app.rootGraph.serialize()));
  };
}

function undoHistory() {
  return app.extensionManager.workflow.activeWorkflow?.changeTracker;
}

function nextFrame() {
  return new Promise((resolve) => requestAnimationFrame(resolve));
}

function makeRoomIfGrown(node, before) {
  if (!node.graph) return;
  const after = boxOf(node);
  if (after.bottom - after.top <= before.bottom - before.top) return;
  makeRoom([node], before, after);
  app.canvas.setDirty(true, true);
}

// Clears the area `after` for some nodes that had the area `before`. Their groups stretch, and other groups move whole.
function makeRoom(nodes, before, after) {
  const graph = nodes[0].graph;
  const ownGroups = graph.groups.filter((group) => holds(groupBox(group), before));
  const otherGroups = graph.groups.filter((group) => !ownGroups.includes(group));
  const otherNodes = graph.nodes.filter((other) => !nodes.includes(other));
  const blocks = blocksOf(otherGroups, otherNodes).filter((block) => block.box.top > before.top);

  const moves = [{ before, after }];
  for (const block of blocks.sort((a, b) => a.box.top - b.box.top)) {
    const above = moves.filter((move) => move.after.left < block.box.right && block.box.left < move.after.right);
    const distance = Math.max(0, ...above.map((move) => move.after.bottom + GAP - block.box.top));
    if (distance === 0 || block.items.some((item) => item.pinned)) continue;
    for (const item of block.items) item.pos = [item.pos[0], item.pos[1] + distance];
    moves.push({ before: block.box, after: { ...block.box, bottom: block.box.bottom + distance } });
  }

  for (const group of ownGroups) {
    const inside = moves.filter((move) => holds(groupBox(group), move.before));
    const heights = inside.map((move) => move.after.bottom + GROUP_PADDING - group.pos[1]);
    group.size = [group.size[0], Math.max(group.size[1], ...heights)];
  }
}

// Returns the things that move as one: each outermost group with all that it holds, and each node outside them.
function blocksOf(groups, nodes) {
  const largestFirst = [...groups].sort((a, b) => b.size[0] * b.size[1] - a.size[0] * a.size[1]);
  const parts = [
    ...largestFirst.map((item) => ({ item, box: groupBox(item), isGroup: true })),
    ...nodes.map((item) => ({ item, box: boxOf(item), isGroup: false })),
  ];
  const blocks = [];
  for (const { item, box, isGroup } of parts) {
    const outer = blocks.find((block) => block.isGroup && holds(block.box, box));
    if (outer) outer.items.push(item);
    else blocks.push({ items: [item], box, isGroup });
  }
  return blocks;
}

// Returns whether the middle of the top edge of `inner` is in `outer`, and `inner` is no wider.
function holds(outer, inner) {
  const middle = (inner.left + inner.right) / 2;
  const isNoWider = inner.right - inner.left <= outer.right - outer.left;
  return (
    isNoWider && outer.left <= middle && middle <= outer.right && outer.top <= inner.top && inner.top < outer.bottom
  );
}

// Returns the area that a node covers, with its title.
function boxOf(node) {
  const [left, y] = node.pos;
  const top = y - window.LiteGraph.NODE_TITLE_HEIGHT;
  const bottom = node.collapsed ? y : y + node.size[1];
  const drawnHeight = nodeElement(node)?.offsetHeight ?? 0;
  return { left, right: left + node.size[0], top, bottom: Math.max(bottom, top + drawnHeight) };
}

function groupBox(group) {
  const [left, top] = group.pos;
  return { left, right: left + group.size[0], top, bottom: top + group.size[1] };
}
