// The continuity strip: a row for each person and prop, with a bar for each run of shots in which it stays the same.
import { element } from "../shared/dom.js";
import { control, moveByArrows, words } from "./controls.js";

const PRESENCES = { visible: "in view", hidden: "hidden", away: "off screen", gone: "gone" };

export class Strip {
  #rows = element("div", "sb-rows");
  #resetTabStop = moveByArrows(this.#rows, ".sb-row");
  #drawn = "";
  #actions;

  constructor(actions) {
    this.#actions = actions;
    const legend = Object.entries({ ...PRESENCES, changed: "changed" }).map(([presence, meaning]) =>
      element("span", "sb-key", element("i", `sb-bar sb-${presence}`), meaning),
    );
    this.element = element("details", "sb-strip", element("summary", "", "Continuity", ...legend), this.#rows);
    this.element.open = true;
  }

  show(rows, shotCount) {
    const drawn = JSON.stringify([rows, shotCount]);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    this.element.hidden = rows.length === 0;
    this.#rows.style.setProperty("--sb-shots", shotCount);
    const numbers = Array.from({ length: shotCount }, (_, index) =>
      control("shot", index + 1, () => this.#actions.goTo(index + 1), { label: `Go to shot ${index + 1}` }),
    );
    const ruler = element("div", "sb-row sb-ruler", element("span", "sb-row-name", "Shot"), ...numbers);
    this.#rows.replaceChildren(ruler, ...rows.map((row) => this.#drawRow(row)));
    this.#resetTabStop();
  }

  #drawRow(row) {
    const bars = row.stretches.map((stretch) => this.#drawBar(row, stretch));
    return element("div", "sb-row", words("span", "sb-row-name", row.name), ...bars);
  }

  // Pressing a bar corrects the shot where it begins, since the shots after that one follow from it.
  #drawBar(row, { first, last, presence, place, change, moment }) {
    const shots = first === last ? `shot ${first}` : `shots ${first} to ${last}`;
    const facts = [PRESENCES[presence], place, change && `now ${change}`].filter(Boolean);
    const caption = [change, place].filter(Boolean).join(" \u00b7 ") || (presence === "away" ? "" : facts[0]);
    const bar = control(row.id, caption, () => this.#actions.correct(first, { id: row.id, moment }), {
      className: `sb-bar sb-${presence} ${change ? "sb-changed" : ""}`,
      label: `${row.name}, ${shots}: ${facts.join(", ")}`,
    });
    bar.style.gridColumn = `${first + 1} / ${last + 2}`;
    return bar;
  }
}
