"""Remembers a story's places, and for each timeline where everything was left and what time of day it was there."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from ...state.inflection import head_noun
from ...state.state import Entity, State, existing_entities, new_id, visible_entities
from ..questions.things import ANOTHER
from ..reading.labels import Labels
from ..reading.phrases import is_introduced, is_named_in, name_of


@dataclass(frozen=True)
class Place:
    """Somewhere that a story is set."""

    id: str
    name: str = ""
    """It is empty if the script never names the place."""
    look: str = ""
    """What it looks like with nobody there, such as 'dusty attic, round window'."""
    fixture_ids: tuple[str, ...] = field(default=(), compare=False)
    """The entities that are part of that look, such as a desk."""
    cast_id: str = ""
    """The id under which the user gave its picture or its look, if they did."""


@dataclass(frozen=True)
class Setting:
    """A place at a time of day."""

    place: Place
    time_of_day: str = ""

    @property
    def phrase(self) -> str:
        """Returns words such as 'attic, night', or '' if neither is known."""
        return ", ".join(part for part in (self.place.name, self.time_of_day) if part)


class Places:
    """Every place that a story has been in. Its flashbacks share them."""

    def __init__(self) -> None:
        self._places: dict[str, Place] = {}

    def names(self) -> list[str]:
        """Returns the names of those that have one, in the order in which they were first seen."""
        return [place.name for place in self._places.values() if place.name]

    def find(self, name: str, shot: str = "") -> Place | None:
        """Returns the place with this name, or else the latest one with a longer or shorter form of it.

        If the shot calls it another, as in 'another shop', it is none of them.
        """
        if is_introduced(shot, name_of(name), ANOTHER):
            return None
        named_places = [Entity(id=place.id, name=place.name) for place in self._places.values() if place.name]
        matches = Labels(State(entities=tuple(named_places))).find_all(name)
        return self._places[matches[-1].id] if matches else None

    def add(self, name: str, look: str = "", fixture_ids: Collection[str] = (), cast_id: str = "") -> Place:
        """Adds a place, and returns it. Its id begins with 'place', so that it is not taken for an entity's."""
        place = Place(new_id(f"place {name}", self._places), name, look, tuple(fixture_ids), cast_id)
        self._places[place.id] = place
        return place

    def replace_fixtures(self, place: Place, new_ids: Mapping[str, str]) -> Place:
        """Returns the place, whose look now has other entities in it. `new_ids` has theirs, by those they replace."""
        fixture_ids = tuple(new_ids.get(fixture_id, fixture_id) for fixture_id in place.fixture_ids)
        self._places[place.id] = replace(place, fixture_ids=fixture_ids)
        return self._places[place.id]


class Whereabouts:
    """Where one timeline is now, and where it last saw each entity."""

    def __init__(self) -> None:
        self.setting: Setting | None = None
        """It is None before the first shot."""
        self._times: dict[str, str] = {}
        self._entity_places: dict[str, Place] = {}

    def go_to(self, place: Place, time_of_day: str = "") -> None:
        """Sets the coming shots in a place. With no time of day, it has the one that it had when it was left."""
        if time_of_day:
            self._times[place.id] = time_of_day
        self.setting = Setting(place, self._times.get(place.id, ""))

    def put(self, entity_ids: Collection[str], place: Place) -> None:
        """Notes that these entities are in a place."""
        self._entity_places.update(dict.fromkeys(entity_ids, place))

    def record(self, state: State) -> None:
        """Notes that whatever is in view is in the present place."""
        if self.setting:
            self.put([entity.id for entity in visible_entities(state)], self.setting.place)

    def place_of(self, state: State, entity_id: str) -> Place | None:
        """Returns where an entity is, which is wherever its outermost host was last seen."""
        return self._entity_places.get(outermost_host(state, entity_id).id)

    def things_elsewhere(self, state: State) -> dict[str, Place]:
        """Returns the place of each thing that is in another than the present one, with nobody holding it, by id."""
        if self.setting is None:
            return {}
        places = {}
        for entity in existing_entities(state):
            host = outermost_host(state, entity.id)
            place = self._entity_places.get(host.id)
            if host.type != "person" and place and place != self.setting.place:
                places[entity.id] = place
        return places

    def distant_ids(self, state: State, shot: str) -> list[str]:
        """Returns the ids of the things that stand in another place, unless the shot mentions them or their hosts."""
        groups: dict[str, list[Entity]] = {}
        for entity_id in self.things_elsewhere(state):
            groups.setdefault(outermost_host(state, entity_id).id, []).append(state.entity(entity_id))
        distant_ids = []
        for group in groups.values():
            if not any(is_named_in(entity, shot) and not self._has_twin_here(state, entity) for entity in group):
                distant_ids += [entity.id for entity in group]
        return distant_ids

    def _has_twin_here(self, state: State, thing: Entity) -> bool:
        assert self.setting is not None
        namesake = self.namesake_in(state, self.setting.place, thing)
        return namesake is not None and namesake.name == thing.name

    def namesake_in(self, state: State, place: Place, thing: Entity) -> Entity | None:
        """Returns a thing in this place whose name has the same noun, such as its own door, or None."""
        for other in existing_entities(state):
            if self.place_of(state, other.id) == place and head_noun(other.name) == head_noun(thing.name):
                return other
        return None

    def things_left_in(self, state: State, place: Place) -> list[Entity]:
        """Returns the things that stand free in a place, with nobody holding them."""
        things = [entity for entity in existing_entities(state) if entity.type != "person"]
        free_things = [thing for thing in things if not state.placement(thing.id)]
        return [thing for thing in free_things if self._entity_places.get(thing.id) == place]


def outermost_host(state: State, entity_id: str) -> Entity:
    """Returns the outermost of an entity's hosts or, if it stands free, the entity itself."""
    chain = [entity_id, *state.hosts(entity_id)]
    return state.entity(chain[-1])
