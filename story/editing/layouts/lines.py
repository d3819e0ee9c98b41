"""Edits a script in which each shot is a run of lines: plain text, Markdown or a screenplay."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from ...script import Script
from ...script.formats.plain import split_marker
from ...script.notation.labels import split_label, split_number
from ...script.parts import ShotLines
from .layout import with_item_moved

_NUMBER = re.compile(r"(?P<before>\D{0,24})(?P<number>\d{1,4})(?P<mark>[.):\]\u3001\uff1a]?)")
_BULLET = re.compile(r"\s*(?:[-*+\u2022]\s+)?")
_LABEL = re.compile(r"[^:\uff1a]+[:\uff1a]\**")
_MARKUP = re.compile(r"[*#_]")


class Span(NamedTuple):
    """The lines of one shot, counted from 0."""

    lead: int
    """The first of the headings and marks above it, or else `first`."""
    first: int
    end: int
    """One past its last line."""
    heading: int | None
    """The heading of its scene."""

    @property
    def has_lead(self) -> bool:
        """Whether any heading or mark stands between it and the shot before."""
        return self.lead < self.first


def find_spans(lines: Sequence[str], places: Sequence[ShotLines], script: Script) -> list[Span] | None:
    """Returns each shot's span, or None if the reader could not give every shot lines of its own."""
    unfilmed = {part.line - 1 for part in script.left_out if part.line}
    spans: list[Span] = []
    for place in places:
        if place.first is None or place.lead is None or (spans and place.lead <= spans[-1].first + 1):
            return None
        first = place.first - 1
        stop = len(lines) if place.stop is None else place.stop - 1
        end = _end_of_shot(lines, first, stop, unfilmed, place.is_row, is_last=place is places[-1])
        heading = None if place.heading is None else place.heading - 1
        spans.append(Span(place.lead - 1, first, end, heading))
    return spans or None


def _end_of_shot(lines: Sequence[str], first: int, stop: int, unfilmed: set[int], is_row: bool, is_last: bool) -> int:
    """Leaves to the script the comments below a shot, the talk after the last one, and the fence around them all."""
    end = first + 1
    is_in_fence = False
    for index in range(first + 1, stop):
        line = lines[index].strip()
        if line.startswith("```"):
            has_partner = any(later.strip().startswith("```") for later in lines[index + 1 : stop])
            if not is_in_fence and not has_partner:
                break
            is_in_fence = not is_in_fence
        is_set_apart = is_row or not lines[index - 1].strip() or line.startswith(("#", "//"))
        is_remark = index in unfilmed and is_set_apart and not is_in_fence
        if is_remark and is_last:
            break
        if line and not is_remark:
            end = index + 1
    return end


class LineLayout:
    """A script whose shots are runs of lines. Shots that are numbered 1, 2, 3 stay so."""

    def __init__(self, lines: list[str], spans: list[Span]) -> None:
        self._lines = lines
        self._spans = spans

    def source(self, index: int) -> str:
        """Returns the shot's lines as they are written."""
        return "\n".join(self._body(self._lines, index))

    def rewritten(self, index: int, source: str) -> Iterator[str]:
        """Yields the text with other lines for this shot."""
        span = self._spans[index]
        yield "\n".join([*self._lines[: span.first], source.strip("\n"), *self._lines[span.end :]])

    def inserted(self, index: int, action: str) -> Iterator[str]:
        """Yields texts with a new shot, which is listed as its neighbour is."""
        order: list[int | None] = list(range(len(self._spans)))
        order.insert(index, None)
        blocks = list(self._new_blocks(max(index - 1, 0), index + 1, action))
        for lines, block, gap in product(self._numberings(order), blocks, self._gaps()):
            if index == 0:
                yield _spliced(lines, range(0), self._spans[0].first, [*block, *gap])
            else:
                yield _spliced(lines, range(0), self._spans[index - 1].end, [*gap, *block])

    def removed(self, index: int) -> Iterator[str]:
        """Yields texts without the shot, and without its heading if no other shot is under that."""
        order = [other for other in range(len(self._spans)) if other != index]
        for lines, taken in product(self._numberings(order), self._ways_to_take_out(index)):
            yield _spliced(lines, taken, 0, [])

    def moved(self, index: int, to: int) -> Iterator[str]:
        """Yields texts with the shot elsewhere. In another scene it gets its own heading, and that scene resumes."""
        order = with_item_moved(list(range(len(self._spans))), index, to)
        previous = self._spans[order[to - 1]] if to > 0 else None
        following = self._spans[order[to + 1]] if to + 1 < len(order) else None
        span = self._spans[index]
        for lines, gap, taken in product(self._numberings(order), self._gaps(), self._ways_to_take_out(index)):
            block = lines[taken.start : taken.stop]
            headed = block
            if span.heading is not None and span.heading not in taken:
                headed = [lines[span.heading], *gap, *block]
            resumed = []
            if following and following.heading is not None and not following.lead <= following.heading:
                resumed = [*gap, lines[following.heading]]

            if previous:
                yield _spliced(lines, taken, previous.end, [*gap, *block])
            if following and taken.start == span.first:
                yield _spliced(lines, taken, following.first, [*block, *gap])
            if previous:
                yield _spliced(lines, taken, previous.end, [*gap, *headed, *resumed])
            elif following:
                if following.heading is not None:
                    yield _spliced(lines, taken, following.heading, [*headed, *gap])
                yield _spliced(lines, taken, following.lead, [*headed, *gap])

    def _body(self, lines: list[str], index: int) -> list[str]:
        return lines[self._spans[index].first : self._spans[index].end]

    def _ways_to_take_out(self, index: int) -> list[range]:
        """A shot takes its heading along if it is alone under it. What opens the film stays at the top."""
        span = self._spans[index]
        body = range(span.first, span.end)
        if not span.has_lead:
            return [body]
        start = span.lead
        if index == 0 and span.heading is not None:
            start = span.heading
        is_alone = index + 1 == len(self._spans) or self._spans[index + 1].has_lead
        with_lead = range(start, span.end)
        return [with_lead, body] if is_alone else [body, with_lead]

    def _gaps(self) -> list[list[str]]:
        """Returns what may stand between two shots, which is a blank line or nothing. The script's habit is first."""
        ends = [span.end for span in self._spans[:-1]]
        spaced_count = sum(not self._lines[end].strip() for end in ends)
        if 2 * spaced_count > len(ends):
            return [[""], []]
        return [[], [""]]

    def _numberings(self, order: Sequence[int | None]) -> Iterator[list[str]]:
        """Yields the lines with the numbers that the shots will have in this order, and then as they are."""
        numbered = self._numbered_shots()
        if 2 * len(numbered) >= len(self._spans):
            lines = list(self._lines)
            for number, index in enumerate(order, 1):
                if index is not None and index in numbered:
                    first = self._spans[index].first
                    count = 2 if _is_numbered_twice(lines[first]) else 1
                    lines[first] = _NUMBER.sub(rf"\g<before>{number}\g<mark>", lines[first], count=count)
            yield lines
        yield self._lines

    def _numbered_shots(self) -> set[int]:
        """Returns the indices of the shots that begin with their own numbers."""
        matches = [_NUMBER.match(self._lines[span.first]) for span in self._spans]
        return {index for index, match in enumerate(matches) if match and int(match["number"]) == index + 1}

    def _new_blocks(self, neighbour: int, number: int, action: str) -> Iterator[list[str]]:
        """Yields the lines that a new shot might have, with the number, bullet or label that its neighbour has."""
        line = self._lines[self._spans[neighbour].first]
        marker, words = split_marker(_MARKUP.sub("", line))
        numbered = _NUMBER.match(line)
        if numbered and (marker.isdigit() or split_number(words)[0]):
            label = f"{numbered['before']}{number}"
            closing = "**" if label.count("**") % 2 else ""
            if label.lstrip().startswith("#"):
                yield [f"{label}{closing}", action]
            mark = numbered["mark"] or ":"
            if _is_numbered_twice(line):
                word = words.partition(marker)[0]
                yield [f"{label}{mark}{closing} {word}{number}: {action}"]
            yield [f"{label}{mark}{closing} {action}"]
        labelled = split_label(None, words)
        written_label = _LABEL.match(line)
        if labelled and labelled.role == "action" and written_label:
            yield [f"{written_label[0]} {action}"]
        bullet = _BULLET.match(line)
        assert bullet is not None
        yield [bullet[0] + action]
        yield [f"{number}. {action}"]
        yield [f"Shot {number}: {action}"]


def _is_numbered_twice(line: str) -> bool:
    """Returns whether a line begins as '3. Shot 3' does."""
    marker, words = split_marker(_MARKUP.sub("", line))
    return marker.isdigit() and split_number(words)[1] == marker


def _spliced(lines: list[str], taken: range, position: int, block: list[str]) -> str:
    """Returns the text without the lines in `taken`, and with a block in front of the line at `position`."""
    dropped = set(taken)
    if taken and taken.start > 0 and not lines[taken.start - 1].strip():
        if taken.stop == len(lines) or not lines[taken.stop].strip():
            dropped.add(taken.start - 1)
    elif taken and taken.start == 0 and taken.stop < len(lines) and not lines[taken.stop].strip():
        dropped.add(taken.stop)
    above = [line for index, line in enumerate(lines[:position]) if index not in dropped]
    below = [line for index, line in enumerate(lines[position:], position) if index not in dropped]
    return "\n".join([*above, *block, *below])
