"""The prompts and questions that are written for other models."""

import pytest

from support.pictures import room, with_spot
from support.reading import HIDES, REVEALS, read
from support.reasoner import ScriptedReasoner, Slip
from support.scripted import ScriptedEditor, ScriptedRenderer, ScriptedVLM, reveal
from worldstate.agent.writing.differences import Difference
from worldstate.agent.writing.ending import write_ending
from worldstate.agent.writing.faithfulness import MAX_WORDS, is_faithful
from worldstate.agent.writing.transition import build_transition, clauses_naming_nothing_hidden
from worldstate.pipeline.loop import Backends, step
from worldstate.pipeline.record import Record, Settings
from worldstate.state.apply import apply_changes
from worldstate.state.changes import Open
from worldstate.state.corrections import correct
from worldstate.state.state import Entity, State

SETUP = """add tin
tin.location = on the left
add coins
coins.count = 4
coins in tin
tin.closure = closed
add safe
add ruby
ruby in safe
safe.closure = closed"""
BEFORE = correct(State(), SETUP)
AFTER = apply_changes(BEFORE, [Open(entity="tin")], "inferred")
PLAIN = "We see the 4 coins inside the tin on the left. We see the open tin on the left. We also see the safe."


def ending(text, action="The tin is opened."):
    """Returns the ending that is used when the reasoner writes this text, and the question that it was asked."""
    reasoner = ScriptedReasoner({"": {"ending": Slip(text)}})
    return write_ending(reasoner, BEFORE, AFTER, action), reasoner.questions("ending")[0]


def test_the_reasoners_prose_is_used_when_it_states_every_fact():
    prose = "Four coins gleam inside the open tin on the left. A safe stands nearby."
    assert ending(prose)[0] == prose


@pytest.mark.parametrize(
    "prose",
    [
        "Coins gleam inside the open tin on the left.",
        "Five coins gleam inside the open tin on the left.",
        "Four coins gleam inside the open tin on the right.",
        "Four coins gleam inside the open tin on the left. A ruby waits in the safe.",
        "Four coins gleam inside the open tin on the left. A safe stands on the right.",
        "Four coins gleam inside the open tin, held up by a boy on the left.",
        "The open tin on the left has no four coins in it.",
        "Four coins lie far from the open tin on the left.",
        "Four coins gleam inside the open tin on the left. A shepherd waits at the gate.",
        "Four coins (old) gleam inside the open tin on the left.",
        "A safe stands by. Four coins gleam inside the open tin on the left.",
        f"Four coins gleam inside the open tin on the left{', so' * MAX_WORDS}.",
        "",
        "Four coins gleam inside the open tin on the left, along with the safe.",
        "Four coins gleam inside the open tin on the left. The safe is closed.",
    ],
    ids=[
        "no count",
        "wrong count",
        "wrong side",
        "hidden thing",
        "invented side",
        "side of another",
        "denied",
        "not inside",
        "from an example",
        "brackets",
        "fact comes late",
        "long",
        "empty",
        "another thing inside",
        "added closure",
    ],
)
def test_unfaithful_prose_gives_way_to_plain_sentences(prose):
    assert ending(prose)[0] == PLAIN


def test_a_hidden_thing_reaches_neither_the_writer_nor_the_editor():
    action = "Thinking of the ruby, she opens the tin."
    assert "ruby" not in ending("", action)[1]
    assert "ruby" not in build_transition(BEFORE, AFTER, action).edit_instruction


def test_the_light_is_kept_only_if_it_should_be():
    assert "the light" in build_transition(BEFORE, AFTER, "Go.").edit_instruction.rpartition("Keep")[2]
    assert "The light changes" in build_transition(BEFORE, AFTER, "Dusk falls.", relights=True).edit_instruction


def test_each_question_asks_one_thing():
    assert [question.text for question in build_transition(BEFORE, AFTER, "Go.").checklist().questions] == [
        "Does the video show what is inside the tin?",
        "Can you see the coins?",
        "Are there exactly 4 coins?",
        "Are the coins inside the tin on the left?",
        "Is the tin open?",
        "Is there nothing inside the tin?",
        "Are there ever more than 4 coins in one frame?",
    ]


def test_a_failed_still_and_a_failed_clip_are_tried_again_with_the_failed_fact_first(cache):
    editor = ScriptedEditor(lambda request: with_spot(request.frame, radius=20 + request.seed))
    renderer = ScriptedRenderer()
    vlm = ScriptedVLM(belief=lambda _, question: 0.9 if "more than" in question or "nothing" not in question else 0.1)
    settings = Settings(edit_attempts=2, render_attempts=2)
    record = Record(transition=reveal(cache, boundary=room()), settings=settings)
    while record.next_stage:
        record = step(record, Backends(cache, vlm, editor, renderer))
    for first, second in ([r.instruction for r in editor.requests], [r.prompt for r in renderer.requests]):
        assert second == f"Show exactly one apple. {first}"
    assert record.takes[1].prompt == renderer.requests[1].prompt


def test_a_change_of_light_is_told_without_the_thing_that_is_hidden():
    instruction = build_transition(
        AFTER, BEFORE, "She shuts the ruby away and dims the lamp.", relights=True
    ).edit_instruction
    assert "Dims the lamp." in instruction and "ruby" not in instruction


def test_where_nothing_is_known_the_editor_is_told_only_the_action():
    transition = build_transition(State(), State(), "It rains.")
    assert (transition.ends_on, transition.video_prompt) == ("", "It rains.")
    assert "It rains. Keep the camera" in transition.edit_instruction


def test_camera_directions_are_left_out_of_the_end_picture():
    prose = "Four coins gleam inside the open tin on the left."
    assert ending(f"{prose} Fixed camera, medium shot.")[0] == prose


@pytest.mark.parametrize(
    ("ending", "accepted"),
    [
        ("Inside the open drawer lies the apple.", True),
        ("The apple isn't inside the open drawer.", False),
        ("The apple sits on the open drawer in the sun.", False),
        ("Two apples lie inside the open drawer.", False),
        ("The open drawer is inside the apple.", False),
    ],
)
def test_an_ending_with_the_right_words_in_a_false_sentence_is_refused(ending, accepted):
    assert is_faithful(ending, Difference.between(read(HIDES)[0], read(HIDES, REVEALS)[0])) == accepted


def test_a_hidden_things_noun_in_the_name_of_the_place_does_not_cost_the_editor_its_action():
    state = State(entities=(Entity(id="toy", name="toy", visibility="hidden"),))
    action = "Back in the toy shop. Ada waves, and pats the toy."
    assert clauses_naming_nothing_hidden(state, action, place="toy shop") == "Back in the toy shop. Ada waves."
