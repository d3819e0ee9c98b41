"""The storyboard panel in ComfyUI's own editor, driven by mouse and keyboard."""

import base64
import json
import re
import threading

import pytest
from playwright.sync_api import expect

from support.comfy import lending
from support.editor import SET_WIDGETS, load, reload_editor
from support.pictures import GREEN, flat, mean_colour, nearest, room
from support.reasoner import ScriptedReasoner, names
from support.stories import ANSWERS
from support.storyboard import (
    SCRIPT,
    add_story,
    card,
    direction_lines,
    expect_shots,
    load_story,
    open_storyboard,
    story_inputs,
    wait_for_draft,
)
from worldstate.media.images import write_png
from worldstate.media.store import Store
from worldstate.media.video import write_video
from worldstate.story.board import Storyboard

FILE_TO_DROP = """([name, type, base64]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], name, { type }));
  return transfer;
}"""
STORY_NODE = "app.canvas.graph.nodes.find((node) => node.type === 'WorldStateStory')"
BUTTON_POSITION = f"""() => {{
  const node = {STORY_NODE};
  const button = node.widgets.find((widget) => widget.name === "Open storyboard");
  app.canvas.centerOnNode(node);
  app.canvas.draw(true, true);
  return app.canvasPosToClientPos([node.pos[0] + node.size[0] / 2, node.pos[1] + button.last_y + 10]);
}}"""
INTO_A_SUBGRAPH = f"""() => {{
  const {{ subgraph, node }} = app.graph.convertToSubgraph(new Set([{STORY_NODE}]));
  app.canvas.openSubgraph(subgraph, node);
}}"""


@pytest.fixture(autouse=True)
def reasoner(server):
    scripted = ScriptedReasoner(ANSWERS)
    with lending(scripted, server):
        yield scripted


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def drop(page, target, path, media_type):
    content = base64.b64encode(path.read_bytes()).decode()
    transfer = page.evaluate_handle(FILE_TO_DROP, [path.name, media_type, content])
    target.dispatch_event("drop", {"dataTransfer": transfer})


def run(panel):
    """Presses Run, and waits until no card is waiting for it."""
    press(panel, "Run")
    expect(panel.locator(".sb-summary")).not_to_contain_text("to run")
    expect(panel.get_by_role("button", name="Stop")).to_be_hidden()


def test_a_film_is_directed_with_the_mouse_across_a_reload(page, server, graph, tmp_path):
    folder = server.output / "by_mouse"
    load_story(page, graph, folder.name)
    page.mouse.click(*page.evaluate(BUTTON_POSITION))
    panel = page.locator("dialog.sb")
    expect_shots(page, "Mara stands", "She hides", "A cat")
    assert not folder.exists()

    run(panel)
    expect(panel.locator(".sb-summary")).to_contain_text("3 filmed")
    expect(panel.get_by_label("brass key, shots 2 to 3: hidden, inside the drawer")).to_be_visible()
    expect(panel.locator(".sb-shelf li", has_text="Mara").locator("img")).not_to_have_js_property("naturalWidth", 0)

    press(card(page, 2), "Approve")
    press(card(page, 3), "Another take")
    expect(card(page, 3)).to_contain_text("+1")
    press(card(page, 2), "brass key inside the drawer")
    form = page.locator("dialog.sb-form")
    form.get_by_label("Place").select_option("under")
    form.get_by_label("Host").select_option("desk")
    press(form, "Correct")
    expect(card(page, 2).locator(".sb-hidden")).to_have_text("brass key under the desk")
    write_png(tmp_path / "my end.png", flat(GREEN))
    drop(page, card(page, 1).get_by_label("End frame"), tmp_path / "my end.png", "image/png")
    expect(card(page, 1)).to_contain_text("yours")
    write_png(tmp_path / "my cat.png", flat(GREEN))
    drop(page, panel.locator(".sb-shelf li", has_text="cat"), tmp_path / "my cat.png", "image/png")
    expect(panel.get_by_role("status")).to_contain_text("paints cat from your picture")
    run(panel)
    portrait = Storyboard.read(folder / "story.json").shots[2].references["cat"]
    assert nearest(mean_colour(Store(folder).get(portrait))) == "green"
    expect(card(page, 3).locator(".sb-hidden")).to_have_text("brass key under the desk")
    end_frame = Storyboard.read(folder / "story.json").shots[0].keyframes[-1]
    assert nearest(mean_colour(Store(folder).get(end_frame))) == "green"

    card(page, 3).get_by_role("button", name=re.compile(r"\d takes")).click()
    takes = page.locator("dialog.sb-takes")
    press(takes, "Play together")
    for video in takes.locator("video").all():
        expect(video).to_have_js_property("ended", True)
    press(takes, "Choose take 2")
    expect(card(page, 3)).to_contain_text("take = 2")
    card(page, 3).locator(".sb-number").drag_to(card(page, 1).locator(".sb-words"))
    expect_shots(page, "A cat", "Mara stands", "She hides")
    directions = [
        "3: approve",
        "1: takes = 2",
        "3: brass_key under desk",
        "2: end = worldstate/my end.png",
        "1: take = 2",
    ]
    assert direction_lines(page) == directions

    wait_for_draft(page, "1: take = 2")
    reload_editor(page)
    open_storyboard(page)
    expect_shots(page, "A cat", "Mara stands", "She hides")
    expect(card(page, 1)).to_contain_text("Take 2")
    expect(card(page, 3).get_by_role("button", name="Approved")).to_be_visible()
    press(panel, "Close")

    server.run(page.evaluate("async () => (await app.graphToPrompt()).output"))
    cat, _, hiding = Storyboard.read(folder / "story.json").shots
    assert cat.take_in_film.number == 2 and hiding.pinned


def test_a_script_in_a_subgraph_is_edited_with_the_keyboard(page, server, graph, tmp_path, light_nodes_2):
    keys = page.keyboard
    load_story(page, graph, "by_keyboard")
    page.evaluate(INTO_A_SUBGRAPH)
    page.get_by_role("button", name="Open storyboard").press("Enter")
    panel, form = page.locator("dialog.sb"), page.locator("dialog.sb-form")
    expect(card(page, 1)).to_be_focused()
    background = panel.evaluate("panel => getComputedStyle(panel).backgroundColor")
    assert min(map(int, re.findall(r"\d+", background)[:3])) > 200

    keys.press("i")
    expect(form.get_by_label("What happens")).to_be_focused()
    keys.insert_text("<img src=x> rings. (999s)")
    keys.press("Enter")
    expect(form.get_by_role("alert")).to_contain_text("at most 120 seconds")
    for key in ("ArrowLeft", "ArrowLeft", "Backspace", "Backspace", "Enter"):
        keys.press(key)
    expect(card(page, 2)).to_be_focused()
    expect(card(page, 2)).to_contain_text("9 s")
    keys.press("Shift+ArrowRight")
    expect_shots(page, "Mara stands", "She hides", "<img src=x> rings.", "A cat")
    expect(card(page, 3)).to_be_focused()
    keys.press("Control+z")
    expect_shots(page, "Mara stands", "<img src=x> rings.", "She hides", "A cat")
    keys.press("Control+z")
    expect_shots(page, "Mara stands", "She hides", "A cat")
    assert story_inputs(page)["script"] == SCRIPT

    expect(panel.locator(".sb-card:focus")).to_have_count(1)
    keys.press("End")
    expect(card(page, 3)).to_be_focused()
    keys.press("m")
    expect(page.locator("dialog.sb-menu button:focus")).to_have_count(1)
    write_video(tmp_path / "mine.mp4", [room()] * 3, 16)
    with page.expect_file_chooser() as chooser:
        for key in ("ArrowUp", "ArrowUp", "ArrowUp", "ArrowUp", "Enter"):
            keys.press(key)
    chooser.value.set_files(tmp_path / "mine.mp4")
    expect(card(page, 3)).to_contain_text("Your clip")
    keys.press("Control+Enter")
    expect(panel.locator(".sb-summary")).to_contain_text("3 filmed")
    expect(panel.get_by_role("button", name="Stop")).to_be_hidden()
    assert Storyboard.read(server.output / "by_keyboard" / "story.json").shots[2].take_in_film.source
    keys.press("a")
    expect(card(page, 3).get_by_role("button", name="Approved")).to_be_visible()

    portrait = panel.get_by_label("Use my picture of Mara")
    write_png(tmp_path / "mine.png", flat(GREEN))
    with page.expect_file_chooser() as chooser:
        portrait.press("Enter")
    chooser.value.set_files(tmp_path / "mine.png")
    expect(portrait.locator("img")).to_have_attribute("src", re.compile("mine.png"))
    keys.press("Control+z")
    expect(portrait.locator("img")).to_have_attribute("src", re.compile("thumbnail"))
    assert "LoadImage" not in page.evaluate("JSON.stringify(app.rootGraph.serialize())")
    expect(card(page, 3).get_by_role("button", name="Approved")).to_be_visible()
    keys.press("Escape")
    expect(panel).to_have_count(0)


def test_a_run_is_stopped_and_resumed_and_a_take_is_accepted_as_filmed(page, server, graph, reasoner):
    asked, stopped = threading.Event(), threading.Event()

    def answer_once_stopped(_question):
        asked.set()
        assert stopped.wait(120)
        return names(things="heron")["things"]

    reasoner.script["A heron"] = {"things": answer_once_stopped}
    models = graph.add("TestLoggedModels", label="accepted")
    links = {"editor": models[0], "vlm": models[1], "renderer": models[2], "reasoner": graph.add("TestBorrower")[0]}
    story = graph.add("WorldStateStory", **links, script="A heron wades.", folder="accepted", length=5)
    graph.add("PreviewAny", source=story[3])
    load(page, graph.editor())
    panel = open_storyboard(page)
    press(panel, "Run")
    assert asked.wait(120)
    with page.expect_response(re.compile("/interrupt$")):
        press(panel, "Stop")
    stopped.set()
    expect(panel.get_by_role("status")).to_contain_text("The run was stopped")
    expect(card(page, 1)).to_contain_text("Not run yet")

    press(panel, "Run")
    press(card(page, 1), "1 take")
    press(page.locator("dialog.sb-takes"), "Accept as filmed")
    expect(card(page, 1)).to_contain_text("Changed")
    run(panel)
    expect(panel.locator(".sb-notes")).to_contain_text("Shot 1 is accepted")
    assert Storyboard.read(server.output / "accepted" / "story.json").shots[0].accepted
    press(panel, "Close")


def test_a_script_is_converted_only_if_the_user_agrees_and_a_typo_is_shown(page, graph):
    script = json.dumps({"scenes": [{"video_prompts": ["A crow caws.", "It flies."]}]})
    load_story(page, graph, "converted", script=script)
    panel = open_storyboard(page)
    press(card(page, 1), "Move later")
    press(page.locator("dialog.sb-form"), "Close")
    assert story_inputs(page)["script"] == script
    press(card(page, 1), "Move later")
    press(page.locator("dialog.sb-form"), "Convert and edit")
    expect_shots(page, "It flies.", "A crow caws.")
    press(panel, "Close")

    page.evaluate(SET_WIDGETS, {"directions": "9: approve"})
    page.keyboard.press("Alt+b")
    expect(panel.get_by_role("alert")).to_contain_text("line 1 ('9: approve'): The numbers run from 1 to 2.")
    press(panel, "Close")


def test_the_routes_read_only_a_storys_folder_and_a_run_announces_its_saves(server, graph):
    def ask(folder):
        return server.request(
            "/worldstate/story/board", {"inputs": {"script": SCRIPT, "directions": "", "folder": folder}}
        )

    add_story(graph, "announced", script="A bell rings.")
    saves = server.run(graph.api()).of("worldstate.story_changed")
    assert len(saves) > 3 and all(save == {"folder": "announced"} for save in saves)
    assert "leads outside" in ask("../input")["error"]
    (server.output / "holiday").mkdir()
    (server.output / "holiday" / "story.json").write_text('{"title": "Not ours"}')
    assert [shot["stage"] for shot in ask("holiday")["cards"]] == ["written"] * 3
