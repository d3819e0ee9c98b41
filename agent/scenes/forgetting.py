"""Chooses the things that a long story forgets, so that its state stays small."""

from collections.abc import Sequence

from ...state.state import State

MAX_REMEMBERED = 150
"""Past this many entities, a story forgets some of the things that it no longer shows."""


def ids_to_forget(state: State, recent_ids: Sequence[str]) -> list[str]:
    """Returns as many ids as the state is over its limit, of the things that were seen longest ago.

    People are never forgotten, and nor is a thing that is in view, has a relation, or was corrected by the user.
    """
    related_ids: set[str] = set()
    for relation in state.relations:
        related_ids.update((relation.subject, relation.object))
    expendable_ids = set()
    for entity in state.entities:
        was_corrected = "user" in entity.sources.values()
        if entity.type != "person" and not entity.visible and not was_corrected and entity.id not in related_ids:
            expendable_ids.add(entity.id)
    oldest_first = [entity_id for entity_id in reversed(recent_ids) if entity_id in expendable_ids]
    excess = max(0, len(state.entities) - MAX_REMEMBERED)
    return oldest_first[:excess]
