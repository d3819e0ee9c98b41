"""The scenes of an episode are filmed side by side, and give the game that playing turn by turn gives."""

import re
from dataclasses import replace

import pytest

from support.worlds import world
from worldstate.harness.game import Game, Play
from worldstate.pipeline.episodes.episode import Episode
from worldstate.pipeline.episodes.folder import read_turn_settings, write_episode
from worldstate.pipeline.record import Settings

HOUSE = """
    cast: {maid: {looks: a maid}, cat: {looks: a cat, when: place == 'yard'}}
    places: {hall: {looks: a hall}, yard: {looks: a yard}}
    state:
      place: {type: enum, values: [hall, yard], start: hall}
      lit: {type: bool, start: false, looks: {true: the lamp burns, false: the lamp is dark}%s}
    actions:
      flick: {does: She flicks the switch, do: lit = not lit}
      out: {does: She walks out, when: place == 'hall', do: place = 'yard'}
      in: {does: She walks in, when: place == 'yard', do: place = 'hall'}
"""
SCRIPT = ["flick", "flick", "in", "out", "flick", "in", "flick", "out", "flick"]


def episode_on(gpu):
    return Episode(gpu.backends, Settings(length=5, judge_frames=2, hold_colour=True), gpu.folder)


def without_file_names(game, gpu):
    """The encoder does not always give the same bytes for the same frames, and a record's name depends on them."""
    clips = [path.stem for path in (gpu.folder / "clips").iterdir()]
    return re.sub("|".join([r"shot-\w+", *clips]), "", game.model_dump_json())


@pytest.mark.parametrize("observed", [False, True])
def test_a_script_gives_the_game_of_turn_by_turn(new_gpu, observed):
    start = Play.new(world(HOUSE % (", observed: true" if observed else "")))
    by_turn, staged = new_gpu("by turn"), new_gpu("staged")
    expected = start
    for action in SCRIPT:
        expected, _ = episode_on(by_turn).run(expected, [action])
    episode = episode_on(staged)
    play, descriptions = episode.run(start, SCRIPT)

    assert len(play.game.turns) == 8 and len(descriptions) == 9
    assert without_file_names(play.game, staged) == without_file_names(expected.game, by_turn)
    assert Game.read(staged.folder / "game.json") == play.game
    assert sorted(staged.calls) == sorted(by_turn.calls)
    assert episode.meter.usage.model_changes == staged.changes
    if observed:
        assert staged.calls == by_turn.calls
    else:
        assert staged.changes < by_turn.changes / 2
        report = write_episode(play, staged.backends.cache, staged.folder, meter=episode.meter)["report"]
        assert f"<td>{staged.changes}</td>" in report.read_text()


def test_a_redo_stops_at_the_next_cut_though_no_record_is_found_by_name(new_gpu):
    gpu = new_gpu("run")
    play, _ = episode_on(gpu).run(Play.new(world(HOUSE % "")), ["flick", "flick", "out", "flick", "in", "flick"])
    gpu.renderer.identity = "of a later release"
    gpu.renderer.requests.clear()
    episode = replace(episode_on(gpu), seeds={1: 7, 6: 8})
    redone = episode.redo(play, read_turn_settings(play.game, gpu.folder))
    assert [request.seed for request in gpu.renderer.requests] == [7, 10, 8]
    assert redone.game.turns[2:5] == play.game.turns[2:5]
