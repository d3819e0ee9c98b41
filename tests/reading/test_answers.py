"""How scripted answers become a state: answers that are wrong, useless or oddly laid out."""

import pytest

from support.reading import HIDES, read
from support.reasoner import PROMPT_FILES, Slip, names
from worldstate.agent.reading.session import MAX_NOTED
from worldstate.backends.prompts import load_prompt
from worldstate.errors import InputError
from worldstate.state.corrections import correct


def test_a_slip_costs_one_sentence_and_its_note_goes_once_it_is_corrected():
    places = "The apple ends up inside the drawer.\nThe walrus swaps with the apple."
    state, reasoner = read((HIDES[0], names("Ana", "apple, drawer", places=places)))
    assert state.placement("apple").object == "drawer" and len(reasoner.questions("places")) == 1
    (note,) = state.notes
    assert "The walrus swaps with the apple" in note and "Nothing is called" in note
    assert correct(state, "drawer.closure = closed").notes == (note,)
    assert correct(state, "apple.count = 2").notes == ()


def test_a_useless_answer_is_sampled_again_and_never_ends_the_run():
    rambling = Slip("Certainly! Here is my view.")
    state, reasoner = read((HIDES[0], names("Ana", "apple, drawer", places=[rambling, HIDES[1]["places"]])))
    assert [attempt for kind, _, attempt in reasoner.asked if kind == "places"] == [0, 1]
    assert not state.notes and not state.entity("apple").visible
    state, reasoner = read((HIDES[0], names("Ana", "apple, drawer", places=rambling)))
    assert len(reasoner.questions("places")) == 3 and "not in the form" in state.notes[0]


def test_prompt_files_are_read_as_people_save_them(tmp_path):
    for path in PROMPT_FILES:
        saved = tmp_path / path.name
        saved.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").encode("utf-8-sig"))
        assert load_prompt(saved) == load_prompt(path)
    (tmp_path / "bad.txt").write_text("Do it.\n=== question\nOne?\n=== question\nTwo?")
    with pytest.raises(InputError, match="must be followed by one '=== answer'"):
        load_prompt(tmp_path / "bad.txt")


def test_two_sentences_on_one_line_are_read_apart():
    places = Slip("The key ends up inside the box. The coin ends up inside the jar.")
    state, _ = read(("A key, a box, a coin, a jar.", names(things="key, box, coin, jar", places=places)))
    assert (state.hosts("key"), state.hosts("coin")) == (["box"], ["jar"])


def test_a_long_useless_answer_makes_few_notes_and_an_unrelated_correction_leaves_them():
    junk = Slip("\n".join(f"Line {number}" for number in range(3000)))
    state, _ = read(("A key.", names(things="key", places=junk)))
    assert len(correct(state, "add lamp").notes) == MAX_NOTED
    assert not correct(state, "key.count = 2").notes


@pytest.mark.parametrize("name", ["Mara\u2019s key", "cle\u0301", "\u091a\u093e\u092c\u0940"])
def test_a_local_reasoner_may_quote_a_name_in_any_spelling(name):
    state, _ = read((f"We see {name}.", names(things=name)))
    assert [entity.name for entity in state.entities] == [name]


@pytest.mark.parametrize(
    "places",
    [
        "The key ends up behind the TV. The pen ends up inside the bag.",
        "The key ends up behind the TV. Mr. Lee keeps the pen.",
    ],
)
def test_a_second_sentence_never_becomes_the_place_of_the_first(places):
    state, _ = read(("A key, a TV, a pen, a bag.", names(things="key, TV, pen, bag", places=Slip(places))))
    assert state.hosts("key") == ["tv"]
