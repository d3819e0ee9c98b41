"""Works out what a shot changes in the picture, from the states before and after it."""

from dataclasses import dataclass

from ...state.state import Entity, State, visible_entities
from ...state.transition import MAX_EXPECTATIONS
from ...state.words import describe_look, describe_place


@dataclass(frozen=True)
class Difference:
    """The entities that come into view, change in view, or go out of view between two states."""

    before: State
    after: State
    appearing: tuple[Entity, ...]
    """The entities that come into view. Those that were hidden come before those that are new."""
    changing: tuple[Entity, ...]
    """The entities that stay in view with another name, look, count or place."""
    leaving: tuple[Entity, ...]
    """The entities that go out of view and leave no namesake there, as they were before."""

    @classmethod
    def between(cls, before: State, after: State) -> "Difference":
        """Returns the difference between the states before and after a shot."""
        appearing = []
        changing = []
        leaving = []
        for entity in after.entities:
            earlier = before.get(entity.id)
            if earlier is None or not earlier.visible:
                if entity.visible and not _is_newly_named_pocket(before, after, entity):
                    appearing.append(entity)
            elif entity.visible:
                if _visible_facts(before, earlier) != _visible_facts(after, entity):
                    changing.append(entity)
            elif not has_visible_namesake(after, entity):
                leaving.append(earlier)
        appearing.sort(key=lambda entity: _is_new_and_free(before, after, entity))
        return cls(before, after, tuple(appearing), tuple(changing), tuple(leaving[:MAX_EXPECTATIONS]))

    @property
    def shown(self) -> tuple[Entity, ...]:
        """Returns the entities that must be painted and checked."""
        return (self.appearing + self.changing)[:MAX_EXPECTATIONS]

    def is_found_empty(self, entity: Entity) -> bool:
        """Returns whether the entity is a container that the shot opens, with nothing in it."""
        earlier = self.before.get(entity.id)
        is_opened = entity.closure == "open" and earlier is not None and earlier.closure != "open"
        return is_opened and entity.type == "container" and not self.after.contents(entity.id)


def visible_namesakes(state: State, entity: Entity) -> list[Entity]:
    """Returns every visible entity with this one's name, itself included."""
    return [other for other in visible_entities(state) if other.name == entity.name]


def has_visible_namesake(state: State, entity: Entity) -> bool:
    """Returns whether another visible entity has the same name, so that a judge could confuse the two."""
    return any(other.id != entity.id for other in visible_namesakes(state, entity))


def _visible_facts(state: State, entity: Entity) -> tuple[str, str, int, str]:
    return entity.name, describe_look(entity), entity.count, describe_place(state, entity)


def _is_newly_named_pocket(before: State, after: State, entity: Entity) -> bool:
    """A pocket that a shot first names was in the picture all along, on whoever wears it."""
    placement = after.placement(entity.id)
    is_worn = placement is not None and placement.predicate == "worn_by"
    return is_worn and before.get(entity.id) is None and bool(after.concealed_by(entity.id))


def _is_new_and_free(before: State, after: State, entity: Entity) -> bool:
    return before.get(entity.id) is None and not entity.part_of and after.placement(entity.id) is None
