// A large dialog over the editor, in the editor's theme.
import { addStylesheet, button, element } from "./dom.js";

// The editor would take these as meant for the canvas: a paste adds nodes, and a dropped file opens as a workflow.
const EVENTS_KEPT_FROM_THE_EDITOR = ["keydown", "copy", "paste", "dragover", "drop"];

addStylesheet(new URL("shared.css", import.meta.url));

// Opens a modal dialog that holds the element `content`, and returns {close, element}.
// Tab stays inside it, and Escape closes it. However it is closed, it is removed and `onClose` is called.
export function openPanel({ title, content, onClose }) {
  const dialog = element("dialog", "worldstate-panel");
  const close = () => dialog.close();
  const header = element("header", "worldstate-panel-header", element("h2", "", title), button("Close", close));
  dialog.append(header, element("div", "worldstate-panel-body", content));
  dialog.setAttribute("aria-label", title);

  for (const type of EVENTS_KEPT_FROM_THE_EDITOR) dialog.addEventListener(type, (event) => event.stopPropagation());
  // The browser would leave the editor to show a file that is dropped beside its target.
  for (const type of ["dragover", "drop"]) dialog.addEventListener(type, ignoreFiles);
  dialog.addEventListener("close", () => {
    dialog.remove();
    onClose?.();
  });

  document.body.append(dialog);
  dialog.showModal();
  return { close, element: dialog };
}

function ignoreFiles(event) {
  if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
}
