"""How scripted answers become a state: what becomes of hidden things, and how they look when seen again."""

import pytest

from support.reading import HIDES, REVEALS, read
from support.reasoner import ScriptedReasoner, Slip, names
from worldstate.agent.continuity import Continuity
from worldstate.state.state import State
from worldstate.state.words import describe_entity, describe_with_place, state_lines


def test_a_hidden_thing_goes_on_changing():
    looks = "The apple was left in the heat. Now it looks brown and wrinkled."
    state, reasoner = read(
        HIDES,
        ("A cat yawns.", names(things="cat")),
        ("The drawer bakes in the sun for weeks.", names(things="drawer")),
        ("She pulls it open.", names("Ana", "drawer", reveal="opened", treatment="heated", looks=looks)),
    )
    assert state.entity("apple").condition == "brown and wrinkled"
    (question,) = reasoner.questions("looks")
    assert "bakes in the sun" in question and "cat" not in question


def test_a_thing_breaks_into_counted_pieces_and_two_mix():
    torn = {"treatment": "torn", "looks": "The note was torn into four pieces. Now it looks ragged."}
    state, _ = read(
        ("A note, torn in four, goes in a jar.", names(things="note, jar", places="The note ends up inside the jar.")),
        ("The jar is opened.", names(things="jar", reveal="opened", **torn)),
    )
    assert (state.entity("note").name, state.entity("note").count) == ("pieces of note", 4)
    pour = names(things="blue ink, yellow ink, jar", places="The blue ink and the yellow ink end up inside the jar.")
    looks = "The blue ink and the yellow ink were mixed together. Now they look like green ink."
    state, _ = read(
        ("Blue ink and yellow ink go in a jar.", pour),
        ("The jar is opened.", names(things="jar", reveal="opened", treatment="mixed", looks=looks)),
    )
    assert [entity.name for entity in state.entities if entity.visible] == ["jar", "green ink"]


@pytest.mark.parametrize(
    ("look", "expected"),
    [
        ("like a brown tart on the plate", ["pastry, now brown tart", "plate"]),
        ("like a burnt pastry and a cracked plate", ["burnt pastry", "cracked plate"]),
        ("like a black and white plate", ["pastry", "black and white plate"]),
        ("like a burnt pastry and shards", ["burnt pastry", "plate, now shards"]),
        ("like a mess", ["pastry, heated", "plate, heated"]),
        ("the same", ["pastry", "plate"]),
    ],
)
def test_things_hidden_together_each_get_their_own_part_of_a_new_look(look, expected):
    hide = names(things="pastry, plate, kiln", places="The pastry and the plate end up inside the kiln.")
    looks = f"The pastry and the plate were heated. Now they look {look}."
    state, _ = read(
        ("A pastry on a plate goes in a kiln.", hide),
        ("The kiln is opened.", names(things="kiln", reveal="opened", treatment="heated", looks=looks)),
    )
    assert [describe_entity(state.entity(key)).removeprefix("the ") for key in ("pastry", "plate")] == expected


def test_someone_who_comes_out_changed_is_no_longer_behind_the_screen():
    places = "The cape ends up with the girl in a red shirt.\nThe girl in a red shirt ends up behind the screen."
    looks = "The girl in a red shirt was changed. Now it looks like a girl wearing the cape."
    state, _ = read(
        (
            "A girl in a red shirt takes a cape behind a screen.",
            names("girl in a red shirt", "cape, screen", places=places),
        ),
        ("The screen folds open.", names(things="screen", reveal="opened", treatment="changed", looks=looks)),
    )
    shown = [describe_with_place(state, entity) for entity in state.entities if entity.visible]
    assert shown == ["the girl in a red shirt", "the cape worn by the girl in a red shirt", "the screen"]


def test_a_cut_changes_a_known_thing():
    script = {"apron": names("Elena"), "dress": names("Elena", opening="Elena is already in a red dress.")}
    continuity = Continuity(State(), ScriptedReasoner(script))
    continuity.cut_to("Elena wears an apron.")
    assert "red dress" in continuity.cut_to("Elena, now in a red dress, dances.").entity("elena").appearance


def test_what_was_done_to_a_thing_stands_in_for_a_look_that_paints_nothing():
    looks = "The apple was put in the drawer. Now it looks like a drawer with an apple."
    state, _ = read(HIDES, (REVEALS[0], {**REVEALS[1], "treatment": "frozen", "looks": looks}))
    assert state.entity("apple").condition == "frozen"


def test_of_things_hidden_together_only_the_one_that_is_answered_for_changes():
    looks = Slip("The bun was toasted. Now it looks golden.")
    state, _ = read(
        (
            "A bun and a rack go in an oven.",
            names(things="bun, rack, oven", places="The bun and the rack end up inside the oven."),
        ),
        ("The oven is opened.", names(things="oven", reveal="opened", treatment="cooked", looks=looks)),
    )
    assert (state.entity("bun").condition, state.entity("rack").condition) == ("toasted, golden", "")


def test_like_things_hidden_together_are_told_apart_by_their_other_words():
    places = "The red candle and the blue candle end up inside the oven."
    looks = (
        "The red candle and the blue candle were heated. Now they look like a short red candle and a bent blue candle."
    )
    state, _ = read(
        ("A red candle and a blue candle go in an oven.", names(things="red candle, blue candle, oven", places=places)),
        ("The oven is opened.", names(things="oven", reveal="opened", treatment="heated", looks=looks)),
    )
    assert [entity.name for entity in state.entities] == ["short red candle", "bent blue candle", "oven"]


@pytest.mark.parametrize(
    ("look", "worn", "appearance"),
    [
        ("like a man wearing the red hat", ["red_hat"], ""),
        ("like a man in a blue hat, holding the red hat", ["blue_hat"], ""),
        ("like a man not wearing the red hat", [], ""),
        ("soaking wet", [], "soaking wet"),
    ],
)
def test_someone_who_comes_back_wears_only_what_their_look_says(look, worn, appearance):
    places = "The red hat and the blue hat end up with the man.\nThe man ends up behind the screen."
    looks = f"The man was changed. Now it looks {look}."
    state, _ = read(
        (
            "A man takes a red hat and a blue hat behind a screen.",
            names("man", "red hat, blue hat, screen", places=places),
        ),
        ("The screen folds open.", names(things="screen", reveal="opened", treatment="changed", looks=looks)),
    )
    assert [each.subject for each in state.relations if each.predicate == "worn_by"] == worn
    assert state.entity("man").appearance == appearance


@pytest.mark.parametrize(("ink", "visible"), [("liquid", ["jar", "blue water"]), ("solid", ["ink", "water", "jar"])])
def test_things_blend_unless_one_is_solid(ink, visible):
    treatment = "mixed" if ink == "liquid" else "put away"

    def matter(question):
        return ink if "ink" in question else "liquid"

    pour = names(things="ink, water, jar", places="The ink and the water end up inside the jar.")
    state, _ = read(
        ("Ink and water go in a jar.", pour),
        (
            "The jar is tipped.",
            names(things="jar", reveal="tilted", matter=matter, treatment=treatment, mixture="You get blue water."),
        ),
    )
    assert [describe_entity(entity).removeprefix("the ") for entity in state.entities if entity.visible] == visible


@pytest.mark.parametrize(
    ("effect", "condition"),
    [
        ("peeled", "peeled"),
        ("peeled and put in the drawer", "peeled"),
        ("unchanged", ""),
        ("in the drawer", ""),
        ("glowing", ""),
        ("peeled into the drawer", "peeled"),
    ],
)
def test_what_was_done_to_a_thing_before_it_was_hidden_is_kept(effect, condition):
    def answer(question):
        return f"The apple is {effect if 'peels' in question else 'unchanged'}."

    hides = ("An apple lies there. Ana peels it, drops it in a drawer, and yawns.", HIDES[1])

    def treatment(question):
        return "cut" if question.startswith("Ana peels it.\n") else "put away"

    state, reasoner = read(hides, (REVEALS[0], {**REVEALS[1], "effect": answer, "treatment": treatment}))
    assert state.entity("apple").condition == condition
    asked = [question.splitlines()[0] for question in reasoner.questions("effect")]
    assert asked == ["Ana peels it.", "Drops it in a drawer."]


@pytest.mark.parametrize(("answer", "relation"), [("wearing it", "worn_by"), ("holding it", "held_by")])
def test_someone_who_takes_clothes_behind_a_screen_may_come_out_in_them(answer, relation):
    goes = {"places": "The cape ends up behind the screen.", "leaving": "left", "carrying": "Ben takes the cape."}
    comes = {"returning": "Ben is seen again.", "garment": "clothing", "wearing": answer}
    state, _ = read(
        ("Ben takes a cape behind a screen.", names("Ben", "cape, screen", **goes)),
        ("Ben steps out.", names("Ben", **comes)),
    )
    assert f"cape: cape (object); {relation} ben; visible" in state_lines(state)


@pytest.mark.parametrize(("warmth", "condition"), [("hot", "soft and brown"), ("ordinary", "")])
def test_a_reasoner_that_is_unsure_is_asked_about_heat_in_two_steps(warmth, condition):
    unsure = {"treatment": {"put away": 0.5, "moved": 0.5}, "weathering": "It looks soft and brown."}
    state, _ = read(HIDES, (REVEALS[0], {**REVEALS[1], **unsure, "temperature": warmth}))
    assert state.entity("apple").condition == condition
    assert not read(HIDES, REVEALS)[1].questions("temperature")


def test_what_is_spread_from_a_hidden_blend_is_the_blend():
    pour = names(things="red wax, blue wax, jar", places="The red wax and the blue wax end up inside the jar.")
    spread = {"places": "The red wax ends up on the card.", "taking": "The red wax is taken out."}
    state, _ = read(
        ("Red wax and blue wax go in a jar.", pour),
        (
            "She dabs some on a card.",
            names(things="jar, card", matter="paste", treatment="mixed", mixture="You get purple wax.", **spread),
        ),
    )
    assert [entity.name for entity in state.entities if entity.visible] == ["jar", "card", "purple wax"]


def test_drinks_that_were_only_stored_together_do_not_blend():
    store = names(things="milk, juice, fridge", places="The milk and the juice end up inside the fridge.")
    opens = names(things="fridge", reveal="opened", matter="liquid", mixture="You get a creamy drink.")
    state, _ = read(("Milk and juice go in a fridge.", store), ("The fridge is opened.", opens))
    assert [entity.name for entity in state.entities if entity.visible] == ["milk", "juice", "fridge"]


def test_a_look_from_before_the_hiding_is_not_added_to_a_sure_later_one():
    looks = "The apple was only left. Now it looks black."
    answers = {**REVEALS[1], "treatment": "changed", "looks": looks, "effect": "The apple is polished."}
    state, _ = read(("Ana polishes an apple, and puts it in a drawer.", HIDES[1]), (REVEALS[0], answers))
    assert state.entity("apple").condition == "black"


def test_things_that_are_cooked_together_still_blend():
    pour = names(things="batter, syrup, tin", places="The batter and the syrup end up inside the tin.")
    opens = names(things="tin", reveal="opened", matter="liquid", treatment="cooked", mixture="You get a cake.")
    state, _ = read(("Batter and syrup are baked in a tin.", pour), ("The tin is opened.", opens))
    assert [entity.name for entity in state.entities if entity.visible] == ["tin", "cake"]
