// Adds the ways to open the game panel: a button on Start or Resume Game, and a command with a key and a menu item.
import { app } from "../../../scripts/app.js";
import { panelOpeners } from "../shared/panel_openers.js";
import { openGame } from "./panel.js";
import { LOAD_GAME, watchQueueing } from "./queueing.js";

app.registerExtension({
  name: "WorldState.game",
  init: watchQueueing,
  ...panelOpeners({
    nodeType: LOAD_GAME,
    command: { id: "WorldState.OpenGame", label: "Open game", icon: "pi pi-play" },
    key: "g",
    open: openGame,
    whenMissing: {
      summary: "No game",
      detail: "This workflow has no Start or Resume Game node. Open the template 'Play a game'.",
    },
  }),
});
