"""Asks what a container holds, for a shot that puts something into it.

The answer to "What ends up where?" often tells only the last step of a shot, or puts a bottle where its contents went.
A question about one container corrects both mistakes.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from ...backends.prompts import literal
from ...state.concealment import is_same_or_within
from ...state.inflection import head_noun, is_plural
from ...state.state import Entity, name_words
from ...state.words import capitalised, singular_words
from ..reading.answer_forms import CLAUSE
from ..reading.clauses import split_sentences
from ..reading.moves import mark_as_container, move_entity
from ..reading.phrases import count_of, is_mentioned, name_of, split_things
from ..reading.queries import has_new_contents, was_out_of_view
from ..reading.session import Readers, ReadingSession, ignore
from .rooms import is_room
from .things import add_thing

MAX_CONTAINERS = 2
"""The most containers that one shot is asked about."""

_INTO = re.compile(r"\binto ((?:[\w'-]+ ?){1,7})", re.IGNORECASE)
"""Matches 'into' and captures the next few words, as in 'into a jar on the shelf'."""
_AFTER_NAME = re.compile(r" (?:and|as|before|from|in|on|so|to|while|with)\b.*")
"""Matches what follows a name, such as ' on the shelf' in 'a jar on the shelf'."""
_HOLDS_NOTHING = r".+ holds (?:nothing|no)\b.*"
"""Matches 'The tin holds nothing' or 'The tin holds no pins'."""
_HOLDS = ".+? holds (.+)"
"""Matches 'The tin holds the pins', and captures the contents."""


def fill_containers(session: ReadingSession, shot: str, named_ids: Sequence[str]) -> None:
    """Asks what is in each thing that the shot puts something into, and moves that there."""
    candidates = []
    for entity_id in named_ids:
        entity = session.state.get(entity_id)
        if entity is None or entity.type == "person":
            continue
        # In 'snaps it into pieces', nothing goes into the pieces. A container's name may still end in 's'.
        if entity.type == "container" or not is_plural(entity.name):
            candidates.append(entity)
    for container in _named_after_into(shot, candidates)[:MAX_CONTAINERS]:
        # A container that something has been taken from is only reached into.
        if container.visibility == "gone" or _was_taken_from(session, container):
            continue
        if container.type == "container" or not is_room(session, container.name):
            _ask_contents(session, shot, container)


def _named_after_into(shot: str, candidates: Sequence[Entity]) -> list[Entity]:
    """Returns the candidates that the shot names after 'into', or that it means by 'into it'."""
    containers: dict[str, Entity] = {}
    for previous, current in pairwise(["", *split_sentences(shot)]):
        for match in _INTO.finditer(current):
            phrase = _AFTER_NAME.sub("", match[1])
            if name_words(phrase)[:1] == ["it"]:
                container = _meant_by_it(candidates, previous, text_before=current[: match.start()])
            else:
                container = _first_named(candidates, phrase)
            if container:
                containers[container.id] = container
    return list(containers.values())


def _meant_by_it(candidates: Sequence[Entity], previous_sentence: str, text_before: str) -> Entity | None:
    """Returns the container in 'into it', given the words of its sentence that come before.

    That is a thing of the previous sentence which those words leave out. Failing that, it is the first thing that they
    name, other than the one that goes in.
    """
    left_out = [entity for entity in candidates if not is_mentioned(entity, text_before)]
    last_word = " ".join(name_words(text_before)[-1:])
    not_going_in = [entity for entity in candidates if not is_mentioned(entity, last_word)]
    return _first_named(left_out, previous_sentence) or _first_named(not_going_in, text_before)


def _first_named(candidates: Sequence[Entity], text: str) -> Entity | None:
    """Returns the first candidate that the text names, or None if several have that noun.

    Of nouns that stand together, as in 'desk drawer', the last is the one that is meant.
    """
    nouns = {head_noun(entity.name) for entity in candidates}
    for word, following in pairwise([*singular_words(text), ""]):
        if word in nouns and following not in nouns:
            matches = [entity for entity in candidates if head_noun(entity.name) == word]
            return matches[0] if len(matches) == 1 else None
    return None


def _was_taken_from(session: ReadingSession, container: Entity) -> bool:
    state = session.state
    for earlier in session.before.concealed_by(container.id):
        if container.id not in state.hosts(earlier.id) or state.entity(earlier.id).count < earlier.count:
            return True
    return False


def _ask_contents(session: ReadingSession, shot: str, container: Entity) -> None:
    name = session.labels.phrase(container)
    form = rf"{literal(capitalised(name))} holds {CLAUSE}\."
    readers: Readers = {_HOLDS_NOTHING: ignore, _HOLDS: lambda names: _read_contents(session, shot, container, names)}
    session.ask("filling", f"{shot}\nWhat is in {name}?", form, readers)


def _read_contents(session: ReadingSession, shot: str, container: Entity, names: str) -> None:
    """Puts the named things in the container. An unknown one is added only if nothing else has gone in."""
    phrases = split_things(names)
    for phrase in phrases:
        _take_back_vessel(session, shot, phrase, container)
    is_filled = has_new_contents(session.before, session.state, container.id)
    shot_words = set(singular_words(shot))
    for phrase in phrases:
        entity = _find_contents(session, phrase)
        is_in_shot = shot_words.issuperset(singular_words(name_of(phrase)))
        if entity is None and is_in_shot and not is_filled:
            entity = add_thing(session, phrase, shot)
        if entity and _may_go_in(session, entity, container):
            _put_in(session, entity, count_of(phrase), container)


def _is_vessel_of(entity: Entity, phrase: str) -> bool:
    """Returns whether the entity is named after what it holds, as 'ink bottle' and 'bottle of ink' are after 'ink'."""
    name = name_of(phrase)
    return set(singular_words(name)) < set(singular_words(entity.name)) and not is_mentioned(entity, name)


def _take_back_vessel(session: ReadingSession, shot: str, phrase: str, container: Entity) -> None:
    """Takes the ink bottle out again if it was the ink that went in, and the shot does not say 'ink bottle into'."""
    shot_text = " ".join(name_words(shot))
    for entity in session.state.concealed_by(container.id):
        if " ".join([*name_words(entity.name), "into"]) in shot_text:
            continue
        was_just_put_in = container.id not in session.before.hosts(entity.id)
        if was_just_put_in and _is_vessel_of(entity, phrase) and not is_plural(entity.name):
            move_entity(session, entity, visible=True)


def _find_contents(session: ReadingSession, phrase: str) -> Entity | None:
    for entity in session.labels.find_loosely(phrase):
        if not _is_vessel_of(entity, phrase):
            return entity
    return None


def _may_go_in(session: ReadingSession, entity: Entity, container: Entity) -> bool:
    # What was hidden when the shot began has had questions of its own, about whether it is taken out.
    if entity.type == "person" or was_out_of_view(session.before, entity):
        return False
    state = session.state
    is_there_already = container.id in state.hosts(entity.id)
    new_contents = [thing for thing in state.concealed_by(container.id) if not session.before.get(thing.id)]
    is_partly_there = any(thing.part_of == entity.id for thing in new_contents)
    return not (is_there_already or is_partly_there or is_same_or_within(state, container.id, entity.id))


def _put_in(session: ReadingSession, entity: Entity, count: int | None, container: Entity) -> None:
    visible = container.transparent and container.visible
    move_entity(session, entity, count=count, relation="inside", host_id=container.id, visible=visible)
    mark_as_container(session, container)
