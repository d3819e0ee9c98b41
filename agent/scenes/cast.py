"""Puts the people and props that a script or a user declares into a state, and makes the state of a flashback."""

from collections.abc import Collection

from ...errors import InputError
from ...state.state import Entity, State, name_words, unused_id
from ..reading.labels import Labels
from ..reading.phrases import is_named_in


def declare(
    state: State, name: str, look: str, in_flashback: bool = False, distinct_ids: Collection[str] = ()
) -> tuple[State, Entity]:
    """Returns the state with an entity of this name and look, and that entity. A new one is out of view.

    A shorter or longer form of a known name is the same entity. In a flashback it takes the new name too, so that
    'Young Nadia' is painted from Nadia's portrait. It is never one of `distinct_ids`.
    """
    if not name_words(name):
        raise InputError("A reference picture has no name. Give the one that the script calls it by.")
    same = _same_entity(state, name, in_flashback)
    if same is None or same.id in distinct_ids:
        # Whether it is a person is settled when the reasoner first lists it.
        entity = Entity(id=unused_id(state, name), name=name, visibility="hidden").with_facts("user", appearance=look)
    else:
        entity = same.with_facts("user", appearance=look or same.appearance)
        if in_flashback:
            entity = entity.with_facts("user", name=name)
    return state.with_entity(entity), entity


def _same_entity(state: State, name: str, in_flashback: bool) -> Entity | None:
    labels = Labels(state)
    matches = labels.find_all(name)
    if len(matches) != 1:
        return None
    adds_words = not set(name_words(name)) <= set(name_words(matches[0].name))
    if adds_words and not in_flashback:
        return None
    return matches[0]


def with_later_self(present: State, past: State, name: str) -> State:
    """Returns the present with someone whom only flashbacks have shown, if this name is theirs.

    'Nadia' thus has the id of 'Young Nadia', and is painted from her portrait.
    """
    earlier_self = _same_entity(past, name, in_flashback=True)
    if earlier_self is None or earlier_self.type != "person":
        return present
    if present.get(earlier_self.id) or _same_entity(present, name, in_flashback=False):
        return present
    return present.with_entity(Entity(id=earlier_self.id, name=name, type="person", visibility="hidden"))


def with_identities_of(past: State, present: State, shot: str) -> State:
    """Returns a flashback's state with the people of the present, and with those of its things that the shot names.

    Each keeps its name and its look, and nothing that has happened to it: it is whole, out of view, and in nothing.
    """
    for entity in present.entities:
        if past.get(entity.id) is None and (entity.type == "person" or is_named_in(entity, shot)):
            identity = Entity(
                id=entity.id,
                name=entity.name,
                type=entity.type,
                appearance=entity.appearance,
                count=max(entity.count, 1),
                transparent=entity.transparent,
                references=entity.references,
                sources=entity.sources,
                visibility="hidden",
            )
            past = past.with_entity(identity)
    return past
