// Adds the ways to open a node's panel: a button on the node, and a command with a key and a menu item.
import { app } from "../../../scripts/app.js";
import { executionId, nodesIn } from "./graph.js";

// Returns the parts of an extension that do so. `command` has an id, a label and an icon, and `key` goes with Alt.
// `open` is given a node's execution id. `whenMissing` has the summary and detail to show if there is no such node.
export function panelOpeners({ nodeType, command, key, open, whenMissing }) {
  // The command opens the selected node's panel, or else that of the workflow's first.
  function openAny() {
    const nodes = nodesIn(app.rootGraph).filter((node) => node.type === nodeType);
    const chosen = nodes.find((node) => node.selected) ?? nodes[0];
    if (chosen) open(executionId(chosen));
    else app.extensionManager.toast.add({ severity: "info", ...whenMissing, life: 6000 });
  }

  return {
    commands: [{ ...command, function: openAny }],
    keybindings: [{ commandId: command.id, combo: { key, alt: true } }],
    menuCommands: [{ path: ["WorldState"], commands: [command.id] }],
    nodeCreated(node) {
      if (node.comfyClass !== nodeType) return;
      const widget = node.addWidget("button", command.label, null, () => open(executionId(node)), { serialize: false });
      widget.serialize = false;
    },
  };
}
