"""The main question about a shot: what ends up where?

The answer is held only to the frame "... ends up ...". A small model that is forced into a fixed list of places
picks among them almost blindly, while its own words are usually true. Code then holds the names to known entities.
"""

import re
from collections.abc import Collection, Sequence

from ...errors import InputError
from ...state.changes import Alter, Change, Close, Consume, Hide, Open, Swap
from ...state.inflection import head_noun, plural_name
from ...state.state import CONCEALING, Entity, Placement, State, name_words
from ..appearance.looks import change_look
from ..reading.answer_forms import CLAUSE
from ..reading.labels import ROW, Labels, count_added, counted, is_mentioned, owner_of, side_of
from ..reading.session import Readers, ReadingSession
from .taking import moved, outermost
from .things import add_thing

MAX_SENTENCES = 4
"""Where the answer can be held to a form."""

_RELATIONS: dict[str, Placement] = {
    "on the back of": "on_back_of",
    "on top of": "on",
    "covered by": "under",
    "underneath": "under",
    "beneath": "under",
    "within": "inside",
    "inside": "inside",
    "behind": "behind",
    "under": "under",
    "with": "held_by",
    "held by": "held_by",
    "worn by": "worn_by",
    "in": "inside",
    "on": "on",
}
"""The reasoner's words for each placement."""
_NO_CHANGE = "in view|visible|in a new (?:spot|place|location|position)|empty|removed|revealed|unseen|hidden"


def place_things(
    session: ReadingSession, shot: str, known: Sequence[str], movable: Collection[str], opened: Collection[str]
) -> "PlaceReader":
    """Asks where things end up, and moves them there."""
    one = rf"[A-Z1-9]{CLAUSE} (ends? up|swaps with) {CLAUSE}\."
    reader = PlaceReader(session, shot, movable, opened)
    ends_up = "(.+?) ends? up (?:hidden |back )?"
    readers: Readers = {
        "(.+?) swaps? with (.+)": reader.swap,
        f"{ends_up}(?:on|in|at) the (?:far )?({'|'.join(ROW)})(?: (?:end|side)\\b.*)?": reader.slide,
        f"(.+?) ends? up ({_NO_CHANGE})": reader.keep,
        f"{ends_up}(?:outside|out of|off)(?: (.+))?": reader.leave,
        f"{ends_up}(?:over|covering) (.+)": reader.cover,
        f"{ends_up}({'|'.join(_RELATIONS)}) (.+?)(, in view)?": reader.place,
        r"(.+?) ends? up \w+ (inside|in|under|beneath|behind) (the .+?)(, in view)?": reader.place,
        "(.+?) ends? up (.+)": reader.alter,
    }
    question = f"{Labels(session.state).reminder(known)}{shot}\nWhat ends up where?"
    session.ask("places", question, rf"{one}(\n{one}){{0,{MAX_SENTENCES - 1}}}", readers)
    return reader


def is_room(session: ReadingSession, name: str) -> bool:
    """Asks whether this is somewhere that people go, such as a room, and not a thing."""
    return session.weigh("room", f"the {name}", "It is a", ("place", "thing"))["place"] > 0.5


class PlaceReader:
    """Applies the sentences of one answer. Each names things by where the one before left them."""

    def __init__(self, session: ReadingSession, shot: str, movable: Collection[str], opened: Collection[str]) -> None:
        self.session = session
        self.fixed = {entity.id for entity in session.state.entities} - set(movable)
        """Those that the shot does not name, or whose leaving of a hiding place was asked about already."""
        self.opened = opened
        """Hiding places that can be seen into when the shot ends."""
        self.in_view: list[str] = []
        """The ids of those that are said to be in view."""
        self.elsewhere: dict[str, str] = {}
        """For each that ends up in a place that is no known thing, such as a hall, the name of that place."""
        self.departing: list[tuple[str, int | None]] = []
        """The ids of those that are said to leave the picture, each with how many do. They have not been moved."""
        self.unplaced: dict[str, str] = {}
        """For each thing that is said to be hidden by what is no known thing, those words."""
        self.brought_out: list[str] = []
        """The ids of hidden things that are said to end up on something that the shot names. They have not moved."""
        self._added: set[str] = set()
        self._shot = shot
        self._shot_words = set(name_words(shot))

    @property
    def state(self) -> State:
        return self.session.state

    def _each(self, listed: str, may_add: bool = False) -> list[tuple[Entity, int | None]]:
        """With `may_add`, a thing that the shot names and the list of things missed is added now."""
        found = []
        for phrase in Labels(self.state).split(listed):
            count, name = counted(phrase)
            entities = Labels(self.state).find_loosely(phrase)
            if not entities and may_add and self._shot_words.issuperset(name_words(owner_of(name) or name)):
                entities = [add_thing(self.session, phrase, "object", self._shot)]
            found += [(entity, count) for entity in entities if len(entities) == 1 or entity.visible]
        return found

    def _movable(self, found: list[tuple[Entity, int | None]]) -> list[tuple[Entity, int | None]]:
        return [(entity, count) for entity, count in found if entity.id not in self.fixed]

    def _known(self, listed: str, may_add: bool = False) -> list[tuple[Entity, int | None]]:
        found = self._each(listed, may_add)
        if not found:
            raise InputError(f"Nothing is called '{listed}'.")
        return found

    def swap(self, first: str, second: str) -> None:
        labels = Labels(self.state)
        self.session.apply(Swap(entity=labels.find(first).id, other=labels.find(second).id))

    def slide(self, listed: str, side: str) -> None:
        """A side counts only if the shot speaks of sides or the thing has one, since a small model invents them."""
        for entity, _ in self._movable(self._known(listed)):
            if side_of(entity) or not self._shot_words.isdisjoint([*ROW, "centre", "center"]):
                self.session.apply(*_slid(self.state, entity, side.lower()))

    def keep(self, listed: str, how: str) -> None:
        if how.lower() == "in view":
            self.in_view += [entity.id for entity, _ in self._each(listed)]

    def leave(self, listed: str, what: str | None) -> None:
        """'Out of the box' takes a thing from its host. Out of anything else, it leaves the picture."""
        others = [entity.id for entity in Labels(self.state).find_loosely(what or "")]
        for entity, count in self._movable(self._each(listed)):
            hosts = self.state.hosts(entity.id)
            if set(others) & set(hosts):
                self.session.apply(moved(self.state, entity, count, None, None, visible=True))
            elif any(self.state.entity(key).type == "person" for key in hosts):
                self.session.apply(Hide(entity=entity.id))
            elif not (others and self.opened):
                self.departing.append((entity.id, count))

    def place(self, listed: str, word: str, where: str, in_view: str | None) -> None:
        relation = _RELATIONS[word.lower()]
        # In 'on the table beside the box', only the first place counts.
        where = re.split(r" (?:beside|next to|near|by|with|and) |, ", where)[0]
        labels = Labels(self.state)
        hosts = labels.find_loosely(where)
        if not hosts and owner_of(where):
            hosts = self._part_of_owner(where, relation)
        is_missed = not hosts and relation in CONCEALING and self._is_missed_host(listed, where)
        is_untried = len(hosts) == 1 and hosts[0].type == "object"
        if relation == "inside" and (is_missed or is_untried) and self._are_taken_to_a_room(listed, where):
            self._lose(listed, "in", where)
            return
        if is_missed:
            hosts = [add_thing(self.session, where, "object", self._shot)]
        if len(hosts) > 1 and relation in CONCEALING:
            self._place_by_side(listed, word, hosts, in_view)
            return
        if len(hosts) != 1:
            if relation in CONCEALING:
                self._lose(listed, word, where)
            return
        host = hosts[0]
        self._add_to_group(listed, host)
        if host.type == "person":
            relation = {"on": "worn_by", "inside": "held_by"}.get(relation, relation)  # type: ignore[assignment]
        elif relation in ("held_by", "worn_by"):
            return
        if relation == "on" and is_mentioned(host, self._shot):
            self.brought_out += [
                each.id for each, _ in self._each(listed) if each.id in self.fixed and not each.visible
            ]
        visible = relation not in CONCEALING or bool(in_view) or host.id in self.opened or host.transparent
        for entity, count in outermost(self.state, self._movable(self._known(listed, may_add=not visible))):
            sits_in = entity.type == "person" and word.lower() == "in"
            # A thing that is open at the end has not been put away, and nothing goes into itself.
            put_away = relation in CONCEALING and entity.id in self.opened
            if not (sits_in or put_away or entity.id in (host.id, *self.state.hosts(host.id))):
                self.session.apply(moved(self.state, entity, count, relation, host.id, visible))
                if relation == "inside" and host.type == "object":
                    self.session.state = self.state.with_entity(self.state.entity(host.id).but(type="container"))

    def _are_taken_to_a_room(self, listed: str, where: str) -> bool:
        """A room is no container: things that end up in one go there with someone, and may still be in view."""
        if all(entity.type == "person" for entity, _ in self._each(listed)):
            return False
        return is_room(self.session, counted(where)[1])

    def _lose(self, listed: str, word: str, where: str) -> None:
        """To be in the shot's setting is to be in view. Any other unknown place may have been a hiding place."""
        is_setting = word.lower() == "in" and name_words(counted(where)[1]) == name_words(self.session.place)
        for entity, _ in self._each(listed):
            self.elsewhere[entity.id] = counted(where)[1]
            if not is_setting and entity.type != "person":
                self.unplaced[entity.id] = f"{word} {where}"

    def _add_to_group(self, listed: str, host: Entity) -> None:
        """'Two more' of a thing join those that are there already, unless the shot took some of them out."""
        for entity, _ in self._each(listed):
            was_there = self.state.hosts(entity.id)[:1] == [host.id] and entity.id in self.fixed
            is_divided = any(each.part_of == entity.id and each.id not in self.fixed for each in self.state.entities)
            more = count_added(self._shot, entity.name)
            if more and was_there and not is_divided and entity.id not in self._added:
                self._added.add(entity.id)
                name = entity.name if entity.count > 1 else plural_name(entity.name)
                self.session.state = self.state.with_entity(
                    entity.with_facts("inferred", name=name, count=entity.count + more)
                )

    def _part_of_owner(self, where: str, relation: Placement) -> list[Entity]:
        """A hand or a head stands for its owner. A pocket, or anything else that hides, is a thing that they wear."""
        owners = Labels(self.state).find_all(owner_of(where))
        if len(owners) != 1 or relation not in CONCEALING or head_noun(where) in ("hand", "arm"):
            return owners
        part = add_thing(self.session, where, "object", self._shot)
        bearing: Placement = "worn_by" if owners[0].type == "person" else "on"
        self.session.apply(moved(self.state, part, None, bearing, owners[0].id, owners[0].visible))
        return [self.state.entity(part.id)]

    def _place_by_side(self, listed: str, word: str, hosts: Sequence[Entity], in_view: str | None) -> None:
        """With 'under the cups', each thing goes under the one on its own side."""
        labels = Labels(self.state)
        for entity, _ in self._known(listed):
            beside = [host for host in hosts if side_of(host) and side_of(host) == side_of(entity)]
            if len(beside) != 1:
                raise InputError(f"It does not say which {hosts[0].name} has the {entity.name}.")
            self.place(labels[entity.id], word, labels[beside[0].id], in_view)

    def cover(self, listed: str, what: str) -> None:
        """A cover hides what lies in or on the thing that it is put over."""
        cover = self._known(listed)[0][0]
        for below, _ in self._each(what):
            for relation in self.state.contents(below.id):
                entity = self.state.entity(relation.subject)
                if entity.visible and entity.id not in (cover.id, *self.state.hosts(cover.id)):
                    self.session.apply(moved(self.state, entity, None, "under", cover.id, visible=False))

    def _is_missed_host(self, listed: str, where: str) -> bool:
        """Whether the shot names it as a thing's hiding place. Whatever a person is in is only a room."""
        things = [entity for entity, _ in self._movable(self._each(listed)) if entity.type != "person"]
        named = name_words(counted(where)[1])
        is_told = all(any(said.startswith(word) for said in self._shot_words) for word in named)  # As in 'boxed up'.
        return bool(things) and is_told and named != name_words(self.session.place)

    def alter(self, listed: str, look: str) -> None:
        for entity, count in self._movable(self._each(listed)):
            if look.lower() in ("gone", "eaten") and entity.type != "person":
                self.session.apply(Consume(entity=entity.id, count=count))
            elif look.lower() == "gone":
                self.session.apply(Hide(entity=entity.id))
            elif look.lower() in ("open", "closed"):
                self.session.apply(Open(entity=entity.id) if look.lower() == "open" else Close(entity=entity.id))
            elif not Labels(self.state).find_loosely(look):  # A phrase that names another thing gives a place.
                change_look(self.session, entity, look)


def _slid(state: State, entity: Entity, side: str) -> list[Change]:
    """When one of a row of like things takes another's position, the rest close up in their order."""
    row = {side_of(each): each for each in state.named(entity.name) if each.name == entity.name}
    sides = [each for each in ROW if each in row]
    if side not in sides or side_of(entity) is None:
        return [Alter(entity=entity.id, location=ROW[side])]
    order = [row[each] for each in sides if row[each].id != entity.id]
    order.insert(sides.index(side), entity)
    return [Alter(entity=each.id, location=ROW[place]) for each, place in zip(order, sides, strict=False)]
