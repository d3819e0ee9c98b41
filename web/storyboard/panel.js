// The storyboard panel: a toolbar, the shelf, the cards and the continuity strip, kept up to date with a Story node.
import { api } from "../../../scripts/api.js";
import { openPanel } from "../shared/dialog.js";
import { addStylesheet, element } from "../shared/dom.js";
import { Actions } from "./actions.js";
import { CardGrid } from "./cards/grid.js";
import { Shelf } from "./shelf.js";
import { Story, stepHistory, stepHistoryByKey } from "./story.js";
import { Strip } from "./strip.js";
import { Toolbar } from "./toolbar.js";

for (const name of ["storyboard.css", "cards/cards.css", "dialogs/dialogs.css"])
  addStylesheet(new URL(name, import.meta.url));

// Opens the panel of the Story node that has this execution id.
export function openStoryboard(nodeId) {
  if (!document.querySelector("dialog.sb")) new StoryboardPanel(nodeId).refresh();
}

class StoryboardPanel {
  // The inputs that the cards were drawn from, and what the server made of them.
  drawnInputs = null;
  view = null;
  #refreshing = null;
  #isStale = false;
  #dialog;
  #body;
  #shelf;
  #strip;

  constructor(nodeId) {
    this.story = new Story(nodeId);
    const actions = new Actions(this);
    this.toolbar = new Toolbar(actions, nodeId);
    this.grid = new CardGrid(this.story, actions);
    this.#shelf = new Shelf(this.story, actions);
    this.#strip = new Strip(actions);
    this.#body = element("div", "sb-body", this.#shelf.element, this.grid.element, this.#strip.element);

    const listeners = Object.entries({
      "worldstate.story_changed": ({ detail }) => detail.folder === this.drawnInputs?.folder && this.refresh(),
      graphChanged: () => this.#refreshIfChanged(),
      reconnected: () => this.refresh(),
      ...this.toolbar.listeners,
    });
    for (const [type, listener] of listeners) api.addEventListener(type, listener);
    const onClose = () => {
      for (const [type, listener] of listeners) api.removeEventListener(type, listener);
    };
    const content = element("div", "sb-content", this.toolbar.messages, this.#body);
    this.#dialog = openPanel({ title: "Storyboard", content, onClose }).element;
    this.#dialog.classList.add("sb");
    this.#dialog.querySelector("h2").after(this.toolbar.element);
    this.#dialog.addEventListener("keydown", (event) => this.#answerShortcut(event, actions));
  }

  // Asks for the story as it stands, and draws it. Calls that come meanwhile are answered by one more request.
  refresh() {
    this.#isStale = true;
    this.#refreshing ??= this.#drawUntilFresh().finally(() => {
      this.#refreshing = null;
    });
    return this.#refreshing;
  }

  async stepHistory(direction, step = stepHistory) {
    await step(direction);
    this.toolbar.tell(null);
    await this.refresh();
  }

  async #drawUntilFresh() {
    while (this.#isStale && this.#dialog.open) {
      this.#isStale = false;
      try {
        const inputs = this.story.inputs();
        this.#draw(await this.story.ask("board", {}, inputs), inputs);
      } catch (error) {
        this.drawnInputs = null;
        this.#body.hidden = true;
        this.toolbar.showProblem(error.message);
      }
    }
  }

  #refreshIfChanged() {
    try {
      if (JSON.stringify(this.story.inputs()) === JSON.stringify(this.drawnInputs)) {
        this.#shelf.show(this.view.shelf);
        return;
      }
    } catch {
      // Refreshing says that the node is gone.
    }
    this.refresh();
  }

  #draw(view, inputs) {
    const isFirst = this.view === null;
    this.view = view;
    this.drawnInputs = inputs;
    this.#body.hidden = false;
    this.#dialog.querySelector("h2").textContent = view.title || "Storyboard";
    this.#dialog.style.setProperty("--sb-shape", view.shape ? view.shape.join(" / ") : "16 / 9");
    this.#dialog.classList.toggle("sb-upright", view.shape?.[0] < view.shape?.[1]);
    this.toolbar.show(view, inputs);
    this.#shelf.show(view.shelf);
    this.grid.show(view);
    this.#strip.show(view.continuity, view.cards.length);
    if (isFirst) this.grid.focus(1);
  }

  #answerShortcut(event, actions) {
    if (!(event.ctrlKey || event.metaKey) || event.altKey || event.repeat) return;
    const key = event.key.toLowerCase();
    if (key === "enter") actions.run();
    else if (key === "y" || (key === "z" && event.shiftKey)) this.stepHistory("Redo", stepHistoryByKey);
    else if (key === "z") this.stepHistory("Undo", stepHistoryByKey);
    else return;
    event.preventDefault();
  }
}
