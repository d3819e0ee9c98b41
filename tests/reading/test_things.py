"""How scripted answers become a state: the names, counts and groups of the things that a shot names."""

import pytest

from support.reading import HIDES, read
from support.reasoner import Slip, names
from worldstate.state.words import state_lines


def test_code_does_the_counting():
    state, _ = read(
        ("Nine sweets go in a tin.", names(things="sweets, tin", places="The sweets end up inside the tin.")),
        ("He fishes out five sweets.", names(things="sweets, tin", taking="Five sweets are taken out.")),
    )
    assert [(e.count, e.visible) for e in state.entities if e.name == "sweets"] == [(4, False), (5, True)]


def test_a_group_that_is_spelt_out_becomes_its_members():
    hide = names(things="crate, garden tools", places="The tools end up inside the crate.")
    state, _ = read(
        ("A crate gets three garden tools: a saw, a file and an awl.", hide),
        ("Out comes the file.", names(things="file", taking="The file is taken out.")),
    )
    assert {e.name: e.visible for e in state.entities} == {"crate": True, "saw": False, "file": True, "awl": False}


def test_more_of_a_hidden_thing_joins_it():
    more = names("Ana", "apple, drawer", places="The apple ends up inside the drawer.", reveal="added to")
    state, _ = read(
        HIDES, ("She drops another apple in.", more), ("Then three more green apples, one apple at a time.", more)
    )
    assert "apple: apples (object); count 5; inside drawer; hidden" in state_lines(state)


@pytest.mark.parametrize(
    ("words", "listed", "name", "count"),
    [
        ("twenty-four eggs", "twenty-four eggs", "eggs", 24),
        ("twenty-four eggs", "eggs", "eggs", 24),
        ("1,200 coins", "1,200 coins", "coins", 1200),
        ("a 20 dollar bill", "20 dollar bill", "20 dollar bill", 1),
        ("a box of matches", "box of matches", "box of matches", 1),
        ("a ring box", "ring box", "ring box", 1),
    ],
)
def test_a_things_name_and_number_are_kept_as_the_shot_gives_them(words, listed, name, count):
    answers = names(things=f"{listed}, box", places=f"The {listed} ends up inside the box.")
    state, _ = read((f"She puts {words} in a box.", {kind: Slip(text) for kind, text in answers.items()}))
    assert [(each.name, each.count, each.visible) for each in state.concealed_by("box")] == [(name, count, False)]


def test_a_different_drawer_is_not_the_known_one():
    def opens(question):
        return "opened" if "the blue drawer in the end" in question else "not touched"

    state, _ = read(HIDES, ("She opens a different, blue drawer.", names("Ana", "blue drawer", reveal=opens)))
    assert state.get("blue_drawer") and not state.entity("apple").visible


@pytest.mark.parametrize(
    ("number", "count"), [("two hundred", 200), ("a dozen", 12), ("twenty one", 21), ("a hundred and five", 105)]
)
@pytest.mark.parametrize("listed", ["coins", "{} coins"])
def test_a_number_of_several_words_is_one_count(number, count, listed):
    state, _ = read((f"Ana has {number} coins.", {"things": Slip(f"Things: {listed.format(number)}")}))
    assert [(entity.name, entity.count) for entity in state.entities] == [("coins", count)]


def test_more_joins_a_hidden_group_though_its_noun_is_not_repeated():
    more = names("Ana", "apple, drawer", places="The apple ends up inside the drawer.", reveal="added to")
    assert read(HIDES, ("She adds two more to the drawer.", more))[0].entity("apple").count == 3


@pytest.mark.parametrize(
    ("shot", "found"),
    [("The camera zooms to a cat.", ["cat"]), ("The camera zooms to a cat and two zooms.", ["cat", "zooms"])],
)
def test_what_the_camera_does_is_no_thing(shot, found):
    assert [entity.name for entity in read((shot, names(things="cat, zooms")))[0].entities] == found


def test_part_of_a_group_is_taken_out_only_once():
    takes = names(things="sweets, tin, table", taking="The sweets are taken out.")
    state, _ = read(
        ("Nine sweets go in a tin.", names(things="sweets, tin", places="The sweets end up inside the tin.")),
        ("He lays five sweets on a table.", {**takes, "places": "The sweets end up on the table."}),
    )
    assert [(e.count, e.visible) for e in state.entities if e.name == "sweets"] == [(4, False), (5, True)]
