"""Reads one entry of the outline into a draft of a shot, without regard to its neighbours."""

import re
from dataclasses import replace

from .draft import Draft
from .entry import Entry
from .notation.dialogue import read_dialogue, take_cued_speech, take_labelled_speech, take_quotations
from .notation.headings import Setting, is_time_of_day, read_setting, split_heading
from .notation.labels import label_role, split_inline, split_label, split_number
from .notation.lengths import could_be_age, take_lengths
from .notation.marks import take_marks
from .notation.words import BRACKET, SEPARATORS, ends_sentence, is_blank, is_framing
from .parts import Field, Remarks
from .shots import SpokenLine

_TITLE_BREAK = re.compile(r" [-\u2013\u2014|] |: ")
_NOTE = re.compile(r" ?\[\[[^\[\]]*\]\]")
_SENTENCE_BREAK = re.compile(r"(?<=[a-z]{2}[.!?]) (?=[A-Z])")
_QUOTED_TITLE = re.compile(r'["\u201c].*["\u201d]')


class EntryReader:
    """Reads an entry's first line and its fields. `draft` holds the result."""

    def __init__(self, entry: Entry, script_text: str, remarks: Remarks) -> None:
        self.draft = Draft(entry, dialogue=list(entry.dialogue))
        self._entry = entry
        self._script_text = script_text
        self._remarks = remarks
        if entry.kind == "scene":
            self.draft.before.append("new_scene")
            self._add_scene(entry.source.line, entry.text)
        elif entry.kind == "heading":
            self.draft.before.append("cut")
            remarks.leave_out(entry.source.line, entry.text, "a heading")
        elif self._is_card():
            self._add_card()
        else:
            self._add_first_line()
        for labelled in sorted(entry.fields, key=lambda cell: cell.role != "start"):
            if not entry.repeats(labelled):
                self._add_with_inline_labels(labelled)

    def _is_card(self) -> bool:
        """Returns whether text on screen is all that the shot shows, as in 'CUT: Title card: The End'."""
        labelled = split_label(self.draft.line, take_marks(self._entry.text).text)
        return labelled is not None and labelled.role == "caption" and not self._entry.has("action")

    def _add_card(self) -> None:
        text = self._take_notation(self.draft.line, self._entry.text)
        card = split_label(self.draft.line, text)
        if card and card.text:
            words = re.sub('["\u201c\u201d]', "", card.text)  # In quotation marks, they would be read as dialogue.
            self._add_with_inline_labels(Field(card.line, "action", card.label, f"{card.label} - {words}"))
            sentence = "is filmed as a shot, though a model may misspell its words. To leave it out, start it with #."
            self._remarks.doubt(card.line, text, sentence)

    def _add_first_line(self) -> None:
        line, text = self._entry.source.line, self._entry.text
        bold = split_number(self._entry.source.bold)[2]
        rest = text[len(bold) :]
        has_title = bold.endswith((":", ".")) or take_lengths(rest)[1] or rest.lstrip()[:1] in SEPARATORS
        action = take_lengths(rest)[0].lstrip(SEPARATORS)
        if bold and has_title and action and not action[0].islower() and action[0] not in '"\u201c(':
            self._add_title(bold.rstrip(":") if not ends_sentence(bold) or is_framing(bold) else "")
            text = rest.lstrip(SEPARATORS) if not ends_sentence(bold) or is_framing(bold) else text
        elif self._is_title(text):
            self._add_title(text)
            return
        labelled = split_label(line, text)
        if labelled is None or not labelled.role:
            labelled = Field(line, "action", "", text)
        self._add_with_inline_labels(labelled)

    def _is_title(self, text: str) -> bool:
        """Returns whether the first line only names a shot that the lines below describe."""
        entry = self._entry
        bare = take_lengths(text)[0]
        if not entry.has("action") or (ends_sentence(bare) and not is_framing(bare)):
            return False
        is_labelled = any(labelled.role == "action" and labelled.label for labelled in entry.fields)
        is_set_apart = bool(entry.source.bold or entry.source.heading_level) or bare.istitle() or bare.isupper()
        return is_labelled or is_framing(bare) or (entry.is_block and is_set_apart)

    def _add_title(self, title: str) -> None:
        text = self._take_notation(self.draft.line, title)
        for piece in _TITLE_BREAK.split(BRACKET.sub(r" - \g<inside>", text)):
            words = piece.strip(SEPARATORS)
            if is_framing(words):
                self.draft.camera.append(words)
            elif is_time_of_day(words):
                self.draft.add_setting(Setting(time_of_day=words.lower()))
            elif not is_blank(words):
                self._remarks.leave_out(self.draft.line, words, "a shot's title")

    def _take_notation(self, line: int | None, text: str) -> str:
        """Returns a text without its lengths, marks and scene heading, which may come in any order."""
        for note in _NOTE.findall(text):
            self._remarks.leave_out(line, note.strip(), "a note")
        text = _NOTE.sub("", text).strip()
        earlier = None
        while text != earlier:
            earlier = text
            text, lengths = take_lengths(text)
            self.draft.lengths += lengths
            if lengths and could_be_age(lengths[0].text) and text[-1:].isalpha():
                sentence = 'is read as a length. If it is an age, put more words after it, as in "(30s, tall)".'
                self._remarks.doubt(line, lengths[0].text, sentence)
            marked = take_marks(text)
            if marked.doubt and marked.text == text == earlier:
                self._remarks.doubt(line, text, marked.doubt)
            if self.draft.action and not marked.text:
                self.draft.after += marked.before
            else:
                self.draft.before += marked.before
            self.draft.after += marked.after
            heading, text = split_heading(self._take_size_before_heading(marked.text))
            if heading:
                self.draft.add_setting(read_setting(heading))
        return text

    def _take_size_before_heading(self, text: str) -> str:
        """Takes the 'WS' off 'WS - EXT. PARK - DAY', so that the heading comes first."""
        size, *rest = _TITLE_BREAK.split(text, maxsplit=1)
        if not rest or not is_framing(size) or not split_heading(rest[0])[0]:
            return text
        self.draft.camera.append(size)
        return rest[0]

    def _add_with_inline_labels(self, whole: Field) -> None:
        if whole.role in ("action", "camera", "sound", "dialogue") and not is_blank(whole.text):
            whole = replace(whole, text=self._take_notation_at_ends(whole))
            inner = split_label(whole.line, whole.text)
            if inner and inner.role in ("sound", "dialogue", "voice_over", "camera", "caption"):
                whole = inner
        is_on_one_line = not self._entry.is_block and bool(self._entry.text)
        for labelled in split_inline(whole):
            self._add_field(labelled)
            later_sentences = _SENTENCE_BREAK.split(labelled.text)[1:]
            could_be_action = any(not is_framing(sentence) for sentence in later_sentences)
            if is_on_one_line and could_be_action and labelled.role in ("camera", "sound", "look", "style", "place"):
                sentence = f"is read as part of {labelled.label}. If it is action, put it before that label."
                self._remarks.doubt(labelled.line, later_sentences[0], sentence)

    def _take_notation_at_ends(self, whole: Field) -> str:
        """A length after the last label of a line is still the shot's, but one in a labelled sound is the sound's."""
        if whole.role in ("sound", "dialogue") and self._entry.text:
            return whole.text
        if whole.role == "action" or (whole.line == self.draft.line and self._entry.source.marker):
            return self._take_notation(whole.line, whole.text)
        return whole.text

    def _add_field(self, labelled: Field) -> None:
        draft, role, text = self.draft, labelled.role, labelled.text
        if role == "new_scene":
            draft.before.append(role)
        elif role in ("cut", "flashback", "end_frame", "no_end_frame"):
            draft.add_switch(labelled, self._remarks)
        elif is_blank(text) or (role in ("number", "manner", "speaker") and self._has_dialogue()):
            return
        elif role == "action":
            self._add_action(labelled)
        elif role == "camera":
            draft.camera.append(text)
        elif role in ("look", "style"):
            draft.camera.append(str(labelled))
        elif role == "opening":
            draft.opening = text
        elif role == "sound":
            self._add_sound(text)
        elif role in ("dialogue", "voice_over"):
            self._add_dialogue(labelled)
        elif role in ("seconds", "time", "start", "end"):
            draft.add_time(labelled, self._remarks)
        elif role == "place":
            self.draft.add_setting(read_setting(text))
        elif role == "scene":
            draft.scene = text
            self._add_scene(labelled.line, re.sub(r"^\d+[A-Za-z]?(?:\.\d+)?\b[ .:-]*", "", split_number(text)[2]))
        elif role == "transition":
            draft.add_transition(labelled, self._remarks)
        elif role in ("shot", "number"):
            self._add_shot_cell(labelled)
        elif role:
            reason = "text on screen, which is not drawn" if role == "caption" else "a note"
            self._remarks.leave_out(labelled.line, str(labelled), reason)
        else:
            self._remarks.unknown_label(labelled)

    def _has_dialogue(self) -> bool:
        spoken = [cell for cell in self._entry.fields if cell.role in ("dialogue", "voice_over")]
        return any(not is_blank(cell.text) for cell in spoken)

    def _add_action(self, labelled: Field) -> None:
        text = self._take_notation(labelled.line, labelled.text)
        text, lines = take_labelled_speech(text, self._script_text)
        self.draft.dialogue += lines
        unknown = split_label(labelled.line, text)
        if unknown and not labelled.label and not is_framing(unknown.label) and not take_quotations(text)[1]:
            sentence = "is not a known label, so it is filmed. If it is a note, start its line with #."
            self._remarks.doubt(labelled.line, unknown.label + ":", sentence)
        elif text.isupper() and len(text) > 1 and not ends_sentence(text) and not self._script_text.isupper():
            self._remarks.doubt(labelled.line, text, "is filmed. If it is a heading, start it with INT. or EXT.")
        bracket = BRACKET.fullmatch(text)
        if bracket:
            text = bracket["inside"].strip()
        if text:
            self.draft.action.append(text)

    def _add_shot_cell(self, labelled: Field) -> None:
        """A 'Shot' column holds a number, a size, a title or several of them."""
        text = re.sub(r"^#?[A-Za-z]{0,2}[\d._-]+[A-Za-z]?\b(?!:\d)[ .:)-]*", "", split_number(labelled.text)[2])
        if self._entry.has("action") or not ends_sentence(text):
            self._add_title(text)
        else:
            self._add_action(replace(labelled, text=text))

    def _add_scene(self, line: int | None, heading: str) -> None:
        text, lengths = take_lengths(heading)
        self.draft.lengths += lengths
        marked = take_marks(text)
        self.draft.before += marked.before + marked.after
        is_title = _QUOTED_TITLE.fullmatch(marked.text) or self._entry.has("place")
        if is_title and marked.text:
            self._remarks.leave_out(line, marked.text, "a scene's title")
        elif is_framing(marked.text):
            self.draft.camera.append(marked.text)
        else:
            self.draft.add_setting(read_setting(marked.text))

    def _add_sound(self, text: str) -> None:
        text, lines = take_labelled_speech(text, self._script_text)
        text, cued_lines = take_cued_speech(text)
        rest, quotations = take_quotations(text)
        self.draft.dialogue += lines + cued_lines + [SpokenLine(text=quotation.text) for quotation in quotations]
        if rest.strip(SEPARATORS):
            self.draft.sound.append(rest.strip(SEPARATORS))

    def _add_dialogue(self, labelled: Field) -> None:
        cue = "".join(cell.text for cell in self._entry.fields if cell.role == "speaker" and not is_blank(cell.text))
        cue += "".join(f"({cell.text})" for cell in self._entry.fields if cell.role == "manner")
        note = BRACKET.search(labelled.label)
        if labelled.role == "voice_over":
            cue = f"{cue or 'V.O.'} {note[0] if note else ''}"
        elif note and not label_role(note["inside"]):
            cue += note["inside"] if note["inside"].istitle() or note["inside"].isupper() else note[0]
        for line in read_dialogue(labelled.text, cue):
            self.draft.dialogue.append(line.but(off_screen=line.off_screen or labelled.role == "voice_over"))
