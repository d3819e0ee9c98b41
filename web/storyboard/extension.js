// Adds the ways to open the storyboard panel: a button on the Story node, and a command with a key and a menu item.
import { app } from "../../../scripts/app.js";
import { executionId, nodesIn } from "../shared/graph.js";
import { openStoryboard } from "./panel.js";
import { STORY } from "./story.js";

const OPEN_COMMAND = "WorldState.OpenStoryboard";

// Opens the selected story, or else the workflow's first.
function openAnyStory() {
  const stories = nodesIn(app.rootGraph).filter((node) => node.type === STORY);
  const story = stories.find((node) => node.selected) ?? stories[0];
  if (story) {
    openStoryboard(executionId(story));
    return;
  }
  const detail = "This workflow has no Story node. Add one, or open a story template.";
  app.extensionManager.toast.add({ severity: "info", summary: "No story", detail, life: 6000 });
}

app.registerExtension({
  name: "WorldState.storyboard",
  commands: [{ id: OPEN_COMMAND, label: "Open storyboard", icon: "pi pi-images", function: openAnyStory }],
  keybindings: [{ commandId: OPEN_COMMAND, combo: { key: "b", alt: true } }],
  menuCommands: [{ path: ["WorldState"], commands: [OPEN_COMMAND] }],
  nodeCreated(node) {
    if (node.comfyClass !== STORY) return;
    const open = () => openStoryboard(executionId(node));
    const widget = node.addWidget("button", "Open storyboard", null, open, { serialize: false });
    widget.serialize = false;
  },
});
