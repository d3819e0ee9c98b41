"""Reading counts and names out of phrases, and keeping prompts. No reasoner is involved."""

import pytest

from worldstate.agent.reading.labels import Labels
from worldstate.agent.reading.phrases import count_added, count_in, split_count, split_things
from worldstate.agent.reading.prompt_memory import remember_prompt
from worldstate.errors import InputError
from worldstate.state.corrections import correct
from worldstate.state.state import State


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [("the three coins", (3, "coins")), ("An apple", (None, "apple")), ("seven", (None, "seven"))],
)
def test_a_phrase_is_split_into_its_count_and_name(phrase, expected):
    assert split_count(phrase) == expected


@pytest.mark.parametrize(("text", "count"), [("three small red cups", 3), ("two plates and cups", None)])
def test_a_count_belongs_to_the_next_plural(text, count):
    assert count_in(text, "cups") == count


@pytest.mark.parametrize(
    ("text", "count"),
    [("two more green apples", 2), ("another apple", 1), ("another three apples", 3), ("two more pears", 0)],
)
def test_only_more_of_the_same_thing_is_added(text, count):
    assert count_added(text, "apple") == count


def test_a_list_is_not_cut_within_a_name():
    assert split_things("a black and white cup, two forks and shards") == [
        "a black and white cup",
        "two forks",
        "shards",
    ]


def test_namesakes_are_labelled_by_side_or_else_by_number():
    labels = Labels(correct(State(), "add cup\ncup.location = on the left\nadd cup\nadd cup"))
    assert labels.of(["cup", "cup_2", "cup_3"]) == ["left cup", "cup", "cup #2"]
    with pytest.raises(InputError, match="Several things are called 'cups'"):
        labels.find("cups")


def test_a_hidden_thing_keeps_its_first_prompt_and_the_latest_until_it_is_seen():
    state = correct(State(), "add box\nadd key\nkey in box\nbox.closure = closed")
    for prompt in "abcdef":
        state = remember_prompt(state, prompt, named_ids=["box"])
    state = remember_prompt(state, "unrelated", named_ids=[])
    assert state.entity("key").unseen_shots == ("a", "d", "e", "f")
    opened = remember_prompt(correct(state, "box.closure = open"), "g", named_ids=["box"])
    assert opened.entity("key").unseen_shots == ()
