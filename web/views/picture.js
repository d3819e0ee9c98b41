// Draws the pictures that views hold.
import { openPanel } from "../shared/dialog.js";
import { button, element } from "../shared/dom.js";
import { registerView } from "../shared/view_kinds.js";

// Returns an image, or null unless the URL holds the picture itself, so that a view can never fetch anything.
export function embeddedImage(url, description = "") {
  if (!/^data:image\/(jpeg|png);/.test(url)) return null;
  const image = element("img", "");
  image.src = url;
  image.alt = description;
  return image;
}

registerView("picture", ({ title, url }) => {
  const enlarge = () => openPanel({ title, content: element("div", "worldstate-picture", embeddedImage(url, title)) });
  const picture = button(embeddedImage(url, title), enlarge);
  picture.className = "picture";
  picture.title = "Enlarge";
  return picture;
});
