"""How scripted answers become a state: what a shot reveals that an earlier answer missed."""

import pytest

from support.reading import HIDES, REVEALS, read
from support.reasoner import names
from worldstate.state.words import describe_entity, describe_with_place, state_lines

MISSED = ("Ana leaves a red wax seal under a mat.", names("Ana", "mat"))


def test_a_hiding_that_was_missed_is_recalled_at_the_reveal():
    recalled = {"recalling": "It reveals the seal under the mat.", "details": "Colour: red\nShows: nothing"}
    state, _ = read(MISSED, ("She lifts the mat.", names("Ana", "mat", reveal="lifted", **recalled)))
    assert "seal: seal (object); red; under mat; visible" in state_lines(state)
    assert "recalled the seal under the mat" in state.notes[0]


def test_a_recalled_thing_that_no_prompt_told_of_is_refused():
    state, _ = read(MISSED, ("She lifts the mat.", names("Ana", "mat", reveal="lifted", recalling="It reveals gold.")))
    assert state.get("gold") is None and "No earlier prompt tells of it" in state.notes[0]


@pytest.mark.parametrize(
    ("recalled", "added"),
    [
        ("a pear in the drawer", ["pear"]),
        ("the apple on the table", []),
        ("a plum", []),
        ("no pear", []),
        ("the apple, the pear and the plums", ["pear"]),
        ("that Ana has eaten the pear", []),
    ],
)
def test_a_reveal_adds_only_what_an_earlier_prompt_hid_and_the_state_lacks(recalled, added):
    hides = ("Ana puts an apple and a pear in a drawer.", HIDES[1])
    state, _ = read(hides, (REVEALS[0], {**REVEALS[1], "recalling": f"It reveals {recalled}."}))
    assert [entity.name for entity in state.entities] == ["Ana", "apple", "drawer", *added]
    assert describe_with_place(state, state.entity("apple")) == "the apple inside the drawer"


def test_a_recalled_look_belongs_to_the_thing_and_not_to_its_owner():
    recalled = names("Ana", "mat", reveal="lifted", recalling="It reveals Ana's seal is now flat.")
    state, _ = read(MISSED, ("She lifts the mat.", recalled))
    assert describe_entity(state.entities[-1]) == "Ana's seal, flat"


@pytest.mark.parametrize(
    ("recalled", "found"),
    [
        ("a key, a red coin and three stamps", ["the key", "the red coin", "the 3 stamps"]),
        ("a dragon and the key that Ana hid", ["the key"]),
        ("a purple dragon with a crown", []),
        ("no key", []),
        ("the key is gone", []),
    ],
)
def test_each_recalled_thing_is_believed_or_not_by_itself(recalled, found):
    state, _ = read(
        ("Ana slides a key, a red coin and three stamps under a mat.", names("Ana", "mat")),
        ("She lifts the mat.", names("Ana", "mat", reveal="lifted", recalling=f"It reveals {recalled}.")),
    )
    assert [describe_entity(entity) for entity in state.entities[2:]] == found


def test_a_mark_that_was_missed_is_recalled_when_its_host_is_turned():
    turns = names(things="card", reveal="turned over", details="Colour: green\nShows: moon")
    state, _ = read(("He prints a green moon on the far side of a card.", names(things="card")), ("It spins.", turns))
    assert state.get("mark") is None
    state, _ = read(
        ("He prints a green moon on the far side of a card.", names(things="card")), ("The card spins.", turns)
    )
    assert describe_with_place(state, state.entity("mark")) == "the mark, green, showing the moon, on the card"
