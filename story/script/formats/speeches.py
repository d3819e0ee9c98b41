"""Reads dialogue that stands under its speaker's name, in a screenplay or in any other format."""

import re

from ....state.typed_text import single_spaced
from ..notation.dialogue import spoken_line
from ..notation.headings import split_heading
from ..notation.labels import label_role, split_label, split_number
from ..notation.lengths import take_lengths
from ..notation.marks import take_marks
from ..notation.names import is_character, is_name
from ..notation.words import BRACKET, ends_sentence, is_framing
from ..parts import Line, Part, Speech
from .plain import DIVIDER

_MAX_SPEECH_LINES = 200


def is_cue(text: str) -> bool:
    """Returns whether a line could be a speaker's name above a speech."""
    name = BRACKET.sub("", text).strip(" ^")
    if (
        len(name) < 2
        or not name.isupper()
        or not is_name(name)
        or ends_sentence(name)
        or is_framing(name.removesuffix(" ON"))
    ):
        return False
    if take_lengths(text)[1]:
        return False
    return not is_structure(text) and label_role(name) in ("", "voice_over")


def is_structure(text: str) -> bool:
    """Returns whether a line is a scene heading, a numbered label, a mark or a divider."""
    return bool(split_heading(text)[0] or split_number(text)[0] or take_marks(text).before or DIVIDER.fullmatch(text))


def read_speech(line: int | None, cue: str, lines: list[str]) -> list[Part]:
    """Returns the speech under a cue. Each direction in brackets starts another line of it."""
    pieces = re.split(r"(?m)^(\([^()]*\))", "\n".join(text.removeprefix("~") for text in lines))
    manners = ["", *pieces[1::2]]
    speeches = [(manner, single_spaced(words)) for manner, words in zip(manners, pieces[::2], strict=True)]
    parts: list[Part] = [Speech(line, spoken_line(f"{cue} {manner}", words)) for manner, words in speeches if words]
    return parts or [Line(line, single_spaced(" ".join([cue, *lines])))]


def with_speeches(parts: list[Part], script_text: str) -> list[Part]:
    """Returns the parts of another format, in which dialogue that is laid out as in a screenplay has become speech."""
    result: list[Part] = []
    index = 0
    while index < len(parts):
        cue = parts[index]
        index += 1
        lines: list[str] = []
        if isinstance(cue, Line) and not cue.marker and not cue.heading_level and is_cue(cue.text):
            is_speaker = BRACKET.search(cue.text) or is_character(cue.text, script_text)
            lines = _lines_of_speech(parts[index : index + _MAX_SPEECH_LINES]) if is_speaker else []
        if isinstance(cue, Line) and lines:
            result += read_speech(cue.line, cue.text, lines)
            index += len(lines)
        else:
            result.append(cue)
    return result


def _lines_of_speech(following: list[Part]) -> list[str]:
    """Returns the lines up to a gap. In a text with no gaps, a speech ends with its first whole sentence."""
    lines = []
    for part in following:
        if not isinstance(part, Line) or part.after_gap or part.marker or split_label(None, part.text):
            break
        if is_structure(part.text):
            break
        lines.append(part.text)
        if ends_sentence(part.text):
            break
    return lines
