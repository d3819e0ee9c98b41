// What the panel's buttons, keys and drops do. story/editing/edits.py defines the edits that they send.
import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import { element } from "../shared/dom.js";
import { openFacts } from "./dialogs/facts.js";
import { askToConvert, openLengthForm, openMenu, openTextForm } from "./dialogs/forms.js";
import { openTakes } from "./dialogs/takes.js";

const FILE_KINDS = { first: "image", end: "image", clip: "video" };

export class Actions {
  #panel;
  #lastEdit = Promise.resolve();

  constructor(panel) {
    this.#panel = panel;
  }

  // Makes an edit after those before it, and redraws. Resolves to whether it was made, and throws if it is refused.
  edit(edit, seenScript = this.#panel.drawnInputs?.script) {
    const made = this.#lastEdit.then(() => this.#makeEdit(edit, seenScript));
    this.#lastEdit = made.catch(() => {});
    return made;
  }

  // Returns `edit` for a dialog that is being opened. Its shot's number holds only for the script as it is now.
  #editFromDialog() {
    const seenScript = this.#panel.drawnInputs?.script;
    return (edit) => this.edit(edit, seenScript);
  }

  // Makes an edit that has no form of its own to show a refusal in.
  tryEdit(edit) {
    return this.#reporting(() => this.edit(edit));
  }

  async #makeEdit(edit, seenScript) {
    const { story, toolbar } = this.#panel;
    if (story.inputs().script !== seenScript)
      throw new Error("The shots have changed since you chose this one. Choose it again.");
    let answer = await story.edit(edit);
    if (answer.needs_conversion) {
      if (!(await askToConvert(answer.needs_conversion))) return false;
      answer = await story.edit({ ...edit, convert: true });
    }
    await this.#panel.refresh();
    toolbar.tell(answer.notes.join(" "));
    return true;
  }

  async #reporting(work) {
    try {
      return await work();
    } catch (error) {
      this.#panel.toolbar.tell(error.message, "error");
      return false;
    }
  }

  // Waits for a dialog to close, and gives the focus back to the cards, which may have been redrawn under it.
  async #inDialog(open) {
    const result = await this.#reporting(open);
    this.#panel.grid.restoreFocus();
    return result;
  }

  goTo(number) {
    this.#panel.grid.focus(number);
  }

  rewrite(card) {
    const edit = this.#editFromDialog();
    const save = (text) => edit({ kind: "rewrite", shot: card.number, text });
    this.#inDialog(() => openTextForm(`Edit shot ${card.number}`, card.source, "Save", save));
  }

  async insert(number) {
    const edit = this.#editFromDialog();
    const save = (text) => edit({ kind: "insert", shot: number, text });
    if (await this.#inDialog(() => openTextForm(`New shot ${number}`, "", "Insert", save))) this.goTo(number);
  }

  async move(card, to) {
    if (to < 1 || to > this.#panel.view.cards.length || to === card.number) return;
    if (await this.tryEdit({ kind: "move", shot: card.number, to })) this.#panel.grid.restoreFocus(to);
  }

  remove(card) {
    this.tryEdit({ kind: "remove", shot: card.number });
  }

  setLength(card) {
    const edit = this.#editFromDialog();
    const save = (value) => edit({ kind: "set", shot: card.number, name: "length", value });
    this.#inDialog(() => openLengthForm(card, save));
  }

  toggleApproval(card) {
    this.tryEdit({ kind: "approve", shot: card.number, on: !card.approved });
  }

  retake(card) {
    this.tryEdit({ kind: "retake", shot: card.number });
  }

  compare(card) {
    this.#inDialog(() => openTakes(this.#panel.story, card, this.#editFromDialog()));
  }

  // `thing` has an entity's id, and the moment of the shot that is to be corrected.
  correct(number, thing) {
    this.#panel.grid.select(number);
    this.#inDialog(() => openFacts(this.#panel.story, number, thing, this.#editFromDialog()));
  }

  async showMore(card) {
    const shot = card.number;
    const { can_edit_script: canEdit } = this.#panel.view;
    const chosen = await this.#inDialog(() =>
      openMenu(`Shot ${shot}`, {
        "Insert a shot before": canEdit && (() => this.insert(shot)),
        "Insert a shot after": canEdit && (() => this.insert(shot + 1)),
        "Use my picture as the first frame": () => this.#pickFile(card, "first"),
        "Use my picture as the end frame": () => this.#pickFile(card, "end"),
        "Use my clip as the shot": () => this.#pickFile(card, "clip"),
        "Film it with no end frame": () => this.tryEdit({ kind: "set", shot, name: "end", value: "none" }),
        "Repaint it with a new seed": () => this.tryEdit({ kind: "repaint", shot }),
        "Remove it": canEdit && (() => this.remove(card)),
      }),
    );
    if (chosen) chosen();
  }

  #pickFile(card, name) {
    pickFile(FILE_KINDS[name], (file) => this.useFile(card, name, file));
  }

  pickPicture(name) {
    pickFile("image", (file) => this.usePicture(name, file));
  }

  // `name` is that of a person, a prop or a place.
  usePicture(name, file) {
    const { story, toolbar } = this.#panel;
    return this.#reporting(async () => {
      await checkFile(file, "image");
      await story.givePicture(name, file);
      await this.#panel.refresh();
      const isKept = this.#panel.view.cards.some((card) => card.approved || card.keeps_a_take);
      const kept = isKept ? " Approved keyframes and chosen takes stay as they are." : "";
      toolbar.tell(`The next run paints ${name} from your picture, which a Story Reference node now gives.${kept}`);
    });
  }

  // `name` is "first", "end" or "clip".
  useFile(card, name, file) {
    const { story, toolbar } = this.#panel;
    const seenScript = this.#panel.drawnInputs?.script;
    return this.#reporting(async () => {
      await checkFile(file, FILE_KINDS[name]);
      toolbar.tell(`Uploading ${file.name}\u2026`);
      const value = await story.upload(file);
      if (story.inputs().script !== seenScript) throw new Error(`The shots changed meanwhile. Add ${file.name} again.`);
      return this.edit({ kind: "set", shot: card.number, name, value });
    });
  }

  stepHistory(direction) {
    this.#panel.stepHistory(direction);
  }

  run() {
    return this.#reporting(async () => {
      await this.#lastEdit;
      this.#panel.toolbar.tell(null);
      await app.queuePrompt(0);
      const [refused] = Object.values(app.lastNodeErrors ?? {});
      if (!refused) return;
      const { message, details } = refused.errors[0];
      throw new Error(`ComfyUI refused ${refused.class_type}. ${message}: ${details}`);
    });
  }

  stop() {
    return this.#reporting(() => api.interrupt());
  }
}

// `kind` is "image" or "video".
function pickFile(kind, useFile) {
  const input = Object.assign(element("input"), { type: "file", accept: `${kind}/*` });
  input.onchange = () => useFile(input.files[0]);
  input.click();
}

// A picture that the browser cannot open would show as a blank, and most likely stop the next run.
async function checkFile(file, kind) {
  if (kind === "video") {
    if (!file.type.startsWith("video/")) throw new Error(`${file.name} is not a video. Use one such as an MP4.`);
    return;
  }
  const bitmap = await createImageBitmap(file).catch(() => null);
  if (!bitmap) throw new Error(`${file.name} cannot be opened as a picture. Use a PNG, a JPEG or a WebP.`);
  bitmap.close();
}
