"""Writes what the first frame after a cut must show, and says in words what any frame of a story has in it."""

from collections.abc import Mapping, Sequence

from ...state.state import CONCEALING, Entity, State, visible_entities
from ...state.transition import MAX_EXPECTATIONS, Expectation, FrameContents
from ...state.words import as_sentence, describe_with_place
from ..reading.queries import is_part_of_wearer
from .checklist import must_see, never_see
from .differences import Difference, has_visible_namesake
from .transition import clauses_naming_nothing_hidden


def describe_first_frame(state: State, action: str, opening: str, shown: Sequence[Entity], place: str) -> str:
    """Returns sentences that describe a cut's first frame. `opening` is the script's own description, if it has one.

    They name nothing that the shot has yet to reveal, since an editor paints whatever it reads of.
    """
    sentences = []
    safe_action = clauses_naming_nothing_hidden(state, action, place)
    if opening:
        sentences.append(opening)
    elif safe_action:
        sentences.append(f"it is the first moment of this shot: {safe_action}")
    if shown:
        sentences.append(f"it shows {'; '.join(describe_with_place(state, entity) for entity in shown)}")
    return " ".join(as_sentence(sentence) for sentence in sentences)


def first_frame_checks(
    before: State, after: State, shown: Sequence[Entity]
) -> tuple[tuple[Expectation, ...], tuple[Expectation, ...]]:
    """Returns what a cut's first frame must show and must not show, given the states before and after its shot.

    It must not show a thing that is hidden in something in view, or one that the shot goes on to reveal.
    """
    revealed = [entity for entity in Difference.between(before, after).appearing if before.get(entity.id)]
    hidden = [before.entity(entity.id) for entity in (*revealed, *_concealed_near_view(before))]
    distinct = {entity.id: entity for entity in hidden if not has_visible_namesake(before, entity)}
    unseen = tuple(distinct.values())[:MAX_EXPECTATIONS]
    difference = Difference(State(), before, appearing=tuple(shown), changing=(), leaving=unseen)
    return must_see(difference), never_see(difference)


def _concealed_near_view(state: State) -> list[Entity]:
    """Returns the hidden entities that have a host in view."""
    return [
        entity for entity in _concealed(state) if any(state.entity(host).visible for host in state.hosts(entity.id))
    ]


def _concealed(state: State) -> list[Entity]:
    """Returns the entities that are out of sight in a hiding place, whether or not that is in view."""
    concealed = []
    for entity in state.entities:
        placement = state.placement(entity.id)
        if entity.visibility == "hidden" and placement and placement.predicate in CONCEALING and not placement.in_view:
            concealed.append(entity)
    return concealed


def frame_contents(
    state: State, setting: str, pictures: Mapping[str, str], elsewhere: Mapping[str, str]
) -> FrameContents:
    """Returns who and what is in view, people first, and what is hidden where.

    Both mappings are by entity id. `pictures` has frames, and `elsewhere` names the places that things were left in.
    """
    in_view = [entity for entity in visible_entities(state) if not is_part_of_wearer(state, entity)]
    in_view.sort(key=lambda entity: entity.type != "person")
    near_view = _concealed_near_view(state)
    hidden = sorted(_concealed(state), key=lambda entity: entity not in near_view)
    phrases = {entity.id: describe_with_place(state, entity) for entity in (*in_view, *hidden)}
    for entity in hidden:
        if entity.id in elsewhere:
            phrases[entity.id] += f" ({elsewhere[entity.id]})"
    return FrameContents(
        setting=setting,
        in_view=tuple(phrases[entity.id] for entity in in_view),
        hidden=tuple(phrases[entity.id] for entity in hidden),
        pictures={phrases[entity.id]: pictures[entity.id] for entity in in_view if entity.id in pictures},
    )
