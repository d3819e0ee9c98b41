"""A reasoner's prompts: text files with instructions and worked examples, and the forms that answers are held to."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..errors import InputError
from ..media.files import read_text

_MAX_BYTES = 1 << 16
_HEADING = re.compile(r"^=== (question|answer)[ \t]*\r?$", re.MULTILINE | re.IGNORECASE)

Message = tuple[str, str]
"""A chat message's role and text."""


@dataclass(frozen=True)
class Prompt:
    """What a model reads before each question of one kind. It never changes, so a local model reads it once."""

    instructions: str
    examples: tuple[tuple[str, str], ...] = ()
    """Questions, each with its answer."""

    def messages(self, question: str) -> list[Message]:
        messages = [("system", self.instructions)]
        for asked, answered in self.examples:
            messages += [("user", asked), ("assistant", answered)]
        return [*messages, ("user", question)]

    def as_text(self, question: str) -> str:
        """The whole conversation as one message, for a model that takes no more."""
        parts = [self.instructions]
        parts += [f"Example:\n{asked}\nAnswer:\n{answered}" for asked, answered in self.examples]
        parts.append(f"Now answer this in the same form, and write nothing else:\n{question}\nAnswer:\n")
        return "\n\n".join(parts)


def literal(text: str) -> str:
    """The form that only this text fits."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def one_of(texts: Iterable[str]) -> str:
    return f"({'|'.join(map(literal, dict.fromkeys(texts)))})"


@cache
def load_prompt(path: Path) -> Prompt:
    """The file has the instructions, and then each example under the lines `=== question` and `=== answer`."""
    instructions, *rest = (part.strip() for part in _HEADING.split(read_text(path, "prompt", _MAX_BYTES)))
    headings, texts = [heading.lower() for heading in rest[::2]], rest[1::2]
    if headings != ["question", "answer"] * (len(headings) // 2):
        raise InputError(f"{path}: each '=== question' must be followed by one '=== answer'.")
    return Prompt(instructions, tuple(zip(texts[::2], texts[1::2], strict=True)))
