"""Keeps shots' prompts in the state, so that they can be read again when something hidden comes back into view."""

from collections.abc import Collection

from ...state.state import MAX_PROMPTS, MAX_UNSEEN_SHOTS, Entity, State


def remember_prompt(state: State, shot: str, named_ids: Collection[str]) -> State:
    """Returns the state with this prompt among its latest ones.

    A hidden entity also keeps the prompt, if that names it or one of its hosts. An entity that is no longer hidden
    forgets the prompts that it kept.
    """
    entities = tuple(_update_unseen_shots(state, entity, shot, named_ids) for entity in state.entities)
    prompts = [prompt for prompt in (*state.prompts, shot) if prompt]
    return state.but(entities=entities, prompts=tuple(prompts[-MAX_PROMPTS:]))


def _update_unseen_shots(state: State, entity: Entity, shot: str, named_ids: Collection[str]) -> Entity:
    if entity.visibility != "hidden":
        return entity.but(unseen_shots=())
    if {entity.id, *state.hosts(entity.id)}.isdisjoint(named_ids):
        return entity
    # The first prompt tells how it was hidden, so that one is never dropped.
    first, *later = (*entity.unseen_shots, shot)
    room = MAX_UNSEEN_SHOTS - 1
    return entity.but(unseen_shots=(first, *later[-room:]))
