"""The first question about a shot: who and what does it name?"""

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from ...state.changes import Add, EntityKind
from ...state.inflection import is_plural, singular_name
from ...state.state import Entity, name_words, new_id
from ..reading.answer_forms import COUNT, quoting
from ..reading.labels import ROW, Labels, count_in, counted, is_introduced, plain_name
from ..reading.session import Readers, ReadingSession

MAX_PEOPLE = 5
MAX_THINGS = 10

_COMMA = re.compile(r",(?![0-9]{3}\b)")
_ANOTHER = "another|an? (?:different|second)"
_LIST = re.compile(r"(?P<lead>[^.:;!?]+): (?P<items>[^.:;!?]+, [^.:;!?]+)")


def find_things(session: ReadingSession, shot: str, known: Sequence[str]) -> list[str]:
    """Adds those that are new, and returns the ids of all that the shot names."""
    labels = Labels(session.state)
    named: list[str] = []

    def read(kind: EntityKind, listed: str) -> None:
        for phrase in _COMMA.split(listed)[:MAX_THINGS]:
            if _names_something(phrase, shot):
                found = _same_things(labels, phrase, shot, _ANOTHER) or [add_thing(session, phrase, kind, shot)]
                named.extend(entity.id for entity in found)
                for entity in found:
                    if kind == "person" and entity.type == "object" and "type" not in entity.sources:
                        session.state = session.state.with_entity(entity.with_facts("inferred", type=kind))

    def read_place(place: str) -> None:
        """The place is no thing, or it would hide whoever walks into it."""
        if name_words(place) == ["unknown"]:
            return
        session.place = counted(place)[1]
        for entity in session.state.entities:
            if entity.id not in labels and name_words(entity.name) == name_words(session.place):
                session.state = session.state.without(entity.id)

    def read_found(listed: str) -> None:
        found = [entity for phrase in listed.split(",") for entity in Labels(session.state).find_all(phrase)]
        session.found = [entity.id for entity in found if entity.id not in labels and entity.type != "person"]

    name = f"({COUNT} )?{quoting(shot, *labels.of(known))}"
    form = (
        rf"People: (nobody|{name}(, {name}){{0,{MAX_PEOPLE - 1}}})\n"
        rf"Things: (nothing|{name}(, {name}){{0,{MAX_THINGS - 1}}})\n"
        rf"Place: (unknown|{name})\n"
        rf"Found: (nothing|{name}(, {name}){{0,{MAX_THINGS - 1}}})"
    )
    readers: Readers = {
        "People:(.*)": partial(read, "person"),
        "Things:(.*)": partial(read, "object"),
        "Place:(.*)": read_place,
        "Found:(.*)": read_found,
    }
    session.ask("things", f"{labels.reminder(known)}Shot: {shot}\nWho and what is in this shot?", form, readers)
    named += _listed_members(session, shot)
    return [key for each in dict.fromkeys(named) if session.state.get(each) for key in _as_row(session, each, shot)]


def _names_something(phrase: str, shot: str) -> bool:
    """A small model also lists the camera, and takes its verb in 'the camera pans' for a plural."""
    words = name_words(counted(phrase)[1])
    if words in ([], ["nobody"], ["none"], ["nothing"], ["camera"]):
        return False
    follows = [before for before, word in pairwise(["", *name_words(shot)]) if words in ([word], ["camera", word])]
    return not (is_plural(words[-1]) and set(follows) == {"camera"})


def _same_things(labels: Labels, phrase: str, shot: str, article: str) -> list[Entity]:
    """Those that the phrase names. None has a longer or shorter name, if the shot brings it in with this article."""
    name = counted(phrase)[1]
    if is_introduced(shot, name, article) and not labels.has_label(plain_name(name)):
        return []
    return labels.find_all(phrase)


def _listed_members(session: ReadingSession, shot: str) -> list[str]:
    """A group that the shot spells out, as in 'three tools: a saw, a file and an awl', becomes its members."""
    keys = []
    for found in _LIST.finditer(shot):
        items = re.split(r",? and |, ", found["items"])
        words = name_words(found["lead"])
        counts = [index for index, word in enumerate(words) if counted(f"{word} things")[0] == len(items)]
        after_count = words[counts[-1] + 1 :] if counts else []
        plural = next((index for index, word in enumerate(after_count) if is_plural(word)), None)
        if plural is None or len(items) > MAX_THINGS or not all(map(name_words, items)):
            continue
        name = " ".join(after_count[: plural + 1])
        for group in Labels(session.state).find_all(name):
            if is_plural(group.name) and not session.state.placement(group.id):
                session.state = session.state.without(group.id)
        for item in items:
            member = add_thing(session, item, "object", shot)
            session.state = session.state.with_entity(member.but(part_of=new_id(name, [])))
            keys.append(member.id)
    return keys


def _as_row(session: ReadingSession, key: str, shot: str) -> list[str]:
    """A group that the shot tells apart by position, as in 'the left cup', becomes one entity for each position."""
    group, said = session.state.entity(key), name_words(shot)
    one = singular_name(group.name)
    told_apart = any(word in ROW and after == name_words(one)[-1] for word, after in pairwise(said))
    if one == group.name or not told_apart or group.count > len(ROW) or session.state.contents(key):
        return [key]
    sides = list(ROW) if group.count == len(ROW) or "middle" in said else ["left", "right"]
    keys = []
    for side in sides:
        keys.append(new_id(f"{side} {one}", [entity.id for entity in session.state.entities]))
        member = group.but(id=keys[-1], name=one, count=1, location=ROW[side])
        session.state = session.state.with_entity(member)
    session.state = session.state.without(key)
    return keys


def add_thing(session: ReadingSession, phrase: str, kind: EntityKind, shot: str) -> Entity:
    """Adds it, unless it is the short name of one that was added since the question was asked."""
    count, name = counted(phrase)
    if count and is_introduced(shot, f"{count} {name}"):
        count, name = None, f"{count} {name}"  # As in 'a 20 dollar bill'.
    name = plain_name(name)
    if is_plural(name):
        count = count or count_in(shot, name)
    if earlier := _same_things(Labels(session.state), phrase, shot, f"an?|{_ANOTHER}"):
        return earlier[0]
    key = new_id(name, [entity.id for entity in session.state.entities])
    side, _, rest = name.partition(" ")
    location = ""
    if side in ROW and rest:
        name, location = rest, ROW[side]
    session.apply(Add(entity=key, name=name, type=kind, appearance="", location=location, count=count or 1))
    return session.state.entity(key)
