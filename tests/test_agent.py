import pytest
from PIL import ImageFilter

from support.pictures import room
from support.scripted import ScriptedVLM, shut_box
from worldstate.agent.english import noun_phrases
from worldstate.agent.parse import Shot, match_prompts, parse
from worldstate.agent.small_update import read_action
from worldstate.agent.update import update
from worldstate.backends.draft import storyboard
from worldstate.errors import InputError, ModelError
from worldstate.media.images import image_hash
from worldstate.state.apply import apply_changes
from worldstate.state.corrections import correct
from worldstate.state.state import State
from worldstate.state.words import listing

FRAMES = [room(seed, (96, 64)) for seed in range(4)]
CUP = {"op": "add", "entity": "cup", "name": "cup", "type": "container", "appearance": "white"}


def reading(*events, **sightings):
    return {
        "events": [{"frame": frame, "seen": True, "change": change} for frame, change in events],
        "sightings": [{"entity": entity, "frames": frames} for entity, frames in sightings.items()],
    }


def prediction(*changes):
    return {"reasoning": "", "changes": changes, "camera_moves": False}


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
    state = parse(ScriptedVLM(reading((1, CUP), (2, crack), cup=[1, 2, 3, 4])), cache, [Shot(frames)])
    (reference,) = state.entity("cup").references
    assert (cache.get(reference.frame), reference.stale) == (frames[2], False)


def test_an_impossible_reply_is_sent_back_with_the_reason(cache):
    vlm = ScriptedVLM(prediction({"op": "open", "entity": "crate"}), prediction({"op": "open", "entity": "box"}))
    assert update(vlm, cache, shut_box(cache), "Open it.").after.entity("apple").visible
    assert "No entity is called 'crate'" in vlm.asked[1][1]


def test_impossible_replies_end_in_an_error_and_not_a_default(cache):
    with pytest.raises(ModelError, match=r"3 impossible answers.*no frame 9"):
        parse(ScriptedVLM(*[reading((9, CUP))] * 3), cache, [Shot(FRAMES)])


def test_bad_requests(cache):
    with pytest.raises(InputError, match="prompt is empty"):
        update(ScriptedVLM(), cache, shut_box(cache), " ")
    with pytest.raises(InputError, match="no last frame"):
        update(ScriptedVLM(), cache, State(), "Go.")
    with pytest.raises(InputError, match="3 history clips and 2 prompts"):
        match_prompts([FRAMES] * 3, ["a", "b"])
    with pytest.raises(InputError, match="draft storyboard"):
        parse(ScriptedVLM(), cache, [Shot([storyboard(room(), "caption")])])


def small_vlm(visible, listed=("wall",) * 3):
    """Sees each named thing in the listed frames, and agrees that the key is in the drawer, which is closed."""

    def belief(pictures, question):
        if "visible" in question:
            return (
                0.95
                if any(name in question and FRAMES.index(pictures[0]) in at for name, at in visible.items())
                else 0.2
            )
        return 0.9 if question in ("Is the red key inside the drawer?", "Is the drawer closed?") else 0.6

    colours = [{"color": "no idea"}] * sum("red" not in name for name in visible if name not in listed)
    return ScriptedVLM(*colours, *[{"objects": listed}] * 2, belief=belief, small=True)


def test_small_questions_find_where_a_thing_went(cache):
    vlm = small_vlm(
        {"red key": [0, 1], "drawer": range(4), "jar": range(4), "red coin": [0, 1]}, ("red coin", "wall", "cat")
    )
    prompt = "A red key lies by a jar and a drawer. A dog watches."
    state = parse(vlm, cache, [Shot(FRAMES, prompt)])
    assert listing(state) == [
        "red_key: red key (object); inside drawer; hidden",
        "jar: jar (container); visible",
        "drawer: drawer (container); closed; visible",
    ]
    assert cache.get(state.entity("red_key").references[0].frame) in FRAMES[:2]
    assert all(len(pictures) == 1 for pictures, _ in vlm.asked)
    assert update(vlm, cache, state, "He pulls the drawer out.").after.entity("red_key").visible
    unrelated = update(vlm, cache, state, "He yawns.")
    assert not unrelated.must_see and "no change of state" in unrelated.after.notes[-1]


@pytest.mark.parametrize("evidence", [False, True])
def test_a_small_model_believes_the_prompt_only_when_asked(cache, evidence):
    shot = Shot(FRAMES, "Someone puts a ring into the drawer.")
    state = parse(small_vlm({"drawer": range(4)}), cache, [shot], prompt_is_evidence=evidence)
    assert bool(state.placement("ring")) == evidence
    assert not evidence or state.entity("ring").sources["visibility"] == "inferred"


def test_noun_phrases():
    assert noun_phrases("A diamond ring lies on the double bed.") == {"diamond ring": None, "double bed": None}
    text = (
        "A tall woman holding a slice of rye bread drops three red marbles into the wooden chest. The camera is fixed."
    )
    assert noun_phrases(text) == {"tall woman": None, "rye bread": None, "red marbles": 3, "wooden chest": None}


@pytest.mark.parametrize(
    ("action", "facts"),
    [
        ("The lid is lifted.", ["coins: coins (object); count 5; inside box; visible"]),
        ("She tilts the box to the camera.", ["coins: coins (object); count 5; inside box; visible"]),
        ("She doesn't open the box.", ["coins: coins (object); count 5; inside box; hidden"]),
        ("The closed box sits by an open window.", ["coins: coins (object); count 5; inside box; hidden"]),
        ("She opens the box and takes two coins.", ["coins: coins (object); count 3; inside box; visible"]),
        ("She opens the box, puts the pear in it, then shuts the box.", ["pear: pear (object); inside box; hidden"]),
        ("She looks at the box.", ["coins: coins (object); count 5; inside box; hidden"]),
        ("She looks into the box.", ["coins: coins (object); count 5; inside box; visible"]),
        ("She opens the window next to the box.", ["coins: coins (object); count 5; inside box; hidden"]),
        ("She opens the box without a word.", ["coins: coins (object); count 5; inside box; visible"]),
        ("She puts the box on the pear and opens it.", ["box: box (object); open; on pear; visible"]),
        ("She opens the box and walks close to the box.", ["box: box (object); open; visible"]),
        ("She eats the pear.", ["coins: coins (object); count 5; inside box; hidden"]),
        ("She swaps the box and the pear.", ["coins: coins (object); count 5; inside box; right; hidden"]),
    ],
)
def test_plain_actions_are_read_by_code(action, facts):
    setup = "add box\nadd pear\nadd coins\ncoins.count = 5\ncoins in box\nbox.closure = closed"
    state = correct(State(), setup + ("\npear.location = right" if "swaps" in action else ""))
    after = apply_changes(state, read_action(state, action), "inferred")
    assert set(facts) <= set(listing(after))
    assert (after.entity("pear").visibility == "gone") == ("eats" in action)
