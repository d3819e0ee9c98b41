// Adds the ways to open the game panel: a button on Start or Resume Game, and a command with a key and a menu item.
import { app } from "../../../scripts/app.js";
import { executionId, nodesIn } from "../shared/graph.js";
import { openGame } from "./panel.js";
import { LOAD_GAME, watchQueueing } from "./queueing.js";

const OPEN_COMMAND = "WorldState.OpenGame";

// Opens the selected game, or else the workflow's first.
function openAnyGame() {
  const games = nodesIn(app.rootGraph).filter((node) => node.type === LOAD_GAME);
  const game = games.find((node) => node.selected) ?? games[0];
  if (game) {
    openGame(executionId(game));
    return;
  }
  const detail = "This workflow has no Start or Resume Game node. Open the template 'Play a game'.";
  app.extensionManager.toast.add({ severity: "info", summary: "No game", detail, life: 6000 });
}

app.registerExtension({
  name: "WorldState.game",
  commands: [{ id: OPEN_COMMAND, label: "Open game", icon: "pi pi-play", function: openAnyGame }],
  keybindings: [{ commandId: OPEN_COMMAND, combo: { key: "g", alt: true } }],
  menuCommands: [{ path: ["WorldState"], commands: [OPEN_COMMAND] }],
  init: watchQueueing,
  nodeCreated(node) {
    if (node.comfyClass !== LOAD_GAME) return;
    const widget = node.addWidget("button", "Open game", null, () => openGame(executionId(node)), { serialize: false });
    widget.serialize = false;
  },
});
