"""From a settled turn to a prompt, a checked clip, the ledger and the replay film."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.pictures import BLUE, GREEN, RED, flat, room, with_spot
from support.scripted import ScriptedEditor, ScriptedRenderer, ScriptedVLM
from support.worlds import CELLAR, played, world
from worldstate.backends.draft import DraftEditor, DraftRenderer
from worldstate.errors import InputError
from worldstate.harness.analysis.twins import find_twins
from worldstate.harness.game import Game, Play
from worldstate.harness.hud import Caption, hud_layer
from worldstate.harness.intent import split_actions
from worldstate.harness.loading import example_worlds, load_world
from worldstate.judge.checklist import judge
from worldstate.media.store import Store
from worldstate.media.video import read_frames, read_header, sample_frames
from worldstate.pipeline.episodes.episode import Episode
from worldstate.pipeline.episodes.folder import write_episode
from worldstate.pipeline.episodes.turn import take_turn
from worldstate.pipeline.loop import Backends
from worldstate.pipeline.record import Record, Settings
from worldstate.scene.motion import render_still
from worldstate.state.state import Observation

WORLDS = [world(), *map(load_world, example_worlds())]


def test_a_turn_compiles_to_a_prompt_and_a_checklist():
    play = played(world(), "read")
    transition = play.transition(play.settle("speak"))
    assert transition.video_prompt == (
        "Ink drawing. At first: the hatch is shut. The monk speaks to the hatch. Daylight pours in. "
        "The shot ends on this, held for its last second: the hatch stands open."
    )
    ending, *violations = transition.checklist().questions
    assert (ending.expected, ending.options) == (
        "the hatch stands open",
        ("the hatch is buckled", "the hatch is shut", "the hatch stands open"),
    )
    assert [sight.phrase for sight in transition.never_see] == ["the hatch is buckled", "The wood groans"]
    assert [(question.expected, question.scope) for question in violations] == [("no", "clip")] * 2


def test_a_preview_is_not_asked_about_narration_that_it_cannot_show():
    play = played(world(more="scene: {}"), "read")
    transition = play.transition(play.settle("speak"))
    left_out = set(transition.checklist().questions) - set(transition.checklist(draft=True).questions)
    assert [question.text.rpartition(": ")[2] for question in left_out] == ["The wood groans?"]


def test_looks_that_end_and_cast_who_enter_are_prompted_and_checked():
    night = world("""
        cast: {ghost: {looks: a pale ghost, when: not fire}}
        state:
          fire: {type: bool, start: true, looks: {true: flames rise}}
          bag: {type: set, start: key, looks: {key: she holds a key}}
        actions: {douse: {does: She douses the fire, do: "fire = false; take(bag, key)"}}
    """)
    transition = played(night).transition(played(night).settle("douse"))
    expected = [question.expected for question in transition.checklist().questions]
    assert expected == [
        "it is not the case that flames rise",
        "it is not the case that she holds a key",
        "a pale ghost is in the picture",
    ]
    assert all(phrase in transition.video_prompt for phrase in expected)


def test_an_opponents_other_moves_are_forbidden_too():
    plays = (played(load_world("duel"), seed=seed) for seed in range(20))
    play = next(play for play in plays if play.settle("guard").fired_rules[1].name == "golem.swipe")
    assert "the golem's chest glows bright orange" in [
        s.phrase for s in play.transition(play.settle("guard")).never_see
    ]


def test_a_hidden_variable_has_no_look_even_if_given_one():
    play = played(world(CELLAR.replace("hidden: true", "hidden: true, looks: {true: SECRET, false: SECRET too}")))
    for action in ("read", "speak"):
        transition = play.transition(play.settle(action))
        assert "SECRET" not in transition.model_dump_json()


@given(st.sampled_from(WORLDS), st.integers(0, 99), st.lists(st.integers(0, 20), min_size=1, max_size=6))
def test_no_prompt_holds_a_rule_a_hidden_name_or_a_forbidden_outcome(source, seed, picks):
    play = Play.new(source, seed)
    for pick in picks:
        if play.legal:
            turn_result = play.settle(play.legal[pick % len(play.legal)])
            transition = play.transition(turn_result)
            prompts = f"{transition.video_prompt} {transition.edit_instruction}".lower()
            secrets = [path for path, variable in source.state.items() if variable.hidden]
            assert not [
                text for text in (*secrets, "=", *(s.phrase.lower() for s in transition.never_see)) if text in prompts
            ]
            play = play.after(turn_result)


def film(play, backends, folder, *actions, **settings):
    play, _ = Episode(backends, Settings(**{"length": 5, **settings}), folder).run(play, actions)
    return play, [Record.read(folder / turn.record) for turn in play.game.turns]


class Watcher(ScriptedVLM):
    """Believes whichever options and questions contain one of its words for the frame."""

    def __init__(self, words_for, *replies):
        super().__init__(*replies)
        self.words_for = words_for

    def view(self, context, monitor):
        view, words = super().view(context, monitor), self.words_for(context[-1])
        view.choose = lambda question, options: [
            0.9
            if any(word in (question[-1] if option == "yes" else option) for word in words)
            else 0.2
            if option == "no"
            else 0.05
            for option in options
        ]
        return view


def test_a_clip_with_the_wrong_ending_is_rendered_again(cache, tmp_path):
    vlm = Watcher(
        lambda frame: ["stands open"] if frame.getpixel((frame.width // 2, frame.height // 2))[0] > 200 else ["buckled"]
    )
    renderer = ScriptedRenderer(lambda request: with_spot(request.first, (BLUE, RED)[request.seed]))
    play = Play.new(world(more="scene: {}"), start={"knows_word": True})
    play, (record,) = film(play, Backends(cache, vlm, None, renderer), tmp_path, "speak")
    assert [take.verdict.status for take in record.takes] == ["fail", "pass"]
    assert (play.game.turns[0].clip, play.state.last_frame) == (record.takes[1].clip, record.takes[1].last_frame)


WATCHED = """
    state:
      door: {type: enum, looks: {shut: the door is shut, open: the door is open}}
      sky: {type: enum, observed: true, looks: {clear: the sky is clear, wet: it is raining}}
      birds: {type: int, min: 0, max: 5, observed: true, ask: "How many birds are there?"}
    actions: {wait: Time passes}
    endings: {soaked: sky == 'wet' and birds == 3}
    scene: {}
"""


def test_only_observed_variables_are_admitted_and_only_within_their_type(cache, tmp_path):
    vlm = Watcher(lambda frame: ["is open", "raining"], {"number": 40}, {"number": 3})
    backends = Backends(cache, vlm, None, ScriptedRenderer())
    play, _ = film(Play.new(world(WATCHED)), backends, tmp_path, "wait", "wait")
    first = play.game.turns[0].state
    assert first.ledger == {"door": "shut", "sky": "wet", "birds": 0}
    assert [(o.path, o.rejected) for o in first.observations] == [
        ("sky", ""),
        ("birds", "outside its type"),
        ("door", "only rules change it"),
    ]
    assert (play.ending, play.state.ledger_sources) == ("soaked", {"sky": "observed", "birds": "observed"})
    assert Play.resume(play.world, Game.read(tmp_path / "game.json")).game == play.game


def test_a_state_from_outside_cannot_change_what_rules_own():
    play = Play.new(world(WATCHED))
    forged = play.state.but(ledger={"door": "open"}, observations=(Observation(path="door", value="open"),))
    assert play.after(play.settle("wait"), forged).ledger["door"] == "shut"


def test_the_hud_is_on_the_film_alone_and_a_change_of_place_is_a_cut(cache, tmp_path):
    renderer = ScriptedRenderer(lambda request: with_spot(request.first, GREEN, 5 + request.seed))
    play, records = film(
        Play.new(load_world("lighthouse")),
        Backends(cache, renderer=renderer),
        tmp_path,
        "wait",
        "wait",
        "go_to_wood",
        "rest",
    )
    assert (
        [record.transition.cut for record in records]
        == [turn.cut for turn in play.game.turns]
        == [True, False, True, False]
    )
    carried = [cache.get(record.take.last_frame) for record in records]
    assert [request.first == last for request, last in zip(renderer.requests[1:], carried, strict=False)] == [
        True,
        False,
        True,
    ]
    frames = list(read_frames(write_episode(play, cache, tmp_path)["film"]))
    assert len(frames) == 4 * (5 - 1) + 1 + 1
    panel = (slice(8, 40), slice(8, 90))
    assert np.asarray(frames[4])[panel].mean() < np.asarray(carried[0])[panel].mean() - 30


def test_the_hud_shows_what_it_is_told_to_and_nothing_hidden():
    def drawn(**changes):
        return hud_layer(world(), {**world().start, **changes}, Caption(1, "read", "Words.", ("read#1",)), (832, 480))

    def bar(layer):
        return (np.asarray(layer)[..., :3] == (92, 200, 132)).all(axis=2).sum()

    assert bar(drawn(breath=3)) / bar(drawn()) == pytest.approx(0.5, abs=0.05)
    assert bar(drawn(breath=0)) == 0
    assert drawn(**{"monk.inventory": ("book",)}) != drawn() == drawn(knows_word=True)


@pytest.mark.parametrize("takes_control", [False, True])
def test_the_scene_guides_the_future_frame_and_a_renderer_that_takes_control(cache, tmp_path, takes_control):
    editor, renderer = (
        ScriptedEditor(lambda request: with_spot(request.frame, GREEN, 20 + len(request.references))),
        ScriptedRenderer(),
    )
    renderer.takes_control = takes_control
    renderer.canvas = renderer.canvas.but(width=832, height=480)
    _, (record,) = film(Play.new(load_world("conjuror")), Backends(cache, None, editor, renderer), tmp_path, "tap")
    (opening, *future), (request,), staging = editor.requests, renderer.requests, record.transition.staging
    assert (
        opening.frame == render_still(staging.keys[0], (832, 480))
        and "a conjuror in a purple coat" in opening.instruction
    )
    assert (request.staging, request.last) == (staging if takes_control else None, cache.get(record.still.frame))
    assert [edit.references for edit in future] == [(render_still(staging.keys[-1], (832, 480)),)]
    assert all("Picture 2 shows a plain 3D layout" in edit.instruction for edit in future)


def test_a_renderer_that_follows_the_scene_is_given_no_storyboard_to_end_on(cache, tmp_path):
    renderer = ScriptedRenderer()
    renderer.takes_control = True
    film(Play.new(load_world("conjuror")), Backends(cache, None, DraftEditor(), renderer), tmp_path, "tap")
    assert [request.last for request in renderer.requests] == [None]


def test_another_control_strength_films_a_turn_again(cache, tmp_path):
    renderer = ScriptedRenderer()
    renderer.takes_control = True
    for strength in (1, 0.6, 0.6):
        episode = Episode(Backends(cache, renderer=renderer), Settings(control_strength=strength), tmp_path)
        episode.run(Play.new(load_world("conjuror")), ["tap"])
    assert [request.control_strength for request in renderer.requests] == [1, 0.6]


def test_a_first_frame_from_the_scene_has_the_renderers_own_size(cache, tmp_path):
    renderer = ScriptedRenderer()
    _, (record,) = film(Play.new(load_world("conjuror")), Backends(cache, renderer=renderer), tmp_path, "tap")
    first = cache.get(record.transition.before.last_frame)
    assert first.size == (renderer.canvas.width, renderer.canvas.height)


def test_a_turn_is_saved_and_a_refusal_is_not(cache, tmp_path):
    def take(play, text, folder):
        return take_turn(play, text, get_reasoner=pytest.fail, folder=folder, cache=cache)

    first = take(Play.new(world()), "read", tmp_path / "first")
    assert first.describe().startswith("Turn 1: The monk reads")
    assert Game.read(tmp_path / "first" / "game.json") == first.play.game

    second = take(first.play, "read", tmp_path / "second")
    assert second.play is first.play
    assert second.describe() == second.as_json()["refused"] == "'read' is refused. It needs: not knows_word."
    assert not (tmp_path / "second").exists()


def test_first_frames_come_from_images_or_are_painted_with_the_cast(cache, tmp_path):
    room(1).save(tmp_path / "first.png")
    flat(RED).save(tmp_path / "ann.png")
    text = """
        image: first.png
        cast: {ann: {looks: a tall woman, image: ann.png}, cat: {looks: a black cat, place: hall}}
        places: {hall: a long hall, yard: a muddy yard}
        actions: {wait: She waits, out: {does: She steps out, do: place = 'yard'}}
    """
    editor, renderer = ScriptedEditor(lambda request: room(2)), ScriptedRenderer()
    play = Play.new(world(text, folder=tmp_path))
    Episode(Backends(cache, None, editor, renderer), Settings(), tmp_path, future_frame=False).run(
        play, ["wait", "out"]
    )
    assert [request.first for request in renderer.requests] == [room(1), room(2)]
    (cut,) = editor.requests
    assert cut.references == (flat(RED),) and "muddy yard" in cut.instruction and "cat" not in cut.instruction
    with pytest.raises(InputError, match="an editor is needed"):
        film(play, Backends(cache, renderer=renderer), tmp_path, "out")


def test_a_world_without_a_scene_drafts_as_a_storyboard(cache, tmp_path):
    play, (record,) = film(
        Play.new(world()), Backends(cache, ScriptedVLM(), DraftEditor(), DraftRenderer()), tmp_path, "speak"
    )
    assert (record.verdict.status, record.draft) == ("unscored", True)
    assert read_header(write_episode(play, cache, tmp_path)["film"]).draft


def test_the_real_vlm_tells_rendered_twins_apart_and_rejects_a_swapped_clip(smolvlm, cache, tmp_path):
    conjuror = load_world("conjuror")
    (twins,) = find_twins(conjuror)
    backends = Backends(cache, smolvlm, None, DraftRenderer())
    games = [Play.new(conjuror, start=side.before) for side in twins.sides]
    records = [film(play, backends, tmp_path, "tap", judge_frames=3)[1][0] for play in games]
    assert len({record.transition.before.last_frame for record in records}) == 1
    assert [(record.verdict.status, record.verdict.draft) for record in records] == [("pass", True)] * 2
    for record, other in (records, records[::-1]):
        assert cache.get(record.state.last_frame) == render_still(record.transition.staging.keys[-1], (832, 480))
        swapped = judge(
            smolvlm, cache, sample_frames(Store(tmp_path).clip_path(other.take.clip), 3), record.transition.checklist()
        )
        assert [answer.status for answer in swapped.answers] == ["fail", "fail"]


def test_scripts():
    script = "\ufeffread, I wave at it\r\n# skip\n\nYes, please\nspeak"
    assert split_actions(world(), script) == ["read", "I wave at it", "Yes, please", "speak"]


ROUND = """
title: The round
places: {yard: a yard, hall: a hall, roof: a roof}
state: {steps: {type: int, start: 0, min: 0, max: 99}}
actions:
  pace: {does: The guard paces, do: steps += 1}
  to_hall: {does: The guard enters the hall, do: "place = 'hall'"}
  to_roof: {does: The guard climbs to the roof, do: "place = 'roof'"}
scene:
  objects: {guard: {shape: figure, at: [steps * 0.2, 0, 0]}}
  places: {hall: {floor: brown}, roof: {sky: navy}}
"""


def test_fifteen_turns_cross_three_places_and_a_redo_stops_at_the_next_cut(cli, tmp_path, monkeypatch):
    renderer = ScriptedRenderer(lambda request: with_spot(request.first, radius=3 + request.seed // 10))
    monkeypatch.setattr("worldstate.backends.local.LocalModels.renderer", lambda *_: renderer)
    (tmp_path / "w.yaml").write_text(f"format: worldstate/world@1{ROUND}")
    actions = ["pace"] * 5 + ["to_hall"] + ["pace"] * 4 + ["to_roof"] + ["pace"] * 4
    play = ("play", tmp_path / "w.yaml", "--no-judge", "--no-future-frame", "--json")
    assert (
        cli(*play, "--out", tmp_path / "out", "--actions", ",".join(actions), "--width", 160).json["state"]["steps"]
        == 13
    )
    assert read_header(tmp_path / "out" / "film.mp4").length == 15 * (9 - 1) + 1 + 2
    before = Game.read(tmp_path / "out" / "game.json")
    renderer.requests.clear()
    cli(*play, "--resume", tmp_path / "out", "--redo", "8=300")
    after = Game.read(tmp_path / "out" / "game.json")
    assert [request.seed for request in renderer.requests] == [300, 80, 90]
    assert [n for n, (a, b) in enumerate(zip(before.turns, after.turns, strict=True), 1) if a.clip != b.clip] == [
        8,
        9,
        10,
    ]
    assert "Seams and drift" in (tmp_path / "out" / "report.html").read_text()
