"""The Parse and Update stages, with a scripted VLM that is large or small."""

import pytest
from PIL import ImageFilter

from support.pictures import RED, room
from support.reasoner import names
from support.scripted import ScriptedVLM, shut_box
from worldstate.agent.parse import Shot, match_prompts, parse
from worldstate.agent.update import update
from worldstate.agent.vision.crops import WINDOWS, crop, find_box
from worldstate.backends.draft import storyboard
from worldstate.backends.protocols import SILENT
from worldstate.errors import InputError
from worldstate.media.images import image_hash
from worldstate.media.moments import choose_moments
from worldstate.state.state import State
from worldstate.state.words import state_lines

FRAMES = [room(seed, (96, 64)) for seed in range(4)]
CUP = {"op": "add", "entity": "cup", "name": "cup", "type": "container", "appearance": "white"}


def reading(*events, **sightings):
    """Returns a large VLM's reply. An event is a frame's number and a change, and a sighting lists frames."""
    return {
        "events": [{"frame": frame, "seen": True, "change": change} for frame, change in events],
        "sightings": [{"entity": entity, "frames": frames} for entity, frames in sightings.items()],
    }


def whole_frames(pictures, question):
    """Returns a VLM's belief that is high only for an uncropped frame."""
    return 0.9 if pictures[0].size == room().size else 0.1


def test_clips_are_read_in_order_on_top_of_an_earlier_state(cache):
    vlm = ScriptedVLM(reading((1, CUP)), reading())
    state = parse(vlm, cache, match_prompts([FRAMES[:2], FRAMES[2:]], ["first", "second"]), shut_box(cache))
    assert [pictures for pictures, _ in vlm.asked] == [FRAMES[:2], FRAMES[2:]]
    assert "cup: cup" in vlm.asked[1][1] and '"second"' in vlm.asked[1][1]
    assert [entity.id for entity in state.entities] == ["box", "apple", "cup"]
    assert (state.last_frame, state.turn) == (image_hash(FRAMES[-1]), 3)


def test_the_prompt_is_evidence_only_when_asked_and_only_once(cache):
    vlm = ScriptedVLM(*[reading()] * 3)
    parse(vlm, cache, [Shot(FRAMES, "text")])
    parse(vlm, cache, match_prompts([FRAMES, FRAMES], ["text"]), prompt_is_evidence=True)
    assert ["only to name things" in text for _, text in vlm.asked] == [True, True, False]


def test_the_reference_is_the_sharpest_frame_since_the_look_changed(cache):
    frames = [room().filter(ImageFilter.GaussianBlur(radius)) for radius in (0, 3, 1, 2)]
    crack = {"op": "alter", "entity": "cup", "condition": "cracked"}
    state = parse(
        ScriptedVLM(reading((1, CUP), (2, crack), cup=[1, 2, 3, 4]), belief=whole_frames), cache, [Shot(frames)]
    )
    (reference,) = state.entity("cup").references
    assert (cache.get(reference.frame), reference.stale) == (frames[2], False)


def test_an_impossible_reading_is_sent_back_with_the_reason(cache):
    vlm = ScriptedVLM(reading((1, {"op": "open", "entity": "crate"})), reading((1, CUP)))
    state = parse(vlm, cache, [Shot(FRAMES)])
    assert state.get("cup") and not state.notes
    assert "No entity is called 'crate'" in vlm.asked[1][1]


def test_of_a_reading_that_stays_impossible_the_valid_part_is_kept_with_a_note(cache):
    vlm = ScriptedVLM(*[reading((1, CUP), (9, {"op": "open", "entity": "cup"}))] * 3)
    state = parse(vlm, cache, [Shot(FRAMES)])
    assert state.entity("cup").closure is None and "no frame 9" in state.notes[0]


def test_each_entity_is_cropped_by_the_vlms_box(cache):
    reply = reading((1, CUP))
    reply["sightings"] = [{"entity": "cup", "frames": [2], "box_frame": 2, "box": [500, 250, 750, 750]}]
    state = parse(ScriptedVLM(reply), cache, [Shot(FRAMES)])
    assert cache.get(state.entity("cup").references[0].frame) == FRAMES[1].crop((44, 11, 76, 53))


def test_without_boxes_the_crop_is_the_window_that_shows_the_thing_best():
    frame = room()
    frame.paste(RED, (frame.width - 30, 0, frame.width, 30))

    def share_of_red(pictures, question):
        picture = pictures[0]
        red_pixels = sum(count for count, colour in picture.getcolors(1 << 24) if colour == RED)
        return red_pixels * 20 / picture.width**2

    assert find_box(ScriptedVLM(belief=share_of_red), frame, "Is it there?", SILENT) == WINDOWS[2]
    only_in_whole = ScriptedVLM(belief=lambda pictures, question: 0.9 if pictures[0].size == frame.size else 0.2)
    assert crop(frame, find_box(only_in_whole, frame, "Is it there?", SILENT)) == frame


def test_frames_are_chosen_closer_together_where_things_change():
    frames = [room(min(max(index, 20), 26), (96, 64)).copy() for index in range(48)]
    indices = {id(frame): index for index, frame in enumerate(frames)}
    chosen = [indices[id(frame)] for frame in choose_moments(frames, 8)]
    assert (chosen[0], chosen[-1], len(set(chosen))) == (0, 47, 8)
    assert sum(20 <= index <= 26 for index in chosen) >= 4


def test_bad_requests(cache):
    with pytest.raises(InputError, match="prompt is empty"):
        update(ScriptedVLM(), cache, shut_box(cache), " ")
    with pytest.raises(InputError, match="no last frame"):
        update(ScriptedVLM(), cache, State(), "Go.")
    with pytest.raises(InputError, match="3 history clips and 2 prompts"):
        match_prompts([FRAMES] * 3, ["a", "b"])
    with pytest.raises(InputError, match="draft storyboard"):
        parse(ScriptedVLM(), cache, [Shot([storyboard(room(), "caption")])])


def small_vlm(visible, script, *replies):
    """Returns a VLM that sees each named thing in the listed whole frames, and agrees that the key is in the drawer."""

    def belief(pictures, question):
        if "visible" in question:
            index = FRAMES.index(pictures[0]) if pictures[0] in FRAMES else None
            return 0.95 if any(name in question and index in at for name, at in visible.items()) else 0.2
        return 0.9 if question == "Is the red key inside the oak drawer?" else 0.6

    return ScriptedVLM(*replies, belief=belief, small=True, script=script)


def test_small_questions_find_where_a_thing_went(cache):
    script = {
        "lies by": names(things="red key, blue jar, oak drawer, dog"),
        "pulls": names(things="drawer", reveal="opened"),
    }
    vlm = small_vlm({"red key": [0, 1], "drawer": range(4), "jar": range(4)}, script)
    state = parse(vlm, cache, [Shot(FRAMES, "A red key lies by a blue jar and an oak drawer. A dog watches.")])
    assert state_lines(state) == [
        "red_key: red key (object); inside oak_drawer; hidden",
        "blue_jar: blue jar (object); visible",
        "oak_drawer: oak drawer (object); visible",
    ]
    assert "names the dog, which the VLM did not see" in state.notes[0]
    assert cache.get(state.entity("red_key").references[0].frame) in FRAMES[:2]
    assert all(len(pictures) == 1 for pictures, _ in vlm.asked)
    assert update(vlm, cache, state, "He pulls the drawer out.").after.entity("red_key").visible
    unrelated = update(vlm, cache, state, "He yawns.")
    assert not unrelated.must_see and "no change of state" in unrelated.after.notes[-1]


@pytest.mark.parametrize(("place", "host"), [("under the mat", "mat"), ("somewhere else", "oak_drawer")])
def test_the_prompt_is_read_again_for_a_thing_that_vanishes(cache, place, host):
    script = {"flops": names(things="red key, mat, oak drawer", vanishing=f"The red key ends up {place}.")}
    vlm = small_vlm({"red key": [0, 1], "drawer": range(4)}, script)
    state = parse(vlm, cache, [Shot(FRAMES, "By an oak drawer, a mat flops down where a red key lies.")])
    assert state.hosts("red_key") == [host] and not state.entity("red_key").visible


@pytest.mark.parametrize("evidence", [False, True])
def test_a_small_model_believes_the_prompt_only_when_asked(cache, evidence):
    script = {"puts": names(things="ring, oak drawer", places="The ring ends up inside the oak drawer.")}
    vlm = small_vlm({"drawer": range(4)}, script, {"objects": ["wall"] * 3})
    state = parse(vlm, cache, [Shot(FRAMES, "Someone puts a ring into the oak drawer.")], prompt_is_evidence=evidence)
    assert bool(state.placement("ring")) == bool(state.prompts) == evidence
    assert not evidence or state.entity("ring").sources["visibility"] == "inferred"
