"""Reads a shot's length, written as `6s`, `6 sec`, `0:06` or `0:00-0:06`."""

import re
from dataclasses import dataclass

from .words import BRACKET, DASH, SEPARATORS, STOPS, any_of, is_word

_AMOUNT = r"\d{1,6}(?:[.,]\d{1,20})?"
_CLOCK = r"\d{1,2}(?::\d\d){1,2}(?:[.,]\d{1,3})?"
_UNIT = rf" ?(?:{any_of('second_unit', 'minute_unit')}|ms)(?![A-Za-z])"
RANGE_MARK = rf" ?(?:{DASH}|to|[~\u301c\uff5e]|\u2192|-->) ?"
_ABOUT = r"(?:(?i:about|approx\.?|ca\.) |[~\u2248] ?)?"
_TIME = re.compile(rf"(?P<clock>{_CLOCK})|(?P<amount>{_AMOUNT})(?P<unit>{_UNIT})?")
_VALUE = re.compile(rf"{_ABOUT}(?:{_TIME.pattern})(?:{RANGE_MARK}(?:{_CLOCK}|{_AMOUNT}(?:{_UNIT})?))?\.?")
_WRITTEN = rf"{_ABOUT}(?:{_CLOCK}{RANGE_MARK}{_CLOCK}|(?:{_AMOUNT}(?:{_UNIT})?{RANGE_MARK})?{_AMOUNT}{_UNIT})"
"""A length that cannot be a count or a time of day, because it has a unit or two ends."""
_LEADING = re.compile(rf"^(?P<length>{_CLOCK}{RANGE_MARK}{_CLOCK}|{_WRITTEN}(?= ?(?:$|[:|.\uff1a]|{DASH} )))")
_TRAILING = re.compile(rf"(?:(?<=[{STOPS}\"\u201d])(?<!\d\.) ?|(?: {DASH}|[,|]) )(?P<length>{_WRITTEN})\.?$")
_DECADE = re.compile(r"[2-9]0s|\d{3}0s")


@dataclass(frozen=True)
class Length:
    """A length as it is written. With a start, it is a range."""

    text: str
    end: float
    start: float | None = None

    @property
    def seconds(self) -> float:
        """How long it lasts."""
        return round(self.end - (self.start or 0), 3)


def between(start: float, end: float) -> Length:
    """Returns the range between two moments that were given apart."""
    start_text, end_text = (f"{moment // 60:.0f}:{moment % 60:02g}" for moment in (start, end))
    return Length(f"{start_text}-{end_text}", end, start)


def read_length(text: str, label: str = "") -> Length | None:
    """Returns the length that is the whole text. A bare number is in seconds, unless its label names another unit."""
    text = text.strip("()[] ")
    if not _VALUE.fullmatch(text):
        return None
    times = list(_TIME.finditer(text))
    label_words = re.findall(r"[^\W_]+", label.lower())
    if "frames" in label_words:
        return None
    default_unit = times[-1]["unit"] or "".join(label_words[-1:])
    values = [_seconds(time, default_unit) for time in times]
    if len(values) == 1:
        return Length(text, values[0])
    return Length(text, values[1], values[0])


def _seconds(time: re.Match[str], default_unit: str) -> float:
    if time["clock"]:
        total = 0.0
        for digits in time["clock"].split(":"):
            total = total * 60 + float(digits.replace(",", "."))
        return total
    amount = float(time["amount"].replace(",", "."))
    unit = (time["unit"] or default_unit).strip()
    if unit == "ms":
        return amount / 1000
    if is_word(unit, "minute_unit"):
        return amount * 60
    return amount


def could_be_age(text: str) -> bool:
    """Returns whether a text such as '30s' is also how an age or a decade is written."""
    return _DECADE.fullmatch(text) is not None


def take_lengths(text: str) -> tuple[str, list[Length]]:
    """Returns a text without the lengths that stand in brackets, at its start or at its end, and those lengths."""
    written = []

    def take_bracket(bracket: re.Match[str]) -> str:
        items = re.split(r", |; | \| ", bracket["inside"].strip())
        lengths = [item for item in items if re.fullmatch(rf"{_WRITTEN}\.?|0?0:\d\d", item)]
        if not lengths or (could_be_age(lengths[0]) and (len(items) > 1 or _follows_person(bracket))):
            return bracket[0]
        written.extend(lengths)
        others = [item for item in items if item not in lengths]
        if others:
            return f" ({', '.join(others)})"
        return ""

    rest = BRACKET.sub(take_bracket, text)
    for pattern in (_LEADING, _TRAILING):
        match = pattern.search(rest)
        if match and not (could_be_age(match["length"]) and match[0].startswith(",")):
            written.append(match["length"])
            rest = rest[: match.start()] + rest[match.end() :]
    if not written:
        return text, []
    lengths = [length for length in map(read_length, written) if length]
    return rest.lstrip(SEPARATORS + ".").rstrip(SEPARATORS), lengths


def _follows_person(bracket: re.Match[str]) -> bool:
    """Returns whether a bracket is inside a sentence, where '(30s)' is an age."""
    before = bracket.string[: bracket.start()].split()
    after = bracket.string[bracket.end() :]
    if not before or not before[-1][-1].isalpha():
        return False
    return before[-1].isupper() or bool(after.strip())
