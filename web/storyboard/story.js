// One Story node, as the panel sees it. The server reads and edits its inputs (nodes/routes/stories.py), and the panel
// keeps nothing of its own, so every change undoes, saves and is shared with the workflow.
import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import { findEditableWidget, findNodeByExecutionId, setInputs } from "../shared/graph.js";
import { postJson, routeUrl } from "../shared/server.js";
import { givenPicture, givePicture } from "./references.js";

export const STORY = "WorldStateStory";

const UPLOAD_FOLDER = "worldstate";
const NO_SERVER = "ComfyUI is not answering. Start it again, and the storyboard will come back.";

export class Story {
  constructor(nodeId) {
    this.nodeId = nodeId;
  }

  // Undo replaces every node object, so the node is looked up each time.
  get node() {
    const node = findNodeByExecutionId(this.nodeId);
    if (node?.type !== STORY) throw new Error("The Story node is no longer in the open workflow.");
    return node;
  }

  // Returns the inputs that the server needs. One that another node supplies is null.
  inputs() {
    const value = (name) => findEditableWidget(this.node, name)?.value ?? null;
    const seed = value("seed");
    return {
      script: value("script"),
      directions: value("directions"),
      folder: value("folder"),
      seed: Number.isSafeInteger(seed) ? seed : null,
    };
  }

  ask(route, fields = {}, inputs = this.inputs()) {
    return postJson(`/story/${route}`, { inputs, ...fields }).catch((error) => {
      throw error instanceof TypeError ? new Error(NO_SERVER) : error;
    });
  }

  // Has the server make an edit, and writes the result to the node in one step. Returns the server's answer.
  async edit(edit) {
    const inputs = this.inputs();
    const answer = await this.ask("edit", { edit }, inputs);
    if (JSON.stringify(inputs) !== JSON.stringify(this.inputs()))
      throw new Error("The Story node changed meanwhile, so that edit was not made. Try it again.");
    if (answer.values) setInputs(this.node, answer.values);
    return answer;
  }

  // Returns the user's own picture of a person, prop or place, as {file}, or undefined.
  givenPicture(name) {
    const file = givenPicture(this.node, name);
    return file ? { file } : undefined;
  }

  // Load Image lists no subfolders, so the file goes into the input folder itself.
  async givePicture(name, file) {
    const uploaded = await this.upload(file, "");
    givePicture(this.node, name, uploaded);
  }

  // Sends a file to ComfyUI's input folder, and returns its name there.
  async upload(file, folder = UPLOAD_FOLDER) {
    const body = new FormData();
    body.append("image", file);
    body.append("subfolder", folder);
    const response = await api.fetchApi("/upload/image", { method: "POST", body });
    if (response.status === 413) throw new Error(`${file.name} is over ComfyUI's limit. Raise --max-upload-size.`);
    if (!response.ok) throw new Error(`ComfyUI did not take ${file.name}: status ${response.status}.`);
    const { subfolder, name } = await response.json();
    return subfolder ? `${subfolder}/${name}` : name;
  }

  // Returns the address of {hash} in the story's folder, or of {file} in the input folder.
  // `route` is "thumbnail", "frame" or "clip".
  url(media, route) {
    if (media.hash) return routeUrl(`/${route}`, { folder: this.inputs().folder, hash: media.hash });
    const folders = media.file.split("/");
    const query = new URLSearchParams({ type: "input", filename: folders.pop(), subfolder: folders.join("/") });
    return api.apiURL(`/view?${query}`);
  }
}

// Undoes or redoes the workflow's latest change. `direction` is "Undo" or "Redo".
export function stepHistory(direction) {
  return app.extensionManager.command.execute(`Comfy.${direction}`);
}

// Does the same for a key press. Some versions of the editor answer the key behind a dialog, in their next frame.
export async function stepHistoryByKey(direction) {
  const tracker = app.extensionManager.workflow.activeWorkflow?.changeTracker;
  const steps = tracker?.undoQueue.length;
  await new Promise((resolve) => requestAnimationFrame(resolve));
  if (tracker?.undoQueue.length === steps) await stepHistory(direction);
}
