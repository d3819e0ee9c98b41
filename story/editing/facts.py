"""What is true as a shot begins and ends, from its saved records and the corrections that have been made since."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from ...errors import InputError
from ...pipeline.record import Record
from ...state.corrections import correct
from ...state.state import CONCEALING, Entity, State
from ...state.words import describe_look, describe_place
from ..directions import Direction, read_directions
from .project import Project

Moment = Literal["first", "end"]
Presence = Literal["visible", "hidden", "away", "gone"]
"""A hidden thing is in, under or behind another. One that is away is only out of the picture."""

_KEPT_RECORDS = 1024


class Thing(NamedTuple):
    """A person or a prop at one moment, in words."""

    id: str
    name: str
    is_person: bool
    look: str
    place: str
    presence: Presence


@dataclass(frozen=True)
class Facts:
    """The state at one moment of a shot."""

    state: State

    @cached_property
    def things(self) -> dict[str, Thing]:
        """Every entity, by its id."""
        return {entity.id: _thing(self.state, entity) for entity in self.state.entities}

    def corrected(self, corrections: Sequence[str]) -> "Facts":
        """Returns the facts with the corrections that fit them. A run reports any that does not."""
        if not corrections:
            return self
        state = self.state
        for correction in corrections:
            with suppress(InputError):
                state = correct(state, correction, conceal=True)
        return Facts(state)


def shot_facts(project: Project, number: int) -> dict[Moment, Facts] | None:
    """Returns the facts at both ends of a shot, or None until it has been painted."""
    panel = project.panel(number)
    if panel is None or project.folder is None or not panel.records:
        return None
    first, _ = _facts_in_file(project.folder / panel.records[0])
    _, end = _facts_in_file(project.folder / panel.records[-1])
    waiting = _waiting_directions(project, number)
    return {"first": first.corrected(waiting.before), "end": end.corrected(waiting.after)}


def _waiting_directions(project: Project, number: int) -> Direction:
    waiting = Counter(project.instructions(number)) - Counter(project.applied_instructions(number))
    return read_directions("\n".join(f"1: {instruction}" for instruction in waiting), 1)[0]


def _facts_in_file(path: Path) -> tuple[Facts, Facts]:
    try:
        changed_at = path.stat().st_mtime_ns
    except OSError as error:
        raise InputError(f"Its record {path.name} is not in the folder. Run the workflow to make it again.") from error
    return _read_facts(path, changed_at)


@lru_cache(maxsize=_KEPT_RECORDS)
def _read_facts(path: Path, _changed_at: int) -> tuple[Facts, Facts]:
    """The panel asks again after every edit, so each version of a file is read once."""
    transition = Record.read(path).transition
    return Facts(transition.before), Facts(transition.after)


def _thing(state: State, entity: Entity) -> Thing:
    name = entity.name if entity.count == 1 else f"{entity.count} {entity.name}"
    look = describe_look(entity)
    return Thing(
        entity.id, name, entity.type == "person", look, describe_place(state, entity), _presence(state, entity)
    )


def _presence(state: State, entity: Entity) -> Presence:
    if entity.visibility != "hidden":
        return entity.visibility
    for key in (entity.id, *state.hosts(entity.id)):
        placement = state.placement(key)
        if placement and placement.predicate in CONCEALING:
            return "hidden"
    return "away"
