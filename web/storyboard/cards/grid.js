// The cards, in the film's order. It redraws only those that have changed, and keeps the keyboard's place among them.
import { element } from "../../shared/dom.js";
import { control } from "../controls.js";
import { drawCard } from "./card.js";
import { acceptDrops } from "./drops.js";

export class CardGrid {
  #list = element("div", "sb-cards");
  #cards = [];
  #drawn = [];
  #current = 1;
  #focusedName;
  #addButton;
  #story;
  #actions;
  #canEditScript = true;

  constructor(story, actions) {
    this.#story = story;
    this.#actions = actions;
    const add = () => actions.insert(this.#cards.length + 1);
    this.#addButton = control("add", "+ Add a shot", add, { className: "sb-add" });
    this.#list.append(this.#addButton);
    this.element = element("div", "sb-scrolling", this.#list);
    this.#list.addEventListener("focusin", ({ target }) => this.#noteFocus(target));
    this.#list.addEventListener("keydown", (event) => this.#answerKey(event));
    acceptDrops(this.#list, (node) => this.#cardAt(node), actions);
  }

  show({ cards, can_edit_script: canEditScript }) {
    const hadFocus = this.#list.contains(document.activeElement);
    this.#cards = cards;
    this.#canEditScript = canEditScript;
    this.#addButton.hidden = !canEditScript;
    for (const removed of this.#drawn.splice(cards.length)) removed.element.remove();
    for (const [index, card] of cards.entries()) {
      const moves = { earlier: canEditScript && index > 0, later: canEditScript && index < cards.length - 1 };
      const json = JSON.stringify([card, moves]);
      const earlier = this.#drawn[index];
      if (earlier?.json === json) continue;
      const drawn = drawCard(card, moves, this.#story, this.#actions);
      setTabStops(drawn, false);
      if (earlier) earlier.element.replaceWith(drawn);
      else this.#addButton.before(drawn);
      this.#drawn[index] = { json, element: drawn };
    }
    this.select(Math.min(this.#current, cards.length));
    if (hadFocus && !this.#list.contains(document.activeElement)) this.restoreFocus();
  }

  // Makes a card the one that Tab goes through. The arrow keys lead to the others.
  select(number) {
    const earlier = this.#drawn[this.#current - 1];
    if (earlier) setTabStops(earlier.element, false);
    if (number !== this.#current) this.#focusedName = undefined;
    this.#current = number;
    setTabStops(this.#drawn[number - 1].element, true);
  }

  focus(number) {
    const card = this.#drawn[number - 1]?.element;
    card?.focus({ preventScroll: true });
    card?.scrollIntoView({ block: "nearest" });
  }

  // Gives the focus to the control that had it last, on the same card or on that card's new number.
  restoreFocus(number = this.#current) {
    const card = this.#drawn[number - 1]?.element;
    if (!card) return;
    const controls = [...card.querySelectorAll("button:enabled")];
    const target = controls.find((other) => other.dataset.name === this.#focusedName) ?? card;
    target.focus({ preventScroll: number === this.#current });
  }

  #cardAt(node) {
    const drawn = node.closest?.(".sb-card");
    return drawn ? this.#cards[drawn.dataset.number - 1] : null;
  }

  #noteFocus(target) {
    const card = this.#cardAt(target);
    if (!card) return;
    this.select(card.number);
    this.#focusedName = target.dataset.name;
  }

  #answerKey(event) {
    const card = this.#cardAt(event.target);
    if (!card || event.ctrlKey || event.metaKey || event.target.matches("video")) return;
    const actions = this.#actions;
    const columns = getComputedStyle(this.#list).gridTemplateColumns.split(" ").length;
    const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, Home: -1e9, End: 1e9 };
    const commands = {
      a: () => card.has_keyframes && actions.toggleApproval(card),
      c: () => actions.compare(card),
      e: () => actions.rewrite(card),
      i: () => this.#canEditScript && actions.insert(card.number + 1),
      m: () => actions.showMore(card),
      t: () => card.take_count > 0 && actions.retake(card),
      delete: () => actions.remove(card),
    };
    const command = commands[event.key.toLowerCase()];
    if (event.key in steps) {
      const to = Math.min(Math.max(card.number + steps[event.key], 1), this.#cards.length);
      if (!event.shiftKey) this.focus(to);
      else if (!event.repeat) actions.move(card, to);
    } else if (command && !event.altKey && !event.repeat) command();
    else return;
    event.preventDefault();
  }
}

function setTabStops(card, isCurrent) {
  card.classList.toggle("sb-current", isCurrent);
  for (const stop of [card, ...card.querySelectorAll("button, video")]) stop.tabIndex = isCurrent ? 0 : -1;
}
