"""Collects what a script says about the whole film: its title, its style, its music, its cast and its notes."""

import re

import regex

from .notation.labels import split_label
from .notation.lengths import Length, read_length
from .notation.marks import take_marks
from .notation.names import natural_name, read_member, split_members
from .notation.words import SEPARATORS, is_blank, is_word
from .parts import Field, Line, Remarks
from .shots import CastMember

_EMOJI = r"(?:\p{Emoji_Presentation}|\p{Extended_Pictographic}\ufe0f|[\u200d ])"
_EMOJI_AT_ENDS = regex.compile(rf"^{_EMOJI}+|(?<!{_EMOJI}){_EMOJI}+$")


class Header:
    """Takes labelled values, and the lines of a section such as 'Characters' or 'Notes'."""

    def __init__(self, remarks: Remarks) -> None:
        self.title = ""
        self.style = ""
        self.music = ""
        self.cast: list[CastMember] = []
        self.total: Length | None = None
        self._remarks = remarks
        self._role = ""
        self._opener = Line(None, "")
        self._first: Line | None = None

    @property
    def is_in_note(self) -> bool:
        """Whether a section of notes is open."""
        return self._role == "note"

    def wants(self, labelled: Field, has_started: bool) -> bool:
        """Returns whether a field outside any shot is about the whole film."""
        if labelled.role in ("title", "style", "cast", "note"):
            return True
        return not has_started and labelled.role in ("look", "seconds", "sound", "caption")

    def add(self, labelled: Field, line: Line | None = None) -> None:
        """Takes a field. One with no value opens a section, if its line is given."""
        role, text = labelled.role, labelled.text
        self.close_section()
        if line and not text:
            self.open_section(role, line)
        elif role == "title":
            self._set_title(labelled)
        elif role == "style":
            self._add_style(text)
        elif role == "look":
            self._add_style(str(labelled))
        elif role == "sound" and is_word(labelled.label, "music") and not is_blank(text) and not self.music:
            self.music = text
        elif role == "member" and labelled.label:
            self.cast.append(CastMember(name=natural_name(labelled.label), look=text))
        elif role == "cast":
            self._add_members(labelled)
        else:
            if role in ("total", "seconds"):
                self.total = read_length(text, labelled.label)
            self._remarks.leave_out(labelled.line, str(labelled), "a note")

    def open_section(self, role: str, line: Line) -> None:
        """Starts a section, whose lines `takes` will accept."""
        self._role, self._opener, self._first = role, line, None
        if role not in ("title", "style", "look", "cast"):
            self._remarks.leave_out(line.line, line.text, "a note")

    def close_section(self) -> None:
        """Ends the open section, if there is one."""
        self._role = ""

    def takes(self, line: Line) -> bool:
        """Takes a line if it belongs to the open section, and otherwise ends the section."""
        if not self._role or self._ends_section(line):
            self.close_section()
            return False
        if self._role == "cast":
            if not self._take_member(line):
                self.close_section()
                return False
        elif self._role == "title":
            self.add(Field(line.line, "title", "", line.text))
        elif self._role in ("style", "look"):
            self._add_style(line.text)
        else:
            self._remarks.leave_out(line.line, line.text, "a note")
        self._first = self._first or line
        return True

    def _ends_section(self, line: Line) -> bool:
        level = self._opener.heading_level
        if line.heading_level:
            return not level or line.heading_level <= level
        labelled = split_label(line.line, line.text)
        role = labelled.role if labelled else ""
        is_top_level = not line.marker and line.indent <= self._opener.indent
        if take_marks(line.text).before or (is_top_level and role in ("title", "style", "cast", "list", "action")):
            return True
        first = self._first
        if first is None or first.heading_level or line.indent > first.indent:
            return False
        if line.marker.isdigit() != first.marker.isdigit() or line.marker == "1" or line.indent < first.indent:
            return True
        if first.marker:
            return not line.marker
        return line.after_gap and not level and not (line.bold and first.bold)

    def _take_member(self, line: Line) -> bool:
        first = self._first
        if first and self.cast and (line.indent > first.indent or line.heading_level < first.heading_level):
            last = self.cast.pop()
            self.cast.append(last.but(look=f"{last.look}, {line.text.rstrip('.')}".lstrip(SEPARATORS)))
            return True
        member = read_member(line.text)
        if member:
            self.cast.append(member)
        elif line.marker == "-":
            self._not_a_member(line.line, line.text)
        return member is not None or line.marker == "-"

    def _add_members(self, labelled: Field) -> None:
        for text in split_members(labelled.text):
            member = read_member(text)
            if member:
                self.cast.append(member)
            else:
                self._not_a_member(labelled.line, text)

    def _not_a_member(self, line: int | None, text: str) -> None:
        self._remarks.leave_out(line, text, "in the cast, with no name")
        self._remarks.doubt(line, text, 'is in the cast, but has no clear name. Write it as "Name: look".')

    def _set_title(self, labelled: Field) -> None:
        if self.title:
            self._remarks.leave_out(None, self.title, "an earlier title")
        title = _EMOJI_AT_ENDS.sub("", labelled.text) or labelled.text
        self.title = re.sub(r'^["\u201c\u300a](.*)["\u201d\u300b]$', r"\1", title)

    def _add_style(self, text: str) -> None:
        if self.style:
            text = f"{self.style.rstrip('.')}. {text}"
        self.style = text
