"""Groups a script's parts into its header, its cast, its scene headings and the entry for each shot."""

from .entry import Entry, Listing, has_action, is_heading, is_labelled, is_own_shot, is_shot_title, listing_of
from .formats.plain import DIVIDER
from .header import Header
from .notation.dialogue import take_labelled_speech
from .notation.headings import split_heading
from .notation.labels import label_role, split_label, split_number
from .notation.lengths import take_lengths
from .notation.marks import take_marks
from .notation.words import SEPARATORS, ends_sentence, is_framing, is_word
from .parts import Field, Line, Part, Remarks, Row, Speech

_MAX_PLACE_WORDS = 6
_MAX_GREETING_LINES = 3


class Outline:
    """Reads the parts in order. `entries` and `header` hold the result."""

    def __init__(self, parts: list[Part], script_text: str, remarks: Remarks) -> None:
        self.entries: list[Entry] = []
        self.header = Header(remarks)
        self._script_text = script_text
        self._remarks = remarks
        self._shot: Entry | None = None
        self._open_label: Field | None = None
        self._value_indent = 0
        self._shot_columns: list[str] = []
        self._last_label = max((index for index, part in enumerate(parts) if is_labelled(part)), default=-1)
        for index, part in enumerate(parts):
            self._is_past_labels = index > self._last_label
            self._add(part)
        self._settle_scenes()

    def _add(self, part: Part) -> None:
        if isinstance(part, Field):
            self.header.add(part)
        elif isinstance(part, Row):
            self._add_row(part)
        elif isinstance(part, Speech):
            if self._shot and self._shot.is_block:
                self._shot.dialogue.append(part.spoken)
            else:
                self._begin(Entry("shot", Line(part.line, part.spoken.text), dialogue=[part.spoken]))
        elif not self._add_structure(part) and not self.header.takes(part):
            self._add_line(part)

    def _add_row(self, row: Row) -> None:
        """Adds a shot, unless the row is in another kind of table, under a note that follows the shots."""
        source = Line(row.line, " | ".join(cell.text for cell in row.fields if cell.text))
        columns = [cell.label for cell in row.fields]
        if self.header.is_in_note and self._shot_columns not in ([], columns):
            self._remarks.leave_out(row.line, source.text, "a note")
            return
        self._shot_columns = columns
        self._begin(Entry("shot", source, "", Listing.LABEL, "", list(row.fields), list(row.dialogue), is_row=True))
        self._shot = None

    def _begin(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.header.close_section()
        self._shot = entry if entry.kind == "shot" else None
        self._open_label = None

    def _add_structure(self, line: Line) -> bool:
        """Adds a divider, a scene heading or a shot's label, and returns whether the line was one."""
        word, number, rest = split_number(line.text)
        inner_word, inner_number, inner_rest = split_number(rest)
        heading, action = split_heading(line.text)
        if DIVIDER.fullmatch(line.text):
            self._begin(Entry("marks", line, "CUT:"))
        elif word == "scene" and inner_word == "shot":
            fields = [Field(line.line, "scene", "", number)]
            self._begin(Entry("shot", line, inner_rest, Listing.LABEL, inner_number, fields, is_block=True))
        elif word == "shot":
            is_block = is_heading(line) or is_shot_title(rest)
            self._begin(Entry("shot", line, rest, Listing.LABEL, number, is_block=is_block))
        elif word == "act" and not ends_sentence(rest):
            self._begin(Entry("heading", line, line.text))
        elif word == "scene":
            self._begin(Entry("scene", line, rest, number=number))
        elif line.is_scene or (heading and not action):
            if self._shot and self._shot.is_block and not has_action(self._shot):
                self._shot.fields.append(Field(line.line, "place", "", line.text))
            else:
                self._begin(Entry("scene", line, line.text))
        else:
            return False
        return True

    def _add_line(self, line: Line) -> None:
        if self._open_label and self._shot and self._is_list_over(self._shot, line):
            self._open_label = None
        labelled = split_label(line.line, line.text)
        marked = take_marks(line.text)
        is_speech = not take_labelled_speech(line.text, self._script_text)[0]
        if marked.before and not marked.text and not self._is_inside_shot(line):
            self._begin(Entry("marks", line, line.text))
        elif labelled and self.entries and is_own_shot(labelled, line, self.entries[-1]):
            self._begin(Entry("shot", line, f"{labelled.label} - {labelled.text}"))
            self._remarks.doubt(line.line, line.text, "is filmed as a shot. If it is only a detail of one, indent it.")
        elif labelled and is_word(labelled.label, "title_card") and labelled.text and not self._is_inside_shot(line):
            self._begin(Entry("shot", line, line.text, listing_of(line), line.marker.strip("-")))
        elif labelled and labelled.role and not marked.before:
            self._add_field(line, labelled)
        elif (is_heading(line) or self._is_plain_heading(line)) and not marked.before and not is_speech:
            self._add_heading(line)
        elif labelled and self._shot and self._is_another_field(self._shot, line) and not (is_speech or marked.before):
            self._shot.fields.append(labelled)
        elif self._shot and self._is_inside_shot(line, is_speech):
            self._add_to_shot(self._shot, line, None if is_speech or marked.before else labelled)
        else:
            self._begin(
                Entry("shot", line, line.text, listing_of(line), line.marker.strip("-"), is_block=not line.text)
            )

    def _is_list_over(self, shot: Entry, line: Line) -> bool:
        """Returns whether a line is past the value under an open label, which is one line or a list."""
        assert self._open_label is not None
        has_value = bool(shot.fields) and (shot.fields[-1].line or 0) > (self._open_label.line or 0)
        return has_value and (not line.marker or line.indent < self._value_indent)

    def _is_plain_heading(self, line: Line) -> bool:
        """Returns whether a line with no markup is a heading, as 'CAST' is, or a title in capitals at the top."""
        if line.marker or ends_sentence(line.text):
            return False
        if line.after_gap and line.text.endswith((":", "\uff1a")) and self._is_advice(line.text):
            return True
        if is_word(line.text, "cast", "list") or (line.text.isupper() and is_word(line.text, "note", "style")):
            return True
        is_first = not self.entries and not self.header.title and line.line == 1 and not line.after_gap
        is_title = is_first and " " in line.text and line.text.isupper() and not self._script_text.isupper()
        return is_title and not is_framing(line.text) and not take_lengths(line.text)[1]

    def _is_advice(self, heading: str) -> bool:
        """Returns whether a heading after the shots is one such as 'Tips for best results'."""
        words = heading.split()
        has_shots = any(entry.listing for entry in self.entries)
        return has_shots and self._is_past_labels and any(is_word(word, "advice") for word in words)

    def _is_another_field(self, shot: Entry, line: Line) -> bool:
        """Returns whether a line with an unknown label is right under a labelled shot, and so one of its fields."""
        is_under = shot.listing == Listing.LABEL and not line.after_gap and not line.marker
        return is_under and has_action(shot) and not self._open_label

    def _is_inside_shot(self, line: Line, is_speech: bool = False) -> bool:
        shot = self._shot
        if shot is None:
            return False
        is_indented = line.indent > shot.source.indent and (not line.marker[:1].isdigit() or line.indent > 2)
        if shot.listing and (is_indented or (is_speech and listing_of(line) < shot.listing)):
            return True
        if not shot.is_block or (line.marker and shot.source.marker and listing_of(line) == listing_of(shot.source)):
            return bool(self._open_label)
        if not has_action(shot) or self._open_label:
            return True
        return not take_marks(line.text).before and not (line.after_gap and self._is_past_labels and not line.marker)

    def _add_to_shot(self, shot: Entry, line: Line, labelled: Field | None) -> None:
        above = self._open_label
        if above:
            shot.fields.append(Field(line.line, above.role, above.label, line.text))
            self._value_indent = line.indent
        elif labelled and (line.bold or line.marker or shot.has("action")):
            shot.fields.append(labelled)
        else:
            shot.fields.append(Field(line.line, "action", "", line.text))

    def _add_heading(self, line: Line) -> None:
        text = line.text.strip(SEPARATORS)
        role = label_role(text)
        if not role and text and is_word(text.split()[-1], "note", "cast", "style"):
            role = label_role(text.split()[-1])
        if not role and not line.marker and not take_lengths(text)[1] and self._is_advice(text):
            role = "note"
        is_first = not self.header.title and (not self.entries or self._is_in_preamble(line))
        if role and (role != "list" or self.entries or len(text.split()) < 3):
            self._add_field(line, Field(line.line, role, text, ""))
        elif line.marker[:1].isdigit() or (line.marker and not line.heading_level) or take_lengths(text)[1]:
            listing = Listing.LABEL if line.heading_level else max(listing_of(line), Listing.NUMBER)
            self._begin(Entry("shot", line, line.text, listing, line.marker.strip("-"), is_block=True))
        elif is_first:
            self.header.close_section()
            self.header.add(Field(line.line, "title", "", text))
        else:
            self._begin(Entry("heading", line, text))

    def _is_in_preamble(self, line: Line) -> bool:
        """Returns whether only a greeting can have come before a line."""
        if len(self.entries) > _MAX_GREETING_LINES or not (line.heading_level or line.after_gap):
            return False
        return all(entry.kind in ("shot", "marks") and not entry.listing for entry in self.entries)

    def _add_field(self, line: Line, labelled: Field) -> None:
        shot = self._shot
        role = labelled.role
        is_below = shot is not None and shot.listing > 0 and line.indent > shot.source.indent
        is_inside = shot is not None and (shot.is_block or is_below)
        if shot and line.heading_level and line.heading_level <= (shot.source.heading_level or 6):
            is_inside, shot = False, None
        is_afterword = self._is_past_labels and line.after_gap and not line.marker and not labelled.text
        has_started = any(entry.kind in ("shot", "scene") for entry in self.entries)
        self._open_label = None

        if role == "list":
            self._begin(Entry("heading", line, line.text))
        elif role == "total" or (self.header.wants(labelled, has_started) and (not is_inside or is_afterword)):
            self.header.add(labelled, line)
        elif line.heading_level and shot is None and not labelled.text:
            self.header.open_section("note", line)
        elif role == "scene" and not is_inside:
            self._begin(Entry("scene", line, labelled.text))
        else:
            if shot is None or self._starts_shot(shot, line, labelled, is_inside):
                is_listed = line.marker[:1].isdigit() or role in ("action", "shot")
                shot = Entry("shot", line, listing=Listing.LABEL if is_listed else Listing.PROSE)
                self._begin(shot)
            if labelled.text:
                shot.fields.append(labelled)
            else:
                self._open_label = labelled
            if role == "action" and not shot.text:
                shot.listing, shot.is_block = Listing.LABEL, True

    def _starts_shot(self, shot: Entry, line: Line, labelled: Field, is_inside: bool) -> bool:
        if line.marker[:1].isdigit() and line.indent <= shot.source.indent and not shot.is_block:
            return True
        if labelled.role in ("place", "time", "shot") and not is_inside:
            return has_action(shot) and (line.after_gap or not shot.listing)
        is_repeated = any(earlier.label == labelled.label for earlier in shot.fields)
        if labelled.role == "action":
            return is_repeated or (bool(shot.text) and not shot.listing)
        return is_repeated and line.after_gap and not shot.text and not shot.number

    def _settle_scenes(self) -> None:
        """Makes a shot of each 'Scene 2: A cat sleeps.', which is a sentence or has no shot below it."""
        for entry, following in zip(self.entries, [*self.entries[1:], None], strict=False):
            text = take_lengths(entry.text)[0]
            if entry.kind != "scene" or entry.source.is_scene or not text or split_heading(text) == (text, ""):
                continue
            is_empty = following is None or following.kind == "scene"
            if ends_sentence(text) or (is_empty and not is_heading(entry.source)):
                entry.kind, entry.listing = "shot", Listing.NUMBER
                entry.fields.append(Field(entry.source.line, "new_scene", "", entry.number))
            elif len(text.split()) > _MAX_PLACE_WORDS:
                sentence = "is read as the name of a place. If it is a shot, end it with a full stop."
                self._remarks.doubt(entry.source.line, text, sentence)
