"""How a question with options is put to any VLM."""

from collections.abc import Sequence
from string import ascii_uppercase, digits

from ...state.checklist import YES_NO

WORDING = (" Answer yes or no.", "\nAnswer with the letter.", " Answer with a number.", " Answer with one word: {}.")


def pose(options: Sequence[str]) -> tuple[str, list[str]]:
    """The text that ends the question, and the word that stands for each option."""
    if set(options) == set(YES_NO):
        return WORDING[0], list(options)
    if list(options) == list(digits[1:][: len(options)]):
        return WORDING[2], list(options)
    if set(options) == {"open", "closed"}:
        return WORDING[3].format(" or ".join(options)), list(options)
    letters = list(ascii_uppercase[: len(options)])
    return "".join(f"\n{letter}. {option}" for letter, option in zip(letters, options, strict=True)) + WORDING[
        1
    ], letters
