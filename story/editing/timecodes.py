"""Works a script's timecodes out again for a new order of its shots, and writes each as it was written."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..script.notation.lengths import RANGE_MARK, read_length

_TIMES = (
    re.compile(r"(?<!\d)(?<!\d:)\d{1,6}(?::\d\d){0,2}(?:\.\d{1,3})?(?!:?\d)"),
    re.compile(r"(?<!\d)(?<!\d:)\d{1,6}(?::\d\d){0,2}(?:,\d{1,3})?(?!:?\d)"),
)
"""A comma is first taken to part two cells, and only then to be a decimal mark."""
_UNIT = r"(?: ?(?:s|secs?|seconds?|\u79d2))?"
_IN_A_RANGE = re.compile(_UNIT + RANGE_MARK)
_IN_TWO_CELLS = re.compile(rf'{_UNIT}"?\s*[,;|\t]\s*(?:"[^"]{{1,20}}":\s*)?"?')
"""What stands between a start and an end that have a column each, or a key each in JSON."""


class _Range(NamedTuple):
    """Two times in a text that are the start of one shot, and the end of that shot or of a later one."""

    start: re.Match[str]
    end: re.Match[str]
    shots: range


def retimed(text: str, seconds: Sequence[float | None], order: Sequence[int | None], added_seconds: float = 0) -> str:
    """Returns the text with the timecodes that its shots will have in this order. Nothing else changes or moves.

    `seconds` has the shots' lengths, and `added_seconds` that of a new shot, which is None in `order`.
    """
    lengths = [length or 0 for length in seconds]
    timed_count = sum(length > 0 for length in lengths)
    for pattern in _TIMES:
        ranges = list(_ranges(text, pattern, lengths))
        shots_with_timecodes = {found.shots for found in ranges if len(found.shots) == 1}
        if ranges and 2 * len(shots_with_timecodes) >= timed_count:
            break
    else:
        return text

    new_times = [0, *accumulate(added_seconds if index is None else lengths[index] for index in order)]
    for found in reversed(ranges):
        positions = [position for position, index in enumerate(order) if index is not None and index in found.shots]
        if not positions:
            continue
        # A scene's range holds only while no other scene's shot comes between its own.
        if all(index is None or index in found.shots for index in order[positions[0] : positions[-1]]):
            for time, moment in ((found.end, new_times[positions[-1] + 1]), (found.start, new_times[positions[0]])):
                text = text[: time.start()] + _written_like(time[0], moment) + text[time.end() :]
    return text


def _ranges(text: str, pattern: re.Pattern[str], lengths: Sequence[float]) -> Iterator[_Range]:
    times = [round(moment, 3) for moment in (0, *accumulate(lengths))]
    timed = [index for index, length in enumerate(lengths) if length]
    shot_starting_at = {times[index]: index for index in timed}
    shot_ending_at = {times[index + 1]: index for index in timed}
    last_end = None
    for start, end in pairwise(pattern.finditer(text)):
        first, last = shot_starting_at.get(_seconds(start[0])), shot_ending_at.get(_seconds(end[0]))
        if first is None or last is None or first > last or start is last_end:
            continue
        between = text[start.end() : end.start()]
        if _IN_A_RANGE.fullmatch(between) or (first == last and _IN_TWO_CELLS.fullmatch(between)):
            last_end = end
            yield _Range(start, end, range(first, last + 1))


def _seconds(time: str) -> float:
    length = read_length(time)
    return length.seconds if length else -1


def _written_like(model: str, moment: float) -> str:
    """Returns a moment with the model's fields, leading zeros and decimals, and more decimals if it needs them."""
    whole, _, decimals = model.replace(",", ".").partition(".")
    first_field, *later_fields = whole.split(":")
    rest, milliseconds = divmod(round(moment * 1000), 1000)
    written = ""
    for _ in later_fields:
        rest, field = divmod(rest, 60)
        written = f":{field:02}{written}"
    is_padded = bool(later_fields) or first_field.startswith("0")
    written = str(rest).zfill(len(first_field) if is_padded else 1) + written
    fraction = f"{milliseconds:03}".rstrip("0").ljust(len(decimals) if later_fields else 0, "0")
    mark = "," if "," in model else "."
    return f"{written}{mark}{fraction}" if fraction else written
