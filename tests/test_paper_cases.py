"""The situations of the StateAgent paper's figures 4 and 6 to 13, given the right reading and changes."""

import pytest
from pydantic import TypeAdapter

from support.pictures import room
from support.scripted import ScriptedVLM
from worldstate.agent.parse import Shot, parse
from worldstate.agent.writing.transition import build_transition
from worldstate.media.images import image_hash
from worldstate.state.apply import apply_changes
from worldstate.state.changes import Change

FRAMES = [room(seed, (96, 64)) for seed in range(6)]


def add(entity, type="object", appearance="", **more):
    """Returns the JSON of a change that adds an entity, which is named after its id."""
    return {
        "op": "add",
        "entity": entity,
        "name": entity.replace("_", " "),
        "type": type,
        "appearance": appearance,
        **more,
    }


def do(op, entity, **more):
    """Returns the JSON of any change to one entity."""
    return {"op": op, "entity": entity, **more}


def into(entity, relation, host, visible=False, op="move", **more):
    """Returns the JSON of a change that moves an entity, or with `op="take"` a part of it, to a host."""
    return do(op, entity, relation=relation, host=host, visible=visible, **more)


@pytest.fixture
def play(cache):
    """Returns a function that parses a clip and applies the next shot's changes.

    Its `events` are pairs of a frame's number and a change, and `seen` lists the frames that show each entity.
    """

    def run(events, seen, action, *changes):
        reading = {
            "events": [{"frame": frame, "seen": True, "change": change} for frame, change in events],
            "sightings": [{"entity": entity, "frames": frames} for entity, frames in seen.items()],
        }
        # The VLM is surest of each thing in a whole frame, so references are not cropped.
        vlm = ScriptedVLM(reading, belief=lambda pictures, question: 0.9 if pictures[0] in FRAMES else 0.1)
        before = parse(vlm, cache, [Shot(FRAMES)])
        after = apply_changes(before, TypeAdapter(list[Change]).validate_python(changes), "inferred")
        transition = build_transition(before, after, action)
        return transition, transition.before, transition.after

    return run


def sent_references(transition):
    """Returns the frame number and staleness of each reference that reaches the editor, by entity."""
    numbers = {image_hash(frame): number for number, frame in enumerate(FRAMES, 1)}
    _, sent_frames = transition.edit_brief(max_references=9)
    sent = [image for image in transition.references if image.frame in sent_frames]
    return {image.entity: (numbers[image.frame], image.stale) for image in sent}


def phrases(expectations):
    return [expectation.phrase for expectation in expectations]


def test_figure_4_the_apple_is_still_in_the_box(play):
    things = [add("apple", appearance="green"), add("banana"), add("box", "container", closure="open")]
    transition, before, after = play(
        [*((1, thing) for thing in things), (4, into("apple", "inside", "box"))],
        {"apple": [2], "banana": [1], "box": [6]},
        "She tips the box towards us.",
        do("open", "box"),
    )
    assert (before.entity("apple").visible, after.entity("apple").visible) == (False, True)
    assert sent_references(transition) == {"apple": (2, False)}
    assert "the apple, green, inside the box" in transition.edit_instruction
    assert not any("banana" in phrase for phrase in phrases(transition.must_see))
    assert after.entity("banana") == before.entity("banana")
    assert phrases(transition.never_see) == ["nothing inside the box", "more than one apple"]


def test_figure_6_the_bread_comes_out_toasted(play):
    things = [add("bread", appearance="white slice"), add("toaster", "container"), add("man", "person")]
    transition, _, after = play(
        [*((1, thing) for thing in things), (4, into("bread", "inside", "toaster"))],
        {"bread": [1]},
        "It pops, and he holds up the slice.",
        do("alter", "bread", appearance="golden brown slice", condition="toasted"),
        into("bread", "held_by", "man", visible=True),
    )
    assert transition.ends_on.startswith("We see the bread, golden brown slice, toasted, held by the man.")
    assert after.entity("bread").sources["condition"] == "inferred"
    assert sent_references(transition) == {"bread": (1, True)}
    assert "before it changed" in transition.edit_brief(2)[0]
    assert not any(question.references for question in transition.checklist().questions)


def test_figure_7_she_comes_out_in_the_dress(play):
    things = [add("woman", "person", "grey top"), add("dress", appearance="yellow, floral"), add("curtain", "fixture")]
    events = [(2, into("dress", "held_by", "woman", True)), (4, into("woman", "behind", "curtain", True))]
    transition, before, after = play(
        [*((1, thing) for thing in things), *events, (5, do("close", "curtain"))],
        {"woman": [1], "dress": [2]},
        "The curtain is drawn back, and she has changed.",
        into("dress", "worn_by", "woman"),
        do("alter", "woman", appearance="in a yellow floral dress"),
        do("open", "curtain"),
    )
    assert not before.entity("woman").visible and not before.entity("dress").visible
    assert after.entity("woman").visible and after.entity("dress").visible
    assert "the dress, yellow, floral, worn by the woman" in transition.ends_on
    assert sent_references(transition) == {"woman": (1, True), "dress": (2, False)}


def test_figure_8_he_still_has_the_bottle_and_not_the_towel(play):
    things = [add("man", "person"), add("bottle", appearance="blue"), add("towel"), add("bench"), add("door")]
    events = [(1, into(thing, "on", "bench", True)) for thing in ("bottle", "towel")]
    events += [(2, into("bottle", "held_by", "man", True)), (4, into("man", "behind", "door", True))]
    transition, before, after = play(
        [*((1, thing) for thing in things), *events, (5, do("close", "door"))],
        {"man": [3], "bottle": [3], "towel": [1]},
        "The door swings open.",
        do("open", "door"),
    )
    assert [entity.id for entity in before.entities if not entity.visible] == ["man", "bottle"]
    assert "the bottle, blue, held by the man" in transition.ends_on
    assert after.placement("towel").object == "bench"
    assert sent_references(transition) == {"man": (3, False), "bottle": (3, False)}
    assert len(transition.edit_brief(2)[1]) == 1


def test_figure_9_the_tea_pot_pours_red(play):
    things = [add("teapot", "container", closure="closed"), add("glass", "container", transparent=True)]
    things += [add("water", "substance", "clear"), into("water", "inside", "teapot"), add("powder", "substance", "red")]
    mix = {"op": "mix", "parts": ["water", "powder"], "entity": "punch", "name": "punch", "appearance": "red liquid"}
    transition, before, after = play(
        [*((1, thing) for thing in things), (4, into("powder", "inside", "teapot")), (5, mix)],
        {"powder": [2]},
        "She fills the glass from the pot.",
        into("punch", "inside", "glass", True, "take", part="poured"),
    )
    assert [before.entity(part).visibility for part in ("water", "powder", "punch")] == ["gone", "gone", "hidden"]
    assert before.entity("punch").sources["appearance"] == "inferred"
    assert transition.ends_on.startswith("We see the punch, red liquid, inside the glass.")
    assert after.placement("punch").object == "teapot" and not after.entity("punch").visible
    assert sent_references(transition) == {}


def test_figure_10_blue_and_yellow_come_out_green(play):
    things = [add(f"{colour}_paint", "substance", colour) for colour in ("blue", "yellow")]
    things += [add("cup", "container"), add("paper", appearance="white")]
    pours = [(n, into(f"{c}_paint", "inside", "cup", op="take", part=c)) for n, c in ((2, "blue"), (3, "yellow"))]
    mix = {"op": "mix", "parts": ["blue", "yellow"], "entity": "mixed", "name": "paint", "appearance": "green"}
    transition, before, after = play(
        [*((1, thing) for thing in things), *pours, (5, mix)],
        {"blue_paint": [1], "yellow_paint": [1]},
        "He wipes the stick on the paper.",
        into("mixed", "on", "paper", True, "take", part="smear"),
    )
    assert [relation.subject for relation in before.contents("cup")] == ["mixed"]
    assert transition.ends_on.startswith("We see the paint, green, on the paper.")
    assert after.entity("blue_paint").visible and after.entity("yellow_paint").visible
    assert sent_references(transition) == {}


def test_figure_11_the_woman_is_behind_the_door_though_the_prompt_omits_her(play):
    things = [add("door", "fixture", closure="closed"), add("woman", "person", "denim jacket"), add("bag")]
    transition, _, _ = play(
        [
            *((1, thing) for thing in things),
            (1, into("bag", "held_by", "woman", True)),
            (5, into("woman", "behind", "door")),
        ],
        {"woman": [3], "bag": [2], "door": [6]},
        "The door opens.",
        do("open", "door"),
    )
    assert "the woman, denim jacket, behind the door" in transition.video_prompt
    assert "the bag held by the woman" in transition.video_prompt
    assert sent_references(transition) == {"woman": (3, False), "bag": (2, False)}


def test_figure_12_nine_less_five_leaves_four(play):
    things = [add("box", "container"), add("candies", count=9), into("candies", "inside", "box", True)]
    take = do("take", "candies", part="taken", count=5, location="on the table", visible=True)
    transition, before, after = play(
        [*((1, thing) for thing in things), (3, do("hide", "candies")), (5, take)],
        {"candies": [1], "taken": [6]},
        "He shows what is left in the box.",
        do("open", "box"),
    )
    assert [(e.count, e.visible) for e in before.entities[1:]] == [(4, False), (5, True)]
    assert after.entity("candies").visible
    assert "Are there exactly 4 candies inside the box?" in [q.text for q in transition.checklist().questions]
    assert sent_references(transition) == {"candies": (1, True)}


@pytest.mark.parametrize(
    "shuffle",
    [
        [do("swap", "cup_a", other="cup_b")],
        [do("alter", "cup_a", location="on the right"), do("alter", "cup_b", location="on the left")],
    ],
)
def test_figure_13_the_marble_goes_with_its_cup(play, shuffle):
    cups = [
        {**add(f"cup_{n}", closure="closed", location=f"on the {side}"), "name": "cup"}
        for n, side in (("a", "left"), ("b", "right"))
    ]
    peek = [do("open", "cup_a"), add("marble", appearance="green"), into("marble", "under", "cup_a", True)]
    transition, before, _ = play(
        [*((1, cup) for cup in cups), *((2, c) for c in peek), (3, do("close", "cup_a")), *((5, c) for c in shuffle)],
        {"marble": [2]},
        "He lifts both cups.",
        do("open", "cup_a"),
        do("open", "cup_b"),
    )
    assert not before.entity("marble").visible
    assert transition.ends_on.startswith("We see the marble, green, under the cup on the right.")
    # One cup is rightly empty, so an empty cup is no violation.
    assert [phrase for phrase in phrases(transition.never_see) if "marble" in phrase or "nothing" in phrase] == [
        "more than one marble"
    ]
    assert sent_references(transition) == {"marble": (2, False)}
