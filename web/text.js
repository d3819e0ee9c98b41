// Shows a WorldState node's text result on the node itself.
import { app } from "../../scripts/app.js";

const WIDGET = "worldstate_text";

function show(node, text) {
  // Core leaves the last progress line in place; the result replaces it.
  const progress = node.widgets?.find((candidate) => candidate.name === "$$node-text-preview");
  if (progress) node.removeWidget(progress);
  let widget = node.widgets?.find((candidate) => candidate.name === WIDGET);
  if (!widget) {
    const element = document.createElement("pre");
    element.style.cssText =
      "margin:0;padding:6px;overflow:auto;white-space:pre-wrap;user-select:text;font:11px/1.4 monospace;" +
      "border-radius:4px;color:var(--input-text);background:var(--comfy-input-bg)";
    widget = node.addDOMWidget(WIDGET, "text", element, { serialize: false, getMinHeight: () => 130 });
    widget.serialize = false;
    node.setSize([node.size[0], Math.max(node.size[1], node.computeSize()[1])]);
  }
  widget.element.textContent = text;
}

app.registerExtension({
  name: "WorldState.text",
  beforeRegisterNodeDef(nodeType, definition) {
    if (!definition.name.startsWith("WorldState")) return;
    const onExecuted = nodeType.prototype.onExecuted;
    nodeType.prototype.onExecuted = function (output) {
      onExecuted?.apply(this, arguments);
      if (output?.text) show(this, output.text.join("\n"));
    };
  },
});
