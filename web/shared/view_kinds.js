// The kinds of view that a node's result can hold. Any module may add one, since ComfyUI loads every module in web/.
import { element } from "./dom.js";

const drawers = new Map();

// Sets how the views whose "kind" is `kind` are drawn. `draw(view, node)` returns an element.
// It is called after each run, and again whenever a kept result is shown on a new node object.
export function registerView(kind, draw) {
  drawers.set(kind, draw);
}

// Returns the element that shows a view on a node.
export function drawView(view, node) {
  const draw = drawers.get(view.kind);
  if (!draw)
    return element("p", "", `This page cannot draw a '${view.kind}'. Reload it to get the pack's new scripts.`);
  return draw(view, node);
}
