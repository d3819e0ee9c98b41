"""What a shot changes in the picture: the difference between the states before and after it."""

from dataclasses import dataclass

from ...state.state import Entity, State
from ...state.transition import MAX_EXPECTATIONS
from ...state.words import looks, whereabouts


@dataclass(frozen=True)
class Difference:
    before: State
    after: State
    appearing: tuple[Entity, ...]
    """Those that were hidden come before those that are new."""
    changing: tuple[Entity, ...]
    leaving: tuple[Entity, ...]
    """As they were before."""

    @classmethod
    def between(cls, before: State, after: State) -> "Difference":
        appearing, changing, leaving = [], [], []
        for entity in after.entities:
            old = before.get(entity.id)
            if entity.visible and not (old and old.visible):
                appearing.append(entity)
            elif entity.visible and old and _facts(before, old) != _facts(after, entity):
                changing.append(entity)
            elif not entity.visible and old and old.visible and not has_visible_twin(after, entity):
                leaving.append(old)
        appearing.sort(key=lambda entity: not (before.get(entity.id) or entity.part_of or after.placement(entity.id)))
        return cls(before, after, tuple(appearing), tuple(changing), tuple(leaving[:MAX_EXPECTATIONS]))

    @property
    def shown(self) -> tuple[Entity, ...]:
        """Those that must be painted and checked."""
        return (self.appearing + self.changing)[:MAX_EXPECTATIONS]

    def is_found_empty(self, entity: Entity) -> bool:
        """Whether it is a container that is opened with nothing in it."""
        old = self.before.get(entity.id)
        opened = entity.closure == "open" and old is not None and old.closure != "open"
        return opened and entity.type == "container" and not self.after.contents(entity.id)


def _facts(state: State, entity: Entity) -> tuple[str, str, int, str]:
    return entity.name, looks(entity), entity.count, whereabouts(state, entity)


def twins(state: State, entity: Entity) -> list[Entity]:
    """Every visible entity of this one's name, itself included."""
    return [other for other in state.entities if other.visible and other.name == entity.name]


def has_visible_twin(state: State, entity: Entity) -> bool:
    return any(other.id != entity.id for other in twins(state, entity))
