// Draws a game's ledger on a node, with a button for each action that is open to the player.
import { app } from "../../../scripts/app.js";
import { button, element } from "../shared/dom.js";
import { asOneChange, findEditableWidget, findRelatedNode, setInputs } from "../shared/graph.js";
import { registerView } from "../shared/view_kinds.js";

function play(node, ruleNode, action) {
  const loadNode = findRelatedNode(node, "WorldStateLoadGame");
  asOneChange(() => {
    setInputs(ruleNode, { action });
    if (findEditableWidget(loadNode, "undo")) setInputs(loadNode, { undo: 0 });
  });
  app.queuePrompt(0);
}

function drawLedger({ title, values, actions }, node) {
  const entries = values.map(([name, value]) => {
    return element("div", "entry", element("span", "", name), element("b", "", value));
  });
  const ruleNode = findRelatedNode(node, "WorldStateRuleExecute");
  const canPlay = Boolean(findEditableWidget(ruleNode, "action"));
  const buttons = actions.map((action) => button(action, canPlay ? () => play(node, ruleNode, action) : null));
  return element("div", "ledger", element("h4", "", title), ...entries, element("div", "actions", ...buttons));
}

registerView("ledger", drawLedger);
