// The game panel's film: the screen, the story of the turn that is on it, and a strip of all the turns.
import { api } from "../../../scripts/api.js";
import { element } from "../shared/dom.js";
import { routeUrl } from "../shared/server.js";
import { control } from "./controls.js";

// Returns a small picture of a save's frame, or an empty space if there is none.
export function thumbnail(save, hash) {
  if (!hash) return element("span", "game-thumbnail");
  const image = element("img", "game-thumbnail");
  image.alt = "";
  image.loading = "lazy";
  image.src = routeUrl("/thumbnail", { game: save, hash });
  return image;
}

export class Film {
  #screen = element("div", "game-screen");
  #story = element("div", "game-story");
  #strip = element("div", "game-strip");
  #view = null;
  #turnButtons = [];
  element = element("div", "game-film", this.#screen, this.#story, this.#strip);

  constructor() {
    this.#story.setAttribute("aria-live", "polite");
    this.#strip.setAttribute("role", "toolbar");
    this.#strip.setAttribute("aria-label", "Turns");
    this.#strip.addEventListener("keydown", (event) => this.#moveAlongStrip(event));
  }

  // Shows a game's last turn, or its opening.
  show(view) {
    this.#view = view;
    const turns = view.game?.turns ?? [];
    this.#turnButtons = turns.map((turn, index) => this.#turnButton(turn, index));
    const playAll = turns.length > 1 && control("Play the film", () => this.#showTurn(0, true), "game-play-all");
    this.#strip.replaceChildren(element("div", "game-turns", ...this.#turnButtons), playAll || "");
    if (turns.length > 0) this.#showTurn(turns.length - 1, false);
    else this.#showOpening();
  }

  #turnButton(turn, index) {
    const caption = element("span", "", `${index + 1}. ${turn.action}`);
    const created = control(caption, () => this.#showTurn(index, false), "game-turn");
    created.prepend(thumbnail(this.#view.save, turn.last_frame));
    return created;
  }

  #showOpening() {
    const { game, title } = this.#view;
    this.#screen.replaceChildren(this.#still(title));
    const heading = game ? "A new game" : "This game cannot go on as it is";
    this.#story.replaceChildren(element("h3", "", heading), element("p", "", game?.opening));
  }

  // With `goesOn`, the turns after this one follow it.
  #showTurn(index, goesOn) {
    const { turns } = this.#view.game;
    const turn = turns[index];
    const nextIndex = turns.findIndex((later, laterIndex) => laterIndex > index && later.clip);
    const showNext = goesOn && nextIndex >= 0 ? () => this.#showTurn(nextIndex, true) : null;
    if (!turn.clip && showNext) {
      showNext();
      return;
    }

    const isLast = index === turns.length - 1;
    const screen = turn.clip ? this.#video(turn, showNext) : this.#still("This turn was not filmed.", isLast);
    this.#screen.replaceChildren(screen);
    // A browser refuses to start sound on a page that has not been touched. The player then needs the controls.
    if (turn.clip) screen.play().catch(() => showControls(screen, true));
    this.#story.replaceChildren(...drawStory(turn, index + 1));
    this.#turnButtons.forEach((turnButton, buttonIndex) => {
      turnButton.setAttribute("aria-current", String(buttonIndex === index));
      turnButton.tabIndex = buttonIndex === index ? 0 : -1;
    });
    this.#turnButtons[index].scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #video(turn, onEnded) {
    const video = element("video", "");
    // The browser's controls would otherwise cover the last frame for as long as the player thinks.
    video.tabIndex = 0;
    for (const type of ["pointerenter", "focus"]) video.addEventListener(type, () => showControls(video, true));
    for (const type of ["pointerleave", "blur"]) video.addEventListener(type, () => showControls(video, false));
    video.playsInline = true;
    video.onended = onEnded;
    video.onerror = () => video.replaceWith(element("p", "", "This turn's clip is missing, or cannot be played here."));
    video.src = routeUrl("/clip", { game: this.#view.save, hash: turn.clip });
    return video;
  }

  // Returns the picture of the game as it stands, or else this text.
  #still(text, isCurrent = true) {
    const { picture } = this.#view;
    if (!picture || !isCurrent) return element("p", "", text);
    const image = element("img", "");
    image.alt = "The scene";
    // A world's own image comes from ComfyUI's route for inputs, as it was saved, and a browser cannot show every kind.
    image.onerror = () => image.replaceWith(element("p", "", text));
    image.src = picture.startsWith("data:") ? picture : api.apiURL(picture);
    return image;
  }

  // The strip is one stop of the Tab key, however long the game is, and the arrow keys move along it.
  #moveAlongStrip(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const index = this.#turnButtons.indexOf(event.target);
    if (!step || index < 0 || !this.#turnButtons[index + step]) return;
    event.preventDefault();
    this.#showTurn(index + step, false);
    this.#turnButtons[index + step].focus();
  }
}

function showControls(video, isShown) {
  video.controls = isShown || video.matches(":focus-within");
}

function drawStory(turn, number) {
  const heading = element("h3", "", `Turn ${number} \u00b7 ${turn.action}`);
  if (turn.said) heading.append(element("q", "", turn.said));
  if (turn.draft) heading.append(element("span", "game-tag", "Draft"));
  if (turn.status === "fail") heading.append(element("span", "game-tag game-failed", "The clip failed its check"));
  return [heading, element("p", "", turn.story)];
}
