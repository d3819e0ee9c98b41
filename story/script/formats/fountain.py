"""Splits a screenplay in Fountain into parts, with screenplain."""

import re
from itertools import pairwise
from typing import Any

from ....state.typed_text import single_spaced
from ..notation.dialogue import spoken_line
from ..notation.headings import split_heading
from ..notation.labels import label_role, split_label, split_number
from ..notation.marks import take_marks
from ..notation.names import is_character, is_name
from ..notation.words import BRACKET, ends_sentence, is_framing
from ..parts import Field, Line, Part, Remarks, Speech
from .plain import DIVIDER, MIN_WRAPPED_LINE, split_marker

_HIDDEN = re.compile(r"/\*.*?(?P<comment_end>\*/|\Z)|\[\[.*?(?P<note_end>\]\]|\Z)", re.DOTALL)
_SIGNS = re.compile(r"\[\[|/\*|^> ?[A-Z]|^(?:Credit|Draft date):", re.MULTILINE)
_FORCED_HEADING = re.compile(r"\.[^\W\d]")
_SEARCH_LINES = 200


def looks_like_fountain(text: str) -> bool:
    """Returns whether a text has several speeches, or headings with a speech, a note or wrapped lines."""
    lines = [line.strip() for line in text.split("\n")]
    has_heading = any(split_heading(line)[0] or _FORCED_HEADING.match(line) for line in lines)
    has_bold_heading = any(line.startswith(("**", "#")) and split_heading(line.strip("*# "))[0] for line in lines)
    is_shot_list = has_bold_heading or any(split_number(line)[0] == "shot" for line in lines[:_SEARCH_LINES])
    cues = [line for before, line, after in zip(["", *lines], lines, lines[1:], strict=False) if not before and after]
    cue_count = sum(map(is_cue, cues))
    if is_shot_list or sum(bool(split_marker(line)[0]) for line in lines) > max(cue_count, 1):
        return False
    if not has_heading:
        return cue_count > 1 and not any(split_number(line)[0] for line in lines)
    run_on = [line for line, after in pairwise(lines) if not ends_sentence(line) and after[:1].islower()]
    is_wrapped = any(len(line) > MIN_WRAPPED_LINE for line in run_on)
    return bool(cue_count or _SIGNS.search(text) or (is_wrapped and "" in lines[:-1]))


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
    return not _is_structure(text) and label_role(name) in ("", "voice_over")


def _is_structure(text: str) -> bool:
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
            lines = _lines_of_speech(parts[index : index + _SEARCH_LINES]) if is_speaker else []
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
        if _is_structure(part.text):
            break
        lines.append(part.text)
        if ends_sentence(part.text):
            break
    return lines


def read_fountain(text: str, remarks: Remarks, first_line: int = 1) -> list[Part]:
    """Returns the parts of a screenplay. Each paragraph of action is one line."""
    from screenplain.parsers import fountain

    source = [line.rstrip() if line != "  " else line for line in _visible(text, remarks, first_line).split("\n")]
    reader = _Reader(source, remarks, first_line)
    start = next((index for index, line in enumerate(source) if line), 0)
    opening = split_label(None, source[start])
    # Any first paragraph with a colon would pass for a title page, even "FADE IN:".
    has_title_page = opening is not None and opening.role in ("title", "note", "style")
    try:
        screenplay = fountain.parse_lines(source[start:] if has_title_page else ["", *source])
    except KeyError as error:
        raise remarks.error(None, "its marks for emphasis cannot be paired. Remove the * and _ marks.") from error
    for key, values in screenplay.title_page.items():
        value = single_spaced(" ".join(str(fountain.parse_emphasis(value)) for value in values))
        reader.parts.append(Field(reader.find(key), label_role(key) or "note", key, value))
    for paragraph in screenplay:
        reader.add(paragraph)
    return reader.parts


def _visible(text: str, remarks: Remarks, first_line: int) -> str:
    """Returns a text without its notes and comments, which the parser would drop without a word."""

    def take(hidden: re.Match[str]) -> str:
        line = first_line + text.count("\n", 0, hidden.start())
        if not hidden["comment_end"] and not hidden["note_end"]:
            raise remarks.error(line, f"this {hidden[0][:2]} is never closed. Close it, or remove it.")
        remarks.leave_out(line, single_spaced(hidden[0]), "a comment" if hidden["comment_end"] else "a note")
        return "\0" + "\n\0" * hidden[0].count("\n")

    lines = _HIDDEN.sub(take, text).split("\n")
    # A line that held only a note moves to the end of its paragraph, so as not to split a speech from its cue.
    kept: list[str] = []
    emptied = 0
    for line in lines:
        if "\0" in line and not line.strip("\0 "):
            emptied += 1
            continue
        if not line.strip():
            kept += [""] * emptied
            emptied = 0
        kept.append(line.replace("\0", ""))
    return "\n".join(kept) + "\n"


class _Reader:
    def __init__(self, source: list[str], remarks: Remarks, first_line: int) -> None:
        self.source = [re.sub(r"[*_\\]", "", line) for line in source]
        self.remarks = remarks
        self.first_line = first_line
        self.position = 0
        self.parts: list[Part] = []

    def find(self, text: str) -> int | None:
        """Returns the number of the next line that has this text, since the parser gives none."""
        wanted = single_spaced(re.sub(r"[*_\\]", "", text)).upper()
        for index in range(self.position, min(self.position + _SEARCH_LINES, len(self.source))):
            if wanted in single_spaced(self.source[index]).upper():
                self.position = index + 1
                return index + self.first_line
        return None

    def add(self, paragraph: Any) -> None:
        kind = type(paragraph).__name__
        if kind == "DualDialog":
            self.add(paragraph.left)
            self.add(paragraph.right)
        elif kind == "Dialog":
            self._add_dialogue(str(paragraph.character), [str(text) for _, text in paragraph.blocks])
        elif kind == "Section":
            self.remarks.leave_out(self.find(str(paragraph.text)), str(paragraph.text), "a section heading")
        elif kind == "Slug":
            self._add_heading(str(paragraph.line))
        elif kind == "Transition":
            text = str(paragraph.line)
            self.parts.append(Line(self.find(text), f"Transition: {text}" if take_marks(text).text else text))
        elif kind == "Action":
            self._add_action([str(line) for line in paragraph.lines], paragraph.centered)
        if getattr(paragraph, "synopsis", None):
            self.remarks.leave_out(self.find(paragraph.synopsis), paragraph.synopsis, "a synopsis")

    def _add_heading(self, capitals: str) -> None:
        """The parser gives a heading in capitals, so it is taken from the source, as it was written."""
        line = self.find(capitals)
        text = capitals if line is None else self.source[line - self.first_line]
        self.parts.append(Line(line, single_spaced(text).removeprefix("."), is_scene=True))

    def _add_dialogue(self, cue: str, lines: list[str]) -> None:
        position = self.position
        line = self.find(cue)
        is_forced = line is not None and self.source[line - self.first_line].lstrip().startswith("@")
        if is_forced or is_cue(re.sub(r"[&/,]| AND ", " ", cue)):
            self.parts += read_speech(line, cue, lines)
            self.find(lines[-1])
        else:
            self.position = position
            self._add_action([cue, *lines], is_centred=False)

    def _add_action(self, lines: list[str], is_centred: bool) -> None:
        can_join = False
        for text in filter(None, map(single_spaced, lines)):
            line = self.find(text)
            labelled = split_label(line, text)
            is_structure = bool(split_heading(text)[0]) or not take_marks(text).text
            last = self.parts[-1] if can_join else None
            if is_centred and not is_structure:
                self.remarks.leave_out(line, text, "text on screen, which is not drawn")
            elif text.startswith("="):
                self.remarks.leave_out(line, text, "a synopsis")
            elif isinstance(last, Line) and not is_structure and not (labelled and labelled.role):
                self.parts[-1] = Line(last.line, f"{last.text} {text}", after_gap=True)
            else:
                self.parts.append(Line(line, text, after_gap=not can_join))
                can_join = not is_structure and not (labelled and not labelled.text)
