"""Splits a screenplay in Fountain into parts, with screenplain."""

import re
from itertools import pairwise
from typing import Any

from ....state.typed_text import single_spaced
from ..notation.headings import split_heading
from ..notation.labels import label_role, split_label, split_number
from ..notation.marks import take_marks
from ..notation.words import ends_sentence, is_framing, join_sentences
from ..parts import Field, Line, Part, Remarks
from .plain import MIN_WRAPPED_LINE, split_marker
from .speeches import is_cue, is_structure, read_speech

_HIDDEN = re.compile(r"/\*.*?(?P<comment_end>\*/|\Z)|\[\[.*?(?P<note_end>\]\]|\Z)", re.DOTALL)
_SIGNS = re.compile(r"\[\[|/\*|^> ?[A-Z]|^(?:Credit|Draft date):", re.MULTILINE)
_FORCED_HEADING = re.compile(r"\.[^\W\d]")
_PAGE_NUMBER = re.compile(r"\d{1,3}[A-Z]?\.?")
_SEARCH_LINES = 200
_MAX_TITLE_PARAGRAPHS = 6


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
    return _with_title_page(reader.parts)


def _with_title_page(parts: list[Part]) -> list[Part]:
    """Reads the unlabelled lines above the first heading as a printed title page, if none of them is a sentence."""
    page: list[Line] = []
    for part in parts[: _MAX_TITLE_PARAGRAPHS + 1]:
        if not isinstance(part, Line):
            break
        if page and (part.is_scene or is_structure(part.text)):
            title, *credits = page
            notes = [Field(line.line, "note", "", line.text) for line in credits]
            return [Field(title.line, "title", "", title.text), *notes, *parts[len(page) :]]
        if is_structure(part.text) or part.is_scene or ends_sentence(part.text) or split_label(None, part.text):
            break
        page.append(part)
    return parts


def _is_shot_heading(part: Part) -> bool:
    """Returns whether a part is a line such as 'INSERT - THE TICKET', which frames the action below it."""
    if not isinstance(part, Line) or part.is_scene or is_structure(part.text):
        return False
    return part.text.isupper() and not ends_sentence(part.text) and is_framing(part.text.split()[0])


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
        self.is_in_scene = False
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
            self.is_in_scene = True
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
            is_heading_or_mark = bool(split_heading(text)[0]) or not take_marks(text).text
            is_prose = not is_heading_or_mark and not (labelled and labelled.role)
            last = self.parts[-1] if self.parts else None
            if is_centred and not is_heading_or_mark:
                self.remarks.leave_out(line, text, "text on screen, which is not drawn")
            elif text.startswith("="):
                self.remarks.leave_out(line, text, "a synopsis")
            elif not can_join and _PAGE_NUMBER.fullmatch(text):
                self.remarks.leave_out(line, text, "a page number")
            elif isinstance(last, Line) and is_prose and self.is_in_scene and _is_shot_heading(last):
                self.parts[-1] = Line(last.line, join_sentences([last.text, text]), after_gap=True)
                can_join = True
            elif isinstance(last, Line) and is_prose and can_join:
                self.parts[-1] = Line(last.line, f"{last.text} {text}", after_gap=True)
            else:
                self.parts.append(Line(line, text, after_gap=not can_join))
                self.is_in_scene = self.is_in_scene or bool(split_heading(text)[0])
                can_join = not is_heading_or_mark and not (labelled and not labelled.text)
