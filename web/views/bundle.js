// Draws an exported state, as a button that embeds it in the workflow.
import { placeUnder } from "../results/layout.js";
import { button, element } from "../shared/dom.js";
import { asOneChange, setInputs } from "../shared/graph.js";
import { registerView } from "../shared/view_kinds.js";

function embedState(node, bundle) {
  asOneChange(() => {
    const embedded = window.LiteGraph.createNode("WorldStateEmbeddedState");
    node.graph.add(embedded);
    setInputs(embedded, { bundle });
    placeUnder(embedded, node);
  });
}

registerView("bundle", ({ bundle }, node) => {
  const addButton = button("Add to this workflow", () => embedState(node, bundle));
  return element("div", "actions", addButton);
});
