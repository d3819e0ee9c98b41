"""A story with a hidden key for the tests' ComfyUI, and ways to find things in its storyboard panel."""

from playwright.sync_api import expect

from support.comfy import lending
from support.editor import PATIENCE_MS, load
from support.reasoner import ScriptedReasoner
from support.stories import ANSWERS

SCRIPT = """Mara stands at a desk with a brass key.
She hides the key in the drawer and shuts the drawer.
CUT: A cat sleeps on a fence."""
INPUTS = """() => {
  const nodes = [app.rootGraph, ...app.rootGraph.subgraphs.values()].flatMap((graph) => graph.nodes);
  const { widgets } = nodes.find((node) => node.type === "WorldStateStory");
  return Object.fromEntries(widgets.map((widget) => [widget.name, widget.value]));
}"""
# Newer editors keep their drafts in IndexedDB.
DRAFT_GETS = """async ([words, without, patience]) => {
  const answer = (request) => new Promise((resolve) => { request.onsuccess = () => resolve(request.result) });
  for (const start = Date.now(); Date.now() - start < patience; ) {
    const stored = Object.values(localStorage);
    for (const { name } of await indexedDB.databases()) {
      const database = await answer(indexedDB.open(name));
      for (const store of database.objectStoreNames)
        for (const entry of await answer(database.transaction(store).objectStore(store).getAll()))
          stored.push(JSON.stringify(entry));
      database.close();
    }
    if (stored.some((text) => text.includes(words) && !(without && text.includes(without)))) return true;
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  return false;
}"""


def scripted_reasoning(server, answers=ANSWERS):
    """While this context is open, the story's reasoner gives these answers."""
    return lending(ScriptedReasoner(answers), server)


def add_story(graph, folder, script=SCRIPT, **inputs):
    """Adds a Story node that loads no model, and makes a very small film."""
    models, reasoner = graph.add("WorldStateDraftModels"), graph.add("TestBorrower")
    links = {"editor": models[0], "renderer": models[1], "reasoner": reasoner[0]}
    settings = {"length": 5, "width": 160, **inputs}
    story = graph.add("WorldStateStory", **links, script=script, folder=folder, **settings)
    graph.add("PreviewAny", source=story[3])
    return story


def load_story(page, graph, folder, **inputs):
    add_story(graph, folder, **inputs)
    load(page, graph.editor())


def open_storyboard(page):
    """Opens the panel by its key, and returns it."""
    page.keyboard.press("Alt+b")
    panel = page.locator("dialog.sb")
    expect(card(page, 1)).to_be_focused()
    return panel


def card(page, number):
    return page.locator(f".sb-card[data-number='{number}']")


def expect_shots(page, *beginnings):
    """Waits until the cards' texts have these words, in this order."""
    texts = page.locator(".sb-text")
    expect(texts).to_have_count(len(beginnings))
    expect(texts).to_contain_text(list(beginnings))


def story_inputs(page):
    return page.evaluate(INPUTS)


def direction_lines(page):
    """Returns the lines in the node's directions, without the panel's stamp."""
    return [line for line in story_inputs(page)["directions"].splitlines() if not line.startswith("#")]


def wait_for_draft(page, words, without=""):
    """Waits until the editor has put these words, and not the others, into the draft that a reload opens."""
    assert page.evaluate(DRAFT_GETS, [words, without, PATIENCE_MS]), f"No draft has {words!r}"
