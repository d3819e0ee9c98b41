"""Both panels across a restart of the server. A restart is slow, so there is only this one."""

from playwright.sync_api import expect

from support.editor import load, queue, reload_editor
from support.game_panel import GamePanel, add_game
from support.storyboard import (
    add_story,
    card,
    direction_lines,
    expect_shots,
    open_storyboard,
    scripted_reasoning,
    wait_for_draft,
)
from worldstate.story.board import Storyboard


def test_a_story_and_a_game_go_on_after_the_server_is_killed(page, server, graph):
    add_game(graph, "restart/game", world="conjuror", action="whisper")
    graph.group("")
    add_story(graph, "restart_story")
    load(page, graph.editor())
    with scripted_reasoning(server):
        queue(page)
    open_storyboard(page)
    page.keyboard.press("a")
    expect(card(page, 1).get_by_role("button", name="Approved")).to_be_visible()
    wait_for_draft(page, "1: approve")

    server.kill()
    page.keyboard.press("t")
    expect(page.locator("dialog.sb").get_by_role("status")).to_contain_text("ComfyUI is not answering")
    server.start()
    reload_editor(page)

    game = GamePanel(page)
    game.open()
    game.expect_turns("Whisper")
    expect(game.dialog.locator("video")).to_have_js_property("videoWidth", 128)
    game.button("Undo").click()
    game.expect_turns()
    game.close()

    panel = open_storyboard(page)
    expect_shots(page, "Mara stands", "She hides", "A cat")
    expect(panel.locator(".sb-summary")).to_have_text("3 shots \u00b7 1 approved \u00b7 3 filmed")
    expect(card(page, 3).locator(".sb-hidden")).to_have_text("brass key inside the drawer")
    card(page, 3).get_by_label("Play the clip").click()
    expect(card(page, 3).locator("video")).to_have_js_property("videoWidth", 160)
    card(page, 1).get_by_role("button", name="Another take").click()
    expect(card(page, 1)).to_contain_text("+1")
    assert direction_lines(page) == ["1: approve", "1: takes = 2"]
    page.keyboard.press("Escape")

    with scripted_reasoning(server):
        queue(page)
    assert len(Storyboard.read(server.output / "restart_story" / "story.json").shots[0].takes) == 2
    game.open()
    game.expect_turns()
    game.action("tap").click()
    game.expect_turns("Tap")
    game.close()
