"""A game's shot ends on the thing that was found, and its checks ask for it."""

import pytest

from support.pictures import room
from support.scripted import ScriptedEditor, ScriptedVLM
from support.worlds import played, world
from worldstate.harness.game import Play
from worldstate.harness.loading import load_world
from worldstate.pipeline.loop import Backends, run_record
from worldstate.pipeline.record import Record, Settings


def opening_the_crate(key_in):
    play = Play.new(load_world("lighthouse"), start={"key_in": key_in})
    return play.transition(play.settle("open_crate"))


def test_a_found_thing_is_prompted_and_asked_about():
    transition = opening_the_crate("crate")
    found, crate = transition.must_see
    assert (found.question, crate.phrase) == ("Can you see the key?", "the big crate stands open")
    assert [check.presence for check in found.glances] == ["Is a key visible in this image?"]
    for prompt in (transition.ends_on, transition.edit_instruction, transition.video_prompt):
        assert "the key is in plain view" in prompt.lower()
    assert found.question not in [question.text for question in transition.checklist(draft=True).questions]


def test_an_outcome_that_looks_like_another_is_checked_by_its_narration():
    transition = opening_the_crate("net")
    assert [seen.phrase for seen in transition.must_see] == ["the big crate stands open", "It holds nothing but straw"]
    assert "key" not in f"{transition.edit_instruction} {transition.video_prompt}"


def test_an_open_crate_with_no_key_fails_and_is_painted_again(cache):
    transition = opening_the_crate("crate")
    transition = transition.but(
        before=transition.before.but(last_frame=cache.put(room())), must_see=transition.must_see[:1]
    )
    vlm = ScriptedVLM(belief=lambda pictures, question: 0.1, small=True)
    editor = ScriptedEditor()
    record = Record(transition=transition.but(never_see=()), settings=Settings(edit_attempts=2))
    record = run_record(record, Backends(cache, vlm, editor), until="render")
    assert record.still.failures == ["Can you see the key?"]
    assert editor.requests[1].instruction.startswith("Above all, at the end, the key is in plain view.")


@pytest.mark.parametrize(
    ("bag", "shows", "questions"),
    [
        ("values: [gold_coins]", "Gold coins spill out", ["Can you see the gold coins?"]),
        ("values: [gold_coins]", "Gold coins spill out of its pockets", ["Can you see the gold coins?"]),
        ("values: [gold_coins]", "Gold coins spill out. She pockets them", []),
        ("values: [gold_coins]", "She slips the gold coins into her bag", []),
        ("values: [gold_coins]", "She finds gold coins and hides them", []),
        ("values: [gold_coins]", "Something spills out", []),
        ("values: [gold_coins], hidden: true", "Gold coins spill out", []),
        ("values: [gold_coins], start: gold_coins", "Gold coins spill out", []),
        ("looks: {gold_coins: her purse bulges}", "Gold coins spill out", ["Which is true of the image?"]),
    ],
)
def test_only_a_new_named_thing_with_no_look_of_its_own_is_a_find(bag, shows, questions):
    play = played(
        world(f"""
        state: {{bag: {{type: set, {bag}}}}}
        actions: {{dig: {{does: She digs, do: "give(bag, gold_coins)", shows: {shows}}}}}
    """)
    )
    assert [seen.question for seen in play.transition(play.settle("dig")).must_see] == questions
