"""Turns the direction of a removed shot into a comment, and back into a direction once that shot is restored."""

import re
from collections.abc import Mapping

from ...media.files import digest
from ..script.parts import excerpt

_CODE_LENGTH = 8
_COMMENT = re.compile(rf'# Removed shot ".*?" \((?P<code>[0-9a-f]{{{_CODE_LENGTH}}})\): (?P<instruction>.+)')


def set_aside(identity: str, instruction: str) -> str:
    """Returns the comment that keeps a direction for the shot with this identity."""
    prompt = identity.partition("\n")[0]
    return f"# Removed shot {excerpt(prompt)} ({_code_of(identity)}): {instruction}"


def has_directions_set_aside(text: str, identity: str) -> bool:
    """Returns whether a text has such a comment for this shot."""
    return f"({_code_of(identity)}): " in text


def brought_back(line: str, added_shots: Mapping[str, int]) -> str:
    """Returns the direction in such a comment if its shot has been added again, and any other line as it is.

    `added_shots` has the number of each shot that the script has gained, by its identity.
    """
    comment = _COMMENT.fullmatch(line)
    if comment is None:
        return line
    for identity, number in added_shots.items():
        if _code_of(identity) == comment["code"]:
            return f"{number}: {comment['instruction']}"
    return line


def _code_of(identity: str) -> str:
    return digest(identity)[:_CODE_LENGTH]
