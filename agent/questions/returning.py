"""Asks whether the people and things that are out of the picture come back into it."""

from collections.abc import Collection, Sequence

from ...backends.prompts import literal
from ...state.changes import Show
from ...state.inflection import head_noun
from ...state.state import Entity, State, name_words
from ...state.words import as_sentence, capitalised
from ..reading.queries import absent_ids
from ..reading.session import MAX_ASKED, Readers, ReadingSession, ignore

_SEEN_AGAIN = ".+ seen again"
"""Matches 'Ben is seen again'."""
_STILL_AWAY = ".+ still away"
"""Matches 'Ben is still away'."""


def show_latecomers(session: ReadingSession, latecomer_ids: Sequence[str]) -> None:
    """Shows the new things that a cut left out of the shot's first frame. One that has a host stays as it is."""
    absent = absent_ids(session.state)
    session.apply(*[Show(entity=entity_id) for entity_id in latecomer_ids if entity_id in absent])


def bring_back_absent(
    session: ReadingSession, shot: str, named_ids: Collection[str], elsewhere_ids: Collection[str], camera_moves: bool
) -> None:
    """Asks whether each entity that is out of the picture is seen again, and shows it if so.

    One that the shot does not name is asked about only if it is not in `elsewhere_ids`, and if the camera moves or the
    shot names the way that it went.
    """
    state = session.state
    absent = [state.entity(entity_id) for entity_id in absent_ids(state)]
    candidates = [entity for entity in absent if entity.id in named_ids]
    for entity in absent:
        if entity.id in named_ids or entity.id in elsewhere_ids:
            continue
        if camera_moves or _names_way_out(state, named_ids, entity):
            candidates.append(entity)
    for entity in candidates[:MAX_ASKED]:
        _ask_if_seen_again(session, shot, entity)


def _names_way_out(state: State, named_ids: Collection[str], absent: Entity) -> bool:
    """Returns whether one of the named things, such as a door, is also in the prompt in which the entity left."""
    if not absent.unseen_shots:
        return False
    leaving_words = name_words(absent.unseen_shots[0])
    named = [state.entity(entity_id) for entity_id in named_ids]
    return any(head_noun(entity.name) in leaving_words for entity in named if entity.type != "person")


def _ask_if_seen_again(session: ReadingSession, shot: str, entity: Entity) -> None:
    name = session.labels.phrase(entity)
    if entity.unseen_shots:
        story = " ".join(entity.unseen_shots)
    else:
        story = as_sentence(f"{name} is {entity.location or 'out of the picture'}")
    question = f"Before: {story}\nShot: {shot}\nIs {name} seen again?"
    form = rf"{literal(capitalised(name))} is (seen again|still away)\."
    readers: Readers = {_SEEN_AGAIN: lambda: session.apply(Show(entity=entity.id)), _STILL_AWAY: ignore}
    session.ask("returning", question, form, readers)
