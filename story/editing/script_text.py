"""Rewrites, inserts, removes and moves the shots of a script, in the format that it is written in.

A layout suggests new texts. Each is read back with the reader that a run uses, and the first in which nothing else has
changed is taken. So an edit is either right or refused.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ...errors import InputError
from ...state.state import name_words
from ..script import MAX_SHOTS, Script, ScriptShot, read_script
from ..script.formats.exact import is_exact
from ..script.formats.tables import find_delimiter
from ..script.parts import ShotLines
from ..script.reading import LINE_BREAK, read_script_with_lines
from ..script.times import NOT_THE_TOTAL
from .layouts.exact import ExactLayout, typed_shot
from .layouts.json_items import JsonLayout, find_json
from .layouts.layout import Layout, with_item_moved
from .layouts.lines import LineLayout, find_spans
from .layouts.tables import MARKDOWN, TableLayout
from .timecodes import retimed

Order = Sequence[int | None]
"""For each shot after an edit, the index that it had before. It is None for a new shot."""

_NOT_IN_HEADER = {"shots", "left_out", "doubts"}


class NotInPlace(InputError):
    """An edit cannot be made in the script's own format. It can be made in exact JSON."""

    def __init__(self) -> None:
        super().__init__(
            "In this script's format, that edit would change other things too, such as a place, a length or a "
            "timecode. It can be made if the script is converted to exact JSON, which keeps every shot, line of "
            "dialogue and note, but not the layout."
        )


class EditedScript(NamedTuple):
    """A script after an edit."""

    text: str
    script: Script
    order: Order


class ScriptText:
    """A script's text, and the edits that can be made to it. With `convert`, they are written as exact JSON."""

    def __init__(self, text: str, convert: bool = False) -> None:
        self._text = text
        self.script, self._places = read_script_with_lines(text)
        self._indices = list(range(len(self.script.shots)))
        self._layout: Layout | None = (
            ExactLayout(self.script) if convert else _find_layout(text, self.script, self._places)
        )

    def source(self, index: int) -> str:
        """Returns the words that a user edits to change a shot."""
        return (self._layout or ExactLayout(self.script)).source(index)

    def rewrite(self, index: int, source: str) -> EditedScript:
        """Gives a shot another source. That may set a place or a flashback, which the shots after it then share."""
        if not source.strip():
            raise InputError("Write what happens in the shot, or remove it.")
        for text in self._layout_or_refusal().rewritten(index, source):
            script = read_script(text)
            has_as_many_shots = len(script.shots) == len(self._indices)
            if has_as_many_shots and _other_prompts(script, index) == _other_prompts(self.script, index):
                return EditedScript(text, script, self._indices)
        raise InputError("The script would no longer read this as one shot. Write one here, and insert any others.")

    def insert(self, index: int, action: str) -> EditedScript:
        """Adds a shot, which then has this index."""
        if len(self._indices) == MAX_SHOTS:
            raise InputError(f"A script may have {MAX_SHOTS} shots. Remove one first.")
        typed = typed_shot(action)
        words = name_words(typed.prompt)
        order = [*self._indices[:index], None, *self._indices[index:]]

        def has_the_shot(script: Script) -> bool:
            return name_words(script.shots[index].prompt) == words and not _unfilmed(self.script) - _unfilmed(script)

        layouts = self._layouts_for(order, typed.seconds or 0)
        texts = (text for layout in layouts for text in layout.inserted(index, " ".join(action.split())))
        return self._first_right(texts, order, has_the_shot)

    def remove(self, index: int) -> EditedScript:
        """Removes a shot, with the notes that are written in it."""
        if len(self._indices) == 1:
            raise InputError("A script needs one shot. Edit this one, or insert another first.")
        order = [other for other in self._indices if other != index]

        def films_the_rest(script: Script) -> bool:
            return not _unfilmed(script) - _unfilmed(self.script)

        texts = (text for layout in self._layouts_for(order) for text in layout.removed(index))
        return self._first_right(texts, order, films_the_rest)

    def move(self, index: int, to: int) -> EditedScript:
        """Moves a shot, which then has the index `to`."""
        order = with_item_moved(self._indices, index, to)

        def has_the_same_notes(script: Script) -> bool:
            return _unfilmed(script) == _unfilmed(self.script)

        texts = (text for layout in self._layouts_for(order) for text in layout.moved(index, to))
        return self._first_right(texts, order, has_the_same_notes)

    def _layout_or_refusal(self) -> Layout:
        if self._layout is None:
            raise NotInPlace
        return self._layout

    def _layouts_for(self, order: Order, added_seconds: float = 0) -> Iterator[Layout]:
        """Yields the script with the timecodes of this order, if it has any, and then as it is."""
        as_it_is = self._layout_or_refusal()
        if not isinstance(as_it_is, ExactLayout):
            text = retimed(self._text, [shot.seconds for shot in self.script.shots], order, added_seconds)
            if text != self._text and (layout := _find_layout(text, self.script, self._places)):
                yield layout
        yield as_it_is

    def _first_right(self, texts: Iterable[str], order: Order, is_right: Callable[[Script], bool]) -> EditedScript:
        tried = set()
        for text in texts:
            if text in tried:
                continue
            tried.add(text)
            if isinstance(self._layout, ExactLayout):
                return EditedScript(text, read_script(text), order)  # Only a limit can be in the way, and is named.
            with suppress(InputError):
                script = read_script(text)
                if _keeps_the_rest(self.script, script, order) and is_right(script):
                    return EditedScript(text, script, order)
        raise NotInPlace


def _find_layout(text: str, script: Script, places: Sequence[ShotLines]) -> Layout | None:
    json_part = find_json(text)
    if json_part is not None:
        return _json_layout(text, json_part, script, places)
    lines = LINE_BREAK.split(text)
    spans = find_spans(lines, places, script)
    if spans is None:
        return None
    if all(place.is_row for place in places):
        is_markdown = all(lines[span.first].lstrip().startswith(MARKDOWN) for span in spans)
        delimiter = MARKDOWN if is_markdown else find_delimiter("\n".join(lines))
        if delimiter:
            return TableLayout(lines, spans, script, delimiter)
    return LineLayout(lines, spans)


def _json_layout(text: str, part: slice, script: Script, places: Sequence[ShotLines]) -> Layout | None:
    try:
        if not places:
            return ExactLayout(script) if is_exact(json.loads(text[part])) else None
        layout = JsonLayout(text, part)
    except (ValueError, KeyError):
        return None  # The reader took the shots from elsewhere, or had to clean the text first.
    return layout if len(layout.items) == len(script.shots) else None


def _other_prompts(script: Script, index: int) -> list[list[str]]:
    """Only the words count, since a look that one shot declares changes how the others spell a name."""
    return [name_words(shot.prompt) for other, shot in enumerate(script.shots) if other != index]


def _unfilmed(script: Script) -> Counter[tuple[str, ...]]:
    """Counts the parts that are not filmed, by their words. A number in one may be a shot's, which changes."""
    return Counter(tuple(word for word in name_words(part.text) if not word.isdigit()) for part in script.left_out)


def _keeps_the_rest(old: Script, new: Script, order: Order) -> bool:
    """Returns whether every old shot is as it was, apart from the joins that the new order makes."""
    if old.model_dump(exclude=_NOT_IN_HEADER) != new.model_dump(exclude=_NOT_IN_HEADER):
        return False
    if len(new.shots) != len(order) or _doubt_count(new) > _doubt_count(old):
        return False
    padded = [-1, *order, len(old.shots)]
    for position, index in enumerate(order):
        if index is None:
            continue
        has_new_start = padded[position] != index - 1
        has_new_end = padded[position + 2] != index + 1
        if _with_joins_of(new.shots[position], old.shots[index], has_new_start, has_new_end) != old.shots[index]:
            return False
    return True


def _doubt_count(script: Script) -> int:
    """A film's stated length is the user's to change, and the panel shows the note that it no longer fits."""
    return sum(NOT_THE_TOTAL not in doubt for doubt in script.doubts)


def _with_joins_of(shot: ScriptShot, other: ScriptShot, start: bool, end: bool) -> ScriptShot:
    if start:
        shot = shot.but(cut=other.cut, entrance=other.entrance)
    if end:
        shot = shot.but(fades_out=other.fades_out)
    return shot
