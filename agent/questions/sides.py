"""The questions for a shot that has one thing on the left and another on the right, and may switch them."""

import re

from ...state.changes import Alter
from ...state.state import Entity, name_words
from ...state.words import joined
from ..reading.answer_forms import quoting
from ..reading.clauses import sentences_of
from ..reading.labels import ROW, Labels, side_of
from ..reading.session import Readers, ReadingSession
from .things import add_thing

_PART_BREAK = re.compile(r"[,;] | and ")
_OTHER_SIDE = {"left": "right", "right": "left"}


def find_pair(session: ReadingSession, shot: str) -> dict[str, str]:
    """The ids of what is on the left and on the right as the shot begins. It is empty unless the shot tells both."""
    parts = _parts_by_side(shot)
    pair = {side: _thing_on(session, shot, part, side) for side, part in parts.items()}
    things = [thing for thing in pair.values() if thing]
    if len({thing.name for thing in things}) < len(_OTHER_SIDE):
        return {}
    return {side: thing.id for side, thing in pair.items() if thing}


def settle_pair(session: ReadingSession, shot: str, pair: dict[str, str]) -> None:
    """Asks whether the two have been switched, and gives each its side. One that was put inside something has none."""
    state = session.state
    things = {side: state.entity(key) for side, key in pair.items()}
    if not things or any(thing.visibility == "gone" for thing in things.values()):
        return
    names = joined([Labels(state).spoken(thing) for thing in things.values()])
    odds = session.weigh("switching", f"{shot}\nWhat of {names}?", "They have", ("been switched", "kept their sides"))
    are_switched = odds["been switched"] > odds["kept their sides"]
    for side, thing in things.items():
        placement = state.placement(thing.id)
        if are_switched:
            session.apply(Alter(entity=thing.id, location=ROW[_OTHER_SIDE[side]]))
        elif side_of(thing) is None and (placement is None or placement.predicate not in ("inside", "held_by")):
            session.apply(Alter(entity=thing.id, location=ROW[side]))


def _parts_by_side(shot: str) -> dict[str, str]:
    """The parts of the first sentence that names each side in a part of its own. A row of three is no pair."""
    if "middle" in name_words(shot):
        return {}
    for sentence in sentences_of(shot):
        parts: dict[str, str] = {}
        for part in _PART_BREAK.split(sentence.rstrip(".")):
            sides = _OTHER_SIDE.keys() & name_words(part)
            if len(sides) == 1:
                parts.setdefault(sides.pop(), part)
        if len(parts) == len(_OTHER_SIDE):
            return parts
    return {}


def _thing_on(session: ReadingSession, shot: str, part: str, side: str) -> Entity | None:
    """A thing counts only if the part names it before the side. In 'the left cup', the side is part of a name."""
    found: list[Entity] = []
    lead = re.split(rf"\b{side}\b", part, flags=re.IGNORECASE)[0]
    if len(name_words(lead)) < 2:
        return None

    def read(phrase: str) -> None:
        labels = Labels(session.state)
        known = [entity for entity in labels.find_all(phrase) if entity.count == 1]
        found.append(known[0] if known else add_thing(session, phrase, "object", shot))

    form = rf"(Nothing|(The )?{quoting(lead)}) is on the {side}\."
    readers: Readers = {"Nothing is .*": lambda: None, "(.+?) (?:is|are) .+": read}
    session.ask("sides", f"{part}\nWhat is on the {side}?", form, readers)
    return found[0] if found else None
