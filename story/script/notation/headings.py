"""Reads a scene heading into its place, its time of day and its marks."""

import re
from dataclasses import dataclass

from .marks import mark_of
from .words import BRACKET, DASH, SEPARATORS, any_of, ends_sentence, is_framing, is_word

_SIDE = any_of("interior", "exterior")
_PREFIX = re.compile(rf"(?:(?P<number>\d+[A-Z]?)\.? +)?(?P<side>{_SIDE})(?P<after>[.:\uff1a] ?| )")
_SCENE_NUMBER = re.compile(r" ?#[\w.-]+#$")
_SEGMENT_BREAK = re.compile(rf" {DASH}+ |--|[\u2013\u2014,|\uff0c]| / ")
_TIME = rf"(?:{any_of('time_qualifier')}[ -])*{any_of('time_of_day')}"
_LAST_WORD_TIME = re.compile(rf"(?:[-./]|(?<=[^\x00-\u2fff]) | at )\s?(?P<time>{_TIME})$")
_HEADING_END = re.compile(rf" ?(?:{DASH}|,) ?(?:{_TIME}|{any_of('same_time')})(?:[.:]| {DASH}) (?=.*[a-z])")
_CAPITALS_END = re.compile(rf"(?<=[A-Z]{{3}})(?<!MRS)(?:[.:]| {DASH}) (?=\S+ .*[a-z])")


@dataclass(frozen=True)
class Setting:
    """Where and when a scene takes place."""

    place: str = ""
    time_of_day: str = ""
    side: str = ""
    """It is 'interior' or 'exterior' if the heading says so."""
    marks: tuple[str, ...] = ()


def split_heading(text: str) -> tuple[str, str]:
    """Splits 'INT. SHOP - DAY. She enters.' into heading and action. The heading is empty if there is none."""
    prefix = _PREFIX.match(text)
    if not prefix:
        return "", text
    is_abbreviated = prefix["after"].startswith(".") and is_word(prefix["side"], "interior", "exterior")
    if prefix["side"] != prefix["side"].upper() and (not is_abbreviated or prefix["side"].lower() == "est"):
        return "", text
    end = _HEADING_END.search(text, prefix.end())
    if end is None or not ends_sentence(text):
        end = _CAPITALS_END.search(text, prefix.end()) if ends_sentence(text) else None
    if end:
        return text[: end.end()].rstrip(SEPARATORS + "."), text[end.end() :]
    if ends_sentence(text) and not text.isupper() and not read_setting(text).time_of_day:
        return "", text
    return text, ""


def is_time_of_day(text: str) -> bool:
    """Returns whether the whole text is a time of day, such as 'late afternoon'."""
    return re.fullmatch(_TIME, text) is not None


def read_setting(heading: str) -> Setting:
    """Returns what a heading or a location says, as in 'INT. HOUSE - KITCHEN - NIGHT (FLASHBACK)'."""
    text = _SCENE_NUMBER.sub("", heading)
    side = ""
    prefix = _PREFIX.match(text)
    if prefix:
        side = "interior" if is_word(prefix["side"], "interior") else "exterior"
        text = text[prefix.end() :]
        if prefix["number"]:
            text = text.removesuffix(f" {prefix['number']}")

    places: list[str] = []
    marks = []
    time_of_day = ""
    for piece in _SEGMENT_BREAK.split(BRACKET.sub(r" - \g<inside> - ", text)):
        segment = piece.strip(SEPARATORS + ".\u3002")
        if is_time_of_day(segment):
            time_of_day = segment.lower()
        elif is_word(segment, "present_heading"):
            marks.append("present")
        elif mark_of(segment):
            marks.append(mark_of(segment))
        elif segment and not is_word(segment, "same_time") and not (places and is_framing(segment)):
            places.append(segment)

    place = ", ".join(map(_natural_case, places))
    last_word = _LAST_WORD_TIME.search(place)
    if last_word and not time_of_day:
        place, time_of_day = place[: last_word.start()], last_word["time"].lower()
    return Setting(place, time_of_day, side, tuple(marks))


def _natural_case(text: str) -> str:
    if text.isupper():
        return text.lower()
    return text
