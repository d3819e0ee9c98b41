"""Builds a small game for a real ComfyUI, and finds the parts of its panel in Chromium."""

from playwright.sync_api import expect

INPUTS = """async () => {
  const nodes = Object.values((await app.graphToPrompt()).output);
  const inputsOf = (kind) => nodes.find((node) => node.class_type === `WorldState${kind}`).inputs;
  const { name, undo } = inputsOf("LoadGame");
  return { name, undo, action: inputsOf("RuleExecute").action, saved_as: inputsOf("SaveGame").name };
}"""


def add_game(graph, name, world="lighthouse", action=""):
    """Adds the nodes that play one turn a run, with tiny clips that no model judges. Returns them by their roles."""
    models = graph.add("WorldStateDraftModels")
    source = graph.add("WorldStateLoadWorld", file=f"examples/{world}")
    load = graph.add("WorldStateLoadGame", world=source[0], name=name)
    graph.group("")
    reasoner = graph.add("TestOpener")
    rule = graph.add("WorldStateRuleExecute", game=load[0], action=action, reasoner=reasoner[0])
    graph.group("")
    shot = graph.add("WorldStateContinue", transition=rule[0], renderer=models[1], width=128, height=80, length=5)
    graph.group("")
    record = graph.add("WorldStateRecordTurn", room=300, turn=rule[1], state=shot[1], video=shot[0])
    save = graph.add("WorldStateSaveGame", game=record[0], name=name)
    return {"load": load, "rule": rule, "shot": shot, "record": record, "save": save}


class GamePanel:
    """The game panel of an open editor."""

    def __init__(self, page):
        self.page = page
        self.dialog = page.locator("dialog:has(.game)")
        self.story = self.dialog.locator(".game-story")
        self.notice = self.dialog.get_by_role("status")
        self.words = self.dialog.get_by_label("Your own words")

    def open(self):
        self.page.keyboard.press("Alt+g")
        self.wait_until_idle()

    def close(self):
        self.page.keyboard.press("Escape")
        expect(self.dialog).to_have_count(0)

    def button(self, name):
        return self.dialog.get_by_role("button", name=name, exact=True)

    def action(self, name):
        return self.dialog.locator(f"[data-action={name}]")

    def wait_until_idle(self):
        expect(self.button("Restart")).to_be_enabled()

    def expect_turns(self, *actions):
        """Waits until the strip has exactly these turns, and nothing is under way."""
        captions = [f"{number}. {action}" for number, action in enumerate(actions, 1)]
        expect(self.dialog.locator(".game-turn")).to_have_text(captions)
        self.wait_until_idle()

    def inputs(self):
        """Returns the inputs with which Run would queue the game."""
        return self.page.evaluate(INPUTS)
