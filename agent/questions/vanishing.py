"""Asks where a thing went, once the frames have shown that it goes out of sight.

The answer to "What ends up where?" may miss a hiding. With the fact given, the reasoner has only to name the place.
"""

from collections.abc import Sequence

from ...backends.prompts import literal, one_of
from ...state.changes import Move
from ...state.state import Entity, Placement
from ...state.words import capitalised
from ..reading.session import Readers, ReadingSession, ignore

_RELATIONS: dict[str, Placement] = {"inside": "inside", "under": "under", "behind": "behind"}
_IS_HIDDEN_BY = f".+ ends up ({'|'.join(_RELATIONS)}) (.+)"
"""Matches 'The key ends up under the mat', and captures the relation and the hiding place."""
_IS_ELSEWHERE = ".+ ends up somewhere else"


def ask_where_it_vanished(session: ReadingSession, prompt: str, entity: Entity, hosts: Sequence[Entity]) -> None:
    """Hides the entity in, under or behind one of the hosts, if the reasoner reads that in the prompt."""
    labels = session.labels
    name = capitalised(labels.phrase(entity))
    hosts_by_name = {labels.phrase(host).casefold(): host for host in hosts}

    def read_hiding_place(relation: str, host_name: str) -> None:
        host = hosts_by_name.get(host_name.casefold()) or labels.find(host_name)
        session.apply(Move(entity=entity.id, relation=_RELATIONS[relation.lower()], host=host.id, visible=False))

    places = f"{one_of(_RELATIONS)} {one_of(labels.phrase(host) for host in hosts)}"
    form = rf"{literal(name)} ends up ({places}|somewhere else)\."
    readers: Readers = {_IS_HIDDEN_BY: read_hiding_place, _IS_ELSEWHERE: ignore}
    session.ask("vanishing", f"{prompt}\n{name} goes out of sight. What hides it?", form, readers)
