// Adds the ways to open the storyboard panel: a button on the Story node, and a command with a key and a menu item.
import { app } from "../../../scripts/app.js";
import { panelOpeners } from "../shared/panel_openers.js";
import { openStoryboard } from "./panel.js";
import { STORY } from "./story.js";

app.registerExtension({
  name: "WorldState.storyboard",
  ...panelOpeners({
    nodeType: STORY,
    command: { id: "WorldState.OpenStoryboard", label: "Open storyboard", icon: "pi pi-images" },
    key: "b",
    open: openStoryboard,
    whenMissing: { summary: "No story", detail: "This workflow has no Story node. Add one, or open a story template." },
  }),
});
