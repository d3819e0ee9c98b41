"""The game panel and the nodes of a turn, on a real ComfyUI and in Chromium."""

import urllib.request

from playwright.sync_api import expect

from support.editor import RUN, SET_WIDGETS, load, queue, reload_editor
from support.game_panel import GamePanel, add_game
from support.storyboard import wait_for_draft
from worldstate.harness.game import Game
from worldstate.media.video import read_header

SET_INPUT = """([id, name, value]) => {
  app.graph.getNodeById(id).widgets.find((widget) => widget.name === name).value = value;
}"""
OPEN_BUTTON_CENTRE = """(id) => {
  const node = app.graph.getNodeById(id);
  const widget = node.widgets.find((widget) => widget.name === "Open game");
  return app.canvasPosToClientPos([node.pos[0] + node.size[0] / 2, node.pos[1] + widget.y + 10]);
}"""
INTO_SUBGRAPH = """(ids) => {
  app.graph.convertToSubgraph(new Set(ids.map((id) => app.graph.getNodeById(id))));
}"""


def saved_actions(server, name):
    """Returns the actions of each of a game's saves."""
    paths = sorted(server.output.glob(f"{name}_0*.json"))
    return [[turn.action for turn in Game.read(path).turns] for path in paths]


def test_a_run_with_nothing_to_play_films_nothing_and_a_finished_game_gives_its_film(server, graph):
    nodes = add_game(graph, "api/conjuror", world="conjuror")
    film = graph.add("SaveVideo", codec="auto", video=graph.add("WorldStateReplayFilm", game=nodes["record"][0])[0])
    prompt = graph.api()
    rule = prompt[str(nodes["rule"].id)]["inputs"]

    run = server.run(prompt)
    assert "nothing was played" in run.text(nodes["rule"])
    assert str(nodes["shot"].id) not in run.executed and saved_actions(server, "api/conjuror") == []
    rule |= {"action": "tapp", "on_refusal": "show"}
    assert "'tapp' is not one of the actions" in server.run(prompt).text(nodes["rule"])

    rule |= {"action": "tap", "on_refusal": "stop"}
    server.run(prompt)
    run = server.run(prompt)
    assert "The game is over" in run.text(nodes["rule"])
    assert read_header(server.saved(run, film)).length == 5
    assert saved_actions(server, "api/conjuror") == [["tap"]]

    (turn,) = Game.read(server.output / "api" / "conjuror_00001.json").turns
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://{server.address}/worldstate/clip?game=api/conjuror&hash={turn.clip}") as response:
        assert response.read() == (server.output / "api" / "clips" / f"{turn.clip}.mp4").read_bytes()
    assert "leads outside" in server.request(f"/worldstate/clip?game=../user/x&hash={turn.clip}")["error"]


def test_a_game_is_played_undone_branched_and_restarted_by_mouse(page, server, graph):
    nodes = add_game(graph, "mouse/first", world="conjuror", action="tap")
    load(page, graph.editor())
    panel = GamePanel(page)
    page.wait_for_function("(id) => app.graph.getNodeById(id).widgets.at(-1).y > 0", arg=nodes["load"].id)
    page.mouse.click(*page.evaluate(OPEN_BUTTON_CENTRE, nodes["load"].id))
    expect(panel.story).to_contain_text("A small stage")
    expect(panel.dialog.get_by_alt_text("The scene")).to_be_visible()
    expect(panel.button("Undo")).to_be_disabled()
    assert saved_actions(server, "mouse/first") == []

    panel.action("whisper").dblclick()
    panel.expect_turns("Whisper")
    assert saved_actions(server, "mouse/first") == [["whisper"]]
    panel.action("tap").click()
    panel.expect_turns("Whisper", "Tap")
    expect(panel.dialog.get_by_label("The end")).to_contain_text("The tide comes in")
    expect(panel.dialog.locator("video")).to_have_js_property("videoWidth", 128)
    assert "charm" not in panel.dialog.text_content().lower()

    panel.button("Undo").dblclick()
    panel.expect_turns("Whisper")
    panel.button("Branch").click()
    panel.dialog.get_by_label("The branch's name").fill("<b>second")
    panel.button("Make branch").click()
    expect(panel.dialog.locator("h2")).to_contain_text("<b>second")
    panel.action("whisper").click()
    panel.expect_turns("Whisper", "Whisper")
    panel.button("Restart").click()
    panel.expect_turns()
    assert saved_actions(server, "mouse/<b>second") == [["whisper"], ["whisper", "whisper"], []]

    panel.button("Saves").click()
    panel.dialog.locator(".game-save", has_text="first, turn 2").click()
    panel.expect_turns("Whisper", "Tap")
    assert panel.inputs() == {"name": "mouse/first", "undo": 0, "action": "", "saved_as": "mouse/first"}

    panel.button("Undo").click()
    panel.expect_turns("Whisper")
    page.evaluate(SET_WIDGETS, {"length": 1000, "width": 1280, "height": 800})
    panel.action("tap").click()
    expect(panel.dialog.locator("progress[value]")).to_be_visible()
    panel.button("Stop").click()
    expect(panel.notice).to_have_text("Stopped. No turn was played.")
    panel.expect_turns("Whisper")
    panel.close()


def test_run_plays_each_action_once_and_a_reload_keeps_the_game(page, server, graph):
    nodes = add_game(graph, "run/first", world="conjuror", action="whisper")
    load(page, graph.editor())
    panel = GamePanel(page)
    page.get_by_test_id("queue-button").dblclick()
    ledger = page.locator(".worldstate .ledger", has=page.locator("button"))
    expect(ledger).to_contain_text("Turn 1")
    panel.open()
    panel.expect_turns("Whisper")
    panel.close()

    # A button on the node plays on the game that `undo` leaves, which goes on under Save Game's new name.
    page.evaluate(SET_WIDGETS, {"undo": 1})
    page.evaluate(SET_INPUT, [nodes["save"].id, "name", "run/second"])
    ledger.get_by_role("button", name="whisper").click()
    expect(panel.dialog.locator("h2")).to_contain_text("second")
    panel.expect_turns("Whisper")
    panel.close()
    page.evaluate(SET_WIDGETS, {"action": "whisper"})
    queue(page)
    expect(ledger).to_contain_text("Turn 2")
    expect(page.locator(".worldstate.out-of-date")).to_have_count(0)

    wait_for_draft(page, "run/second", without="whisper")
    reload_editor(page)
    page.wait_for_function("(id) => app.graph.getNodeById(id)?.type === 'WorldStateSaveGame'", arg=nodes["save"].id)
    assert panel.inputs() == {"name": "run/second", "undo": 0, "action": "", "saved_as": "run/second"}
    queue(page)
    panel.open()
    panel.expect_turns("Whisper", "Whisper")
    assert saved_actions(server, "run/first") == [["whisper"]]
    assert saved_actions(server, "run/second") == [[], ["whisper"], ["whisper", "whisper"]]

    expect(ledger).to_contain_text("Turn 2")
    panel.button("Undo").click()
    panel.expect_turns("Whisper")
    panel.close()
    expect(ledger).to_have_count(0)


def test_the_keyboard_plays_a_subgraph_s_game_and_hears_of_refusals_and_errors(page, server, graph, light_nodes_2):
    nodes = add_game(graph, "keys/tea", world="teahouse")
    load(page, graph.editor(), folder="../outside")
    panel = GamePanel(page)
    page.get_by_role("button", name="Open game").click()
    panel.wait_until_idle()
    expect(panel.dialog).to_have_css("background-color", "rgb(255, 255, 255)")
    page.keyboard.press("1")
    expect(panel.notice).to_contain_text("leads outside the output folder")
    panel.close()

    page.evaluate(SET_WIDGETS, {"action": "insult"})
    assert page.evaluate(RUN)["kind"] == "execution_error"
    expect(page.get_by_role("textbox", name="action")).to_have_value("insult")

    page.evaluate(SET_WIDGETS, {"folder": "keys/shot", "action": ""})
    page.evaluate(INTO_SUBGRAPH, [nodes["load"].id, nodes["rule"].id])
    panel.open()
    expect(panel.action("ask_about_work")).to_be_focused()
    page.keyboard.press("Enter")
    panel.expect_turns("Ask about work")
    expect(panel.dialog.get_by_label("Ledger")).to_contain_text("3 → 5")

    for _ in range(panel.dialog.locator(".game-action").count()):
        page.keyboard.press("Tab")
    for words, refusal in [("I am sorry", "There is nothing to forgive."), ("juggle 3 cups", "matches nothing")]:
        page.keyboard.press("Control+a")
        page.keyboard.type(f"{words}\n")
        expect(panel.notice).to_contain_text(refusal)
        panel.wait_until_idle()
        expect(panel.words).to_have_value(words)
    page.keyboard.press("Control+a")
    page.keyboard.type("Shall we go for a walk?\n")
    panel.expect_turns("Ask about work", "Walk")
    expect(panel.words).to_have_value("")

    panel.button("Branch").press("Enter")
    expect(panel.dialog.get_by_label("The branch's name")).to_be_focused()
    page.keyboard.type("walk\n")
    expect(panel.notice).to_contain_text("playing the branch")
    panel.close()
    assert panel.inputs() == {"name": "keys/walk", "undo": 0, "action": "", "saved_as": "keys/walk"}
