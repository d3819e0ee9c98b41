// The user's own pictures of a story's cast. Each is a Story Reference node, in the chain that ends at the Story node.
import { placeUnder } from "../results/layout.js";
import { asOneChange, findEditableWidget, findWidget, setInputs } from "../shared/graph.js";

const REFERENCE = "WorldStateStoryReference";
const LOAD_IMAGE = "LoadImage";
// The mode of a node that is neither muted nor bypassed.
const ACTIVE = 0;
// Load Image grows only once its picture has loaded, and would then cover the node below.
const LOADER_HEIGHT = 330;

// Returns the file in the input folder that is this name's picture, or undefined if there is none or it is not a file.
export function givenPicture(story, name) {
  const loader = sourceOf(findReference(story, name), "image");
  return loader?.type === LOAD_IMAGE ? findEditableWidget(loader, "image")?.value : undefined;
}

// Makes a file in the input folder this name's picture, in one step that can be undone.
export function givePicture(story, name, file) {
  asOneChange(() => {
    const reference = findReference(story, name) ?? insertReference(story, name);
    let loader = sourceOf(reference, "image");
    // A picture that other nodes use too is left to them.
    if (loader?.type !== LOAD_IMAGE || loader.outputs.flatMap((output) => output.links ?? []).length > 1) {
      loader = addUnder(LOAD_IMAGE, reference);
      loader.connect(0, reference, reference.findInputSlot("image"));
    }
    const files = findWidget(loader, "image").options.values;
    if (Array.isArray(files) && !files.includes(file)) files.push(file);
    setInputs(loader, { image: file });
  });
}

function sourceOf(node, input) {
  const link = node?.graph.getLink(node.inputs[node.findInputSlot(input)]?.link);
  return link && !link.originIsIoNode ? node.graph.getNodeById(link.origin_id) : null;
}

// Of two references with one name, the one nearer to the story counts.
function findReference(story, name) {
  const visited = new Set();
  for (let node = sourceOf(story, "cast"); node && !visited.has(node); node = sourceOf(node, "cast")) {
    visited.add(node);
    if (node.type !== REFERENCE || node.mode !== ACTIVE) continue;
    const label = findEditableWidget(node, "name")?.value ?? "";
    if (label.split(":")[0].trim().toLowerCase() === withoutColons(name).toLowerCase()) return node;
  }
  return null;
}

// In a reference's name, a colon would begin the look.
function withoutColons(name) {
  return name.replaceAll(":", " ").trim();
}

// Adds a reference at the end of the chain.
function insertReference(story, name) {
  const graph = story.graph;
  const castSlot = story.findInputSlot("cast");
  const link = graph.getLink(story.inputs[castSlot].link);
  const reference = addUnder(REFERENCE, story);
  setInputs(reference, { name: withoutColons(name) });
  const slot = reference.findInputSlot("cast");
  if (link?.originIsIoNode) graph.inputs[link.origin_slot].connect(reference.inputs[slot], reference);
  else if (link) graph.getNodeById(link.origin_id).connect(link.origin_slot, reference, slot);
  reference.connect(0, story, castSlot);
  return reference;
}

function addUnder(type, above) {
  const node = window.LiteGraph.createNode(type);
  above.graph.add(node);
  if (type === LOAD_IMAGE) node.setSize([node.size[0], LOADER_HEIGHT]);
  placeUnder(node, above);
  return node;
}
