"""Words a multiple-choice question for any VLM, so that the answer is a single token."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import NamedTuple, TypeVar

from ...state.checklist import YES_NO

_Item = TypeVar("_Item")

_NUMBERS = list("123456789")
_ONE_WORD_OPTIONS = {"open", "closed"}


class _Wording(NamedTuple):
    yes_or_no: str = " Answer yes or no."
    letter: str = "\nAnswer with the letter."
    number: str = " Answer with a number."
    one_word: str = " Answer with one word: {}."


WORDING = _Wording()
"""The instructions that end a question. They are part of every VLM's identity, so a change empties the cache."""


class FormattedOptions(NamedTuple):
    """A question's options, as they are put to a VLM."""

    ending: str
    """The text that follows the question."""
    labels: list[str]
    """The word that the model answers with, for each option."""


def format_options(options: Sequence[str]) -> FormattedOptions:
    """Returns the ending and the labels for these options. Options that are not single tokens get letters."""
    options = list(options)
    if set(options) == set(YES_NO):
        return FormattedOptions(WORDING.yes_or_no, options)
    if options == _NUMBERS[: len(options)]:
        return FormattedOptions(WORDING.number, options)
    if set(options) == _ONE_WORD_OPTIONS:
        return FormattedOptions(WORDING.one_word.format(" or ".join(options)), options)
    letters = list(ascii_uppercase[: len(options)])
    lines = [f"\n{letter}. {option}" for letter, option in zip(letters, options, strict=True)]
    return FormattedOptions("".join(lines) + WORDING.letter, letters)


def common_prefix(options: Sequence[Sequence[_Item]]) -> list[_Item]:
    """Returns the words or tokens that all the options begin with."""
    prefix = []
    for items in zip(*options, strict=False):
        if len(set(items)) > 1:
            break
        prefix.append(items[0])
    return prefix
