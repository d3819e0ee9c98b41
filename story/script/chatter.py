"""Leaves out the talk around a shot list, such as a chatbot's greeting, by where it stands in the script."""

import re

from .entry import Entry, Listing
from .notation.labels import split_label
from .notation.lengths import take_lengths
from .notation.marks import take_marks
from .notation.words import any_of
from .parts import Remarks

_CHATTER = re.compile(rf"\W{{0,3}}?{any_of('chatter')}")
_MIN_LISTED = 2


def without_chatter(entries: list[Entry], remarks: Remarks) -> list[Entry]:
    """Returns the entries that are filmed, and the scene headings and marks between them."""
    shots = [entry for entry in entries if entry.kind == "shot"]
    listing = _listing_of(shots)
    kept = []
    for section in _sections(entries):
        listed = [index for index, entry in enumerate(section) if _is_surely_shot(entry, listing)]
        for index, entry in enumerate(section):
            if entry.kind != "shot" or index in listed or not entry.text:
                kept.append(entry)
                continue
            is_at_edge = entry is shots[0] or entry is shots[-1]
            is_outside = listing > Listing.PROSE and _is_outside(section, index, listed)
            if _is_filmed(entry, is_at_edge and len(shots) > 1, is_outside, remarks):
                kept.append(entry)
                if listing >= Listing.NUMBER and listed:
                    sentence = "has no number, and is read as its own shot. To join it to the one above, indent it."
                    remarks.doubt(entry.source.line, entry.text, sentence)
    _doubt_second_list(kept, remarks)
    return kept


def _doubt_second_list(entries: list[Entry], remarks: Remarks) -> None:
    """A last list that has a heading and starts from 1 again, where the first had no heading, may be advice."""
    first, *later = _sections(entries)
    if not later or not any(entry.listing == Listing.NUMBER for entry in first):
        return
    heading, *items = later[-1]
    if heading.kind == "heading" and items and items[0].number == "1":
        sentence = 'heads a second list, which is filmed too. If it is not a list of shots, call it "Notes".'
        remarks.doubt(heading.source.line, heading.text, sentence)


def _listing_of(shots: list[Entry]) -> Listing:
    """Returns how the script marks its shots. A list that starts part of the way through is no evidence."""
    for listing in (Listing.LABEL, Listing.NUMBER, Listing.BULLET):
        listed = [shot for shot in shots if shot.listing >= listing]
        if not listed or (len(listed) < _MIN_LISTED and listed[0].listing < Listing.LABEL):
            continue
        starts_late = listed[0].number.isdigit() and int(listed[0].number) > 1
        if not starts_late:
            return listing
    return Listing.PROSE


def _sections(entries: list[Entry]) -> list[list[Entry]]:
    sections: list[list[Entry]] = [[]]
    for entry in entries:
        if entry.kind in ("scene", "heading"):
            sections.append([])
        sections[-1].append(entry)
    return sections


def _is_surely_shot(entry: Entry, listing: Listing) -> bool:
    if entry.kind != "shot":
        return False
    marked = take_marks(entry.text)
    is_listed = entry.listing > Listing.PROSE and entry.listing >= listing
    return is_listed or bool(marked.before or marked.after or take_lengths(entry.text)[1] or entry.has("seconds"))


def _is_outside(section: list[Entry], index: int, listed: list[int]) -> bool:
    """Returns whether an entry is before or after the list of shots in its section, or in a section with none."""
    if not listed:
        return section[0].kind != "scene"
    if section[index].listing == Listing.NUMBER:
        return False
    after_list = section[listed[-1] + 1 : index + 1]
    return index < listed[0] or any(entry.source.after_gap for entry in after_list)


def _is_filmed(entry: Entry, is_at_edge: bool, is_outside: bool, remarks: Remarks) -> bool:
    line, text = entry.source.line, entry.text
    sounds_like_chat = bool(_CHATTER.match(text)) or text.endswith((":", "\uff1a"))
    if not is_outside and not (sounds_like_chat and is_at_edge):
        if sounds_like_chat:
            remarks.doubt(line, text, "reads like a remark, but is filmed. To leave it out, start its line with #.")
        return True

    labelled = split_label(line, text)
    if labelled and not sounds_like_chat:
        remarks.unknown_label(labelled)
    else:
        remarks.leave_out(line, text, "talk around the shots")
        if not (is_outside and sounds_like_chat):
            remarks.doubt(line, text, "is not filmed, as it seems to be a remark. If it is a shot, list it as one.")
    for attached in entry.fields:
        remarks.leave_out(attached.line, str(attached), "talk around the shots")
    return False
