"""Asks the first question about a shot, who and what it names, and adds the new entities to the state."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ...state.changes import Add, EntityKind
from ...state.inflection import is_plural, singular_name
from ...state.state import Entity, name_words, new_id, unused_id
from ...state.words import noun_phrase
from ..reading.answer_forms import COUNT, quoted_name_form
from ..reading.clauses import split_sentences
from ..reading.labels import Labels
from ..reading.phrases import SIDES, count_in, count_of, is_introduced, lasting_name, name_of, split_count, split_list
from ..reading.session import Readers, ReadingSession

MAX_PEOPLE = 5
MAX_THINGS = 10

_NOT_THINGS = ("", "nobody", "none", "nothing", "camera")
_SUBJECTS = {"camera", "he", "she"}
"""A word that ends in s, and only ever follows one of these, is a verb."""

_COMMA = re.compile(r",(?![0-9]{3}\b)")
"""Matches the comma in 'cup, box', but not the one in '1,200 coins'."""
ANOTHER = "another|an? (?:different|second)"
"""Matches the words that bring in a second thing of a kind, as in 'a different drawer'."""
_A_OR_ANOTHER = f"an?|{ANOTHER}"
"""Matches those words, or a plain 'a' or 'an'."""
_NAME_WITH_LOOK = re.compile(r" *(?P<name>[A-Z]\w+(?: [A-Z]\w+)*) (?P<look>(?:in|with|wearing) .+)")
"""Matches a proper name with a look, such as 'Priya in a green raincoat'. The name outlasts the look."""
_SPELT_OUT_GROUP = re.compile(r"(?P<lead>[^.:;!?]+): (?P<items>[^.:;!?]+, [^.:;!?]+)")
"""Matches a list after a colon, such as 'He has three tools: a saw, a file and an awl'."""


def find_things(session: ReadingSession, shot: str, known_ids: Sequence[str]) -> list[str]:
    """Asks who and what is in the shot, and adds those that are new. Returns the ids of all that it names.

    It also sets the session's setting and latecomers. The reasoner is reminded of the entities in `known_ids`.
    """
    labels = session.labels
    reader = _ThingsReader(session, shot)
    question = f"{labels.reminder(known_ids)}Shot: {shot}\nWho and what is in this shot?"
    readers: Readers = {
        "People:(.*)": reader.read_people,
        "Things:(.*)": reader.read_things,
        "Place:(.*)": reader.read_setting,
        "Found:(.*)": reader.read_latecomers,
    }
    session.ask("things", question, _answer_form(shot, labels.of(known_ids)), readers)

    member_ids = _add_spelt_out_groups(session, shot)
    named_ids = []
    for entity_id in dict.fromkeys([*reader.named_ids, *member_ids]):
        if session.state.get(entity_id):
            named_ids += _split_into_row(session, entity_id, shot)
    return named_ids


def add_thing(session: ReadingSession, phrase: str, shot: str, kind: EntityKind = "object") -> Entity:
    """Adds the thing that a phrase such as 'three red cups' names, and returns it.

    If the phrase is another name of an entity that has been added since the question was asked, it returns that one.
    """
    same = _find_same(session.labels, phrase, shot, new_article=_A_OR_ANOTHER)
    if same:
        return same[0]

    count, name = split_count(phrase)
    if count and is_introduced(shot, f"{count} {name}"):
        # The number is part of the name, as in 'a 20 dollar bill'.
        name = f"{count} {name}"
        count = None
    name = lasting_name(name)
    if count is None and is_plural(name):
        count = count_in(shot, name)

    entity_id = unused_id(session.state, name)
    location = ""
    first_word, _, rest = name.partition(" ")
    if first_word in SIDES and rest:
        name = rest
        location = SIDES[first_word]
    session.apply(Add(entity=entity_id, name=name, type=kind, appearance="", location=location, count=count or 1))
    return session.state.entity(entity_id)


def _answer_form(shot: str, known_labels: Sequence[str]) -> str:
    name = f"({COUNT} )?{quoted_name_form(shot, *known_labels)}"
    return (
        rf"People: (nobody|{name}(, {name}){{0,{MAX_PEOPLE - 1}}})\n"
        rf"Things: (nothing|{name}(, {name}){{0,{MAX_THINGS - 1}}})\n"
        rf"Place: (unknown|{name})\n"
        rf"Found: (nothing|{name}(, {name}){{0,{MAX_THINGS - 1}}})"
    )


class _ThingsReader:
    """Reads the four lines of the answer."""

    def __init__(self, session: ReadingSession, shot: str) -> None:
        self.named_ids: list[str] = []
        self._session = session
        self._shot = shot
        self._earlier_labels = session.labels

    def read_people(self, names: str) -> None:
        self._read_names(names, "person")

    def read_things(self, names: str) -> None:
        self._read_names(names, "object")

    def read_setting(self, phrase: str) -> None:
        if name_words(phrase) == ["unknown"]:
            return
        session = self._session
        session.setting = name_of(phrase)
        # The setting is not kept as a thing, or it would hide whoever walks into it.
        for entity in session.state.entities:
            if self._is_new(entity) and name_words(entity.name) == name_words(session.setting):
                session.forget(entity.id)

    def read_latecomers(self, names: str) -> None:
        labels = self._session.labels
        entities = []
        for phrase in names.split(","):
            entities += labels.find_all(phrase)
        things = [entity for entity in entities if entity.type != "person"]
        self._session.latecomer_ids = [thing.id for thing in things if self._is_new(thing)]

    def _is_new(self, entity: Entity) -> bool:
        return entity.id not in self._earlier_labels

    def _read_names(self, names: str, kind: EntityKind) -> None:
        for phrase in _COMMA.split(names)[:MAX_THINGS]:
            if not _names_something(phrase, self._shot, self._subjects()):
                continue
            name, look = _split_look(phrase) if kind == "person" else (phrase, "")
            entities = _find_same(self._earlier_labels, name, self._shot, new_article=ANOTHER)
            if not entities:
                entities = [self._add(name, look, kind)]
            for entity in entities:
                self.named_ids.append(entity.id)
                if look:
                    self._session.stated_looks[entity.id] = look
                has_default_type = entity.type == "object" and "type" not in entity.sources
                if kind == "person" and has_default_type:
                    self._session.set_entity(entity.with_facts("inferred", type=kind))

    def _subjects(self) -> set[str]:
        """Returns the words that only a verb can follow: pronouns, and the names of people that begin a sentence."""
        first_words = {word for sentence in split_sentences(self._shot) for word in name_words(sentence)[:1]}
        state = self._session.state
        people = [entity for entity in state.entities if entity.id in self.named_ids and entity.type == "person"]
        names = {word for person in people if noun_phrase(person) == person.name for word in name_words(person.name)}
        return _SUBJECTS | (first_words & names)

    def _add(self, name: str, look: str, kind: EntityKind) -> Entity:
        entity = add_thing(self._session, name, self._shot, kind)
        if look:
            entity = entity.with_facts("inferred", appearance=look)
            self._session.set_entity(entity)
        return entity


def _split_look(phrase: str) -> tuple[str, str]:
    """Returns a person's name, and the look that follows it if it is a proper one."""
    match = _NAME_WITH_LOOK.fullmatch(phrase)
    if match is None:
        return phrase, ""
    return match["name"], match["look"]


def _names_something(phrase: str, shot: str, subjects: set[str]) -> bool:
    """Returns False for 'nothing', the camera, and the verb of 'the camera pans' or 'she smiles'.

    A small model lists those too.
    """
    words = name_words(name_of(phrase))
    if " ".join(words) in _NOT_THINGS:
        return False
    preceding_words = set()
    for previous, word in pairwise(["", *name_words(shot)]):
        if words in ([word], ["camera", word]):
            preceding_words.add(previous)
    is_verb = is_plural(words[-1]) and bool(preceding_words) and preceding_words <= subjects
    return not is_verb


def _find_same(labels: Labels, phrase: str, shot: str, new_article: str) -> list[Entity]:
    """Returns the entities that the phrase names.

    If the shot brings the thing in with `new_article`, it is no longer or shorter name of a known one.
    """
    name = name_of(phrase)
    if is_introduced(shot, name, new_article) and not labels.has_label(lasting_name(name)):
        return []
    return labels.find_all(phrase)


def _add_spelt_out_groups(session: ReadingSession, shot: str) -> list[str]:
    """Replaces a group such as 'three tools: a saw, a file and an awl' with its members. Returns their ids."""
    member_ids = []
    for match in _SPELT_OUT_GROUP.finditer(shot):
        items = split_list(match["items"])
        group_name = _group_name(match["lead"], size=len(items))
        if not group_name or len(items) > MAX_THINGS or not all(name_words(item) for item in items):
            continue
        for group in session.labels.find_all(group_name):
            if is_plural(group.name) and not session.state.placement(group.id):
                session.forget(group.id)
        for item in items:
            member = add_thing(session, item, shot)
            session.set_entity(member.but(part_of=new_id(group_name, taken=[])))
            member_ids.append(member.id)
    return member_ids


def _group_name(lead: str, size: int) -> str:
    """Returns the plural name after the number `size`, or '': 'garden tools' for 'He has three garden tools'."""
    words = name_words(lead)
    number_positions = [index for index, word in enumerate(words) if count_of(f"{word} things") == size]
    if not number_positions:
        return ""
    start = number_positions[-1] + 1
    for end in range(start, len(words)):
        if is_plural(words[end]):
            return " ".join(words[start : end + 1])
    return ""


def _split_into_row(session: ReadingSession, entity_id: str, shot: str) -> list[str]:
    """Replaces a group that the shot tells apart by side, as in 'the left cup', with one entity for each side.

    Returns their ids, or else the id that it was given.
    """
    group = session.state.entity(entity_id)
    shot_words = name_words(shot)
    member_name = singular_name(group.name)
    words_after_sides = [following for word, following in pairwise(shot_words) if word in SIDES]
    is_told_apart = any(word == name_words(member_name)[-1] for word in words_after_sides)
    if not is_plural(group.name) or not is_told_apart or group.count > len(SIDES) or session.state.contents(entity_id):
        return [entity_id]

    sides = ["left", "right"]
    if group.count == len(SIDES) or "middle" in shot_words:
        sides = list(SIDES)
    member_ids = []
    for side in sides:
        member_id = unused_id(session.state, f"{side} {member_name}")
        session.set_entity(group.but(id=member_id, name=member_name, count=1, location=SIDES[side]))
        member_ids.append(member_id)
    session.forget(entity_id)
    return member_ids
