// Draws a game's ledger on a node. Each action has a button, which opens the game panel and plays it there.
import { element } from "../shared/dom.js";
import { executionId } from "../shared/graph.js";
import { registerView } from "../shared/view_kinds.js";
import { control } from "./controls.js";
import { openGame } from "./panel.js";

function drawLedger({ title, values, actions }, node) {
  const entries = values.map(([name, value]) => {
    return element("div", "entry", element("span", "", name), element("b", "", value));
  });
  const buttons = actions.map((action) => control(action, () => openGame(executionId(node), action)));
  return element("div", "ledger", element("h4", "", title), ...entries, element("div", "actions", ...buttons));
}

registerView("ledger", drawLedger);
