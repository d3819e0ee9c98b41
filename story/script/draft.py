"""The draft of a shot, which is filled in from its entry and then by its neighbours."""

from dataclasses import dataclass, field

from .entry import Entry
from .notation.headings import Setting, read_setting
from .notation.lengths import Length, between, read_length
from .notation.marks import take_marks
from .notation.words import is_blank, is_word
from .parts import Field, Remarks
from .shots import SpokenLine


@dataclass
class Draft:
    """A shot before its neighbours have given it a place, a cut and a time. It may have no action."""

    entry: Entry
    action: list[str] = field(default_factory=list)
    camera: list[str] = field(default_factory=list)
    sound: list[str] = field(default_factory=list)
    dialogue: list[SpokenLine] = field(default_factory=list)
    lengths: list[Length] = field(default_factory=list)
    scene_lengths: list[Length] = field(default_factory=list)
    """From the heading of the scene that it begins."""
    start: float | None = None
    opening: str = ""
    before: list[str] = field(default_factory=list)
    """The marks that come before its action."""
    after: list[str] = field(default_factory=list)
    setting: Setting = field(default_factory=Setting)
    scene: str = ""
    """What a scene column calls its scene."""
    preceding: list[Entry] = field(default_factory=list)
    """The headings and marks above it, which it has taken over."""

    @property
    def line(self) -> int | None:
        """The line that it starts on."""
        return self.entry.source.line

    def add_setting(self, setting: Setting) -> None:
        """Takes what a heading or a label says of the place and the time, and keeps the rest."""
        known = self.setting
        self.before += setting.marks
        self.setting = Setting(
            setting.place or known.place, setting.time_of_day or known.time_of_day, setting.side or known.side
        )

    def add_time(self, labelled: Field, remarks: Remarks) -> None:
        """Takes a length, a start, an end or a time of day."""
        length = read_length(labelled.text, labelled.label)
        is_moment = length is not None and length.start is None
        if length is None and labelled.role == "time" and not labelled.text[0].isdigit():
            setting = read_setting(labelled.text)
            self.add_setting(Setting(time_of_day=setting.time_of_day or setting.place.lower(), marks=setting.marks))
        elif length is None:
            remarks.leave_out(labelled.line, str(labelled), "not a length")
            remarks.doubt(labelled.line, str(labelled), 'is not read as a length. Write seconds, as in "6s".')
        elif is_moment and labelled.role == "end" and self.start is not None:
            self.lengths.append(between(self.start, length.end))
        elif is_moment and (labelled.role == "start" or _is_timestamp(labelled)):
            self.start = length.end
        elif is_moment and labelled.role == "end":
            remarks.leave_out(labelled.line, str(labelled), "an end with no start before it")
        else:
            self.lengths.append(length)

    def add_transition(self, labelled: Field, remarks: Remarks) -> None:
        """Takes a transition, which leads out of the shot unless it is a fade in."""
        marked = take_marks(labelled.text)
        marks = marked.before + marked.after
        if marked.text:
            remarks.leave_out(labelled.line, str(labelled), "a transition's details")
        if not marks and not is_word(marked.text, "same_time"):
            marks = ["cut"]
            remarks.doubt(labelled.line, labelled.text, "is read as a cut. Only fades and dissolves are made.")
        self.before += [mark for mark in marks if mark == "fade_in"]
        self.after += [mark for mark in marks if mark != "fade_in"]

    def add_switch(self, labelled: Field, remarks: Remarks) -> None:
        """Takes a field whose value is yes or no."""
        role, text = labelled.role, labelled.text
        is_on = is_word(text, "yes", role)
        if not is_on and not is_word(text, "no") and not is_blank(text):
            remarks.leave_out(labelled.line, str(labelled), "neither yes nor no")
            remarks.doubt(labelled.line, str(labelled), "is not used. Write yes or no.")
        elif role == "end_frame":
            if is_word(text, "no", "nothing"):
                self.before.append("no_end_frame")
        elif is_on:
            self.before.append(role)
        elif role == "flashback":
            self.before.append("present")


def _is_timestamp(labelled: Field) -> bool:
    """Under 'Time', a lone '0:06' says when a shot starts, but '6s' says how long it is."""
    return ":" in labelled.text and (labelled.role == "time" or "time" in labelled.label.lower())
