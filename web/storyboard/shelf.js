// The shelf of a story's people, props and places. Pressing a name goes to the next shot that has it, and a picture is
// replaced by pressing it or by dropping a file on its row.
import { element } from "../shared/dom.js";
import { acceptPicture } from "./cards/drops.js";
import { control, counted, moveByArrows, picture, words } from "./controls.js";

const GROUPS = { people: "Cast", props: "Props", places: "Places" };

export class Shelf {
  element = element("aside", "sb-shelf");
  #resetTabStop = moveByArrows(this.element, "li");
  #drawn = "";
  #story;
  #actions;

  constructor(story, actions) {
    this.#story = story;
    this.#actions = actions;
    this.element.ariaLabel = "Cast and places";
  }

  show(planned) {
    const items = planned.map((item) => ({ ...item, picture: this.#story.givenPicture(item.name) ?? item.picture }));
    const drawn = JSON.stringify(items);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    const sections = Object.entries(GROUPS).flatMap(([group, heading]) => {
      const listed = items.filter((item) => item.group === group).map((item) => this.#drawItem(item));
      return listed.length > 0 ? [element("h3", "", heading), element("ul", "", ...listed)] : [];
    });
    const hint = element("p", "sb-hint", "The cast, props and places appear here once the story has been run.");
    const focusedName = this.element.contains(document.activeElement) && document.activeElement.dataset.name;
    this.element.replaceChildren(...(sections.length > 0 ? sections : [hint]));
    this.#resetTabStop();
    [...this.element.querySelectorAll("button")].find((other) => other.dataset.name === focusedName)?.focus();
  }

  #drawItem({ name, look, picture: media, shots }) {
    const image = media ? picture(this.#story.url(media, "thumbnail"), "") : [...name][0].toUpperCase();
    const count = element("small", "", shots.length > 0 && counted(shots.length, "shot"));
    const caption = element("span", "sb-caption", words("b", "", name), words("small", "", look), count);
    const portrait = control(`picture ${name}`, image, () => this.#actions.pickPicture(name), {
      className: "sb-portrait",
      label: `Use my picture of ${name}`,
    });
    let visits = 0;
    const visit = () => shots.length > 0 && this.#actions.goTo(shots[visits++ % shots.length]);
    const title = shots.length > 0 ? `In shots ${shots.join(", ")}` : look;
    const row = element("li", "sb-item", portrait, control(name, caption, visit, { title }));
    acceptPicture(row, (file) => this.#actions.usePicture(name, file));
    return row;
  }
}
