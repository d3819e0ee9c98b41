"""Loads a reasoner's prompts from text files, and helps to build the regular expressions that its answers must fit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..errors import InputError
from ..media.files import read_text

_MAX_BYTES = 1 << 16
_HEADING = re.compile(r"^=== (question|answer)[ \t]*\r?$", re.MULTILINE | re.IGNORECASE)
_REGEX_SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")

Message = tuple[str, str]
"""A chat message's role and text."""


@dataclass(frozen=True)
class Prompt:
    """The instructions and worked examples that a model reads before each question of one kind.

    A prompt never changes, so a local model reads it only once.
    """

    instructions: str
    examples: tuple[tuple[str, str], ...] = ()
    """Questions, each with its answer."""

    def messages(self, question: str) -> list[Message]:
        """Returns the chat that asks `question`, with each example as an earlier exchange."""
        messages = [("system", self.instructions)]
        for example_question, example_answer in self.examples:
            messages.append(("user", example_question))
            messages.append(("assistant", example_answer))
        messages.append(("user", question))
        return messages

    def as_text(self, question: str) -> str:
        """Returns the whole chat as one text, for a model that takes only a single message."""
        parts = [self.instructions]
        for example_question, example_answer in self.examples:
            parts.append(f"Example:\n{example_question}\nAnswer:\n{example_answer}")
        parts.append(f"Now answer this in the same form, and write nothing else:\n{question}\nAnswer:\n")
        return "\n\n".join(parts)


def literal(text: str) -> str:
    """Returns a regular expression that matches only this text. Unlike `re.escape`, it leaves spaces as they are."""
    return _REGEX_SPECIAL.sub(r"\\\g<0>", text)


def one_of(texts: Iterable[str]) -> str:
    """Returns a regular expression that matches any one of these texts."""
    alternatives = [literal(text) for text in dict.fromkeys(texts)]
    return f"({'|'.join(alternatives)})"


@cache
def load_prompt(path: Path) -> Prompt:
    """Reads a prompt file: the instructions, and then each example under the lines `=== question` and `=== answer`."""
    text = read_text(path, "prompt", _MAX_BYTES)
    # After the instructions, the pieces alternate between a heading's word and the text under it.
    instructions, *pieces = [piece.strip() for piece in _HEADING.split(text)]
    headings = [heading.lower() for heading in pieces[0::2]]
    bodies = pieces[1::2]

    example_count = len(headings) // 2
    if headings != ["question", "answer"] * example_count:
        raise InputError(f"{path}: each '=== question' must be followed by one '=== answer'.")
    questions = bodies[0::2]
    answers = bodies[1::2]
    return Prompt(instructions, tuple(zip(questions, answers, strict=True)))
