"""The question about what a container holds, for a shot that puts something into it.

The answer to "What ends up where?" often tells only the last step of a shot, or puts a bottle where its contents went.
A question about one container corrects both mistakes.
"""

import re
from collections.abc import Sequence

from ...backends.prompts import literal
from ...state.inflection import head_noun, is_plural
from ...state.state import Entity, State, name_words
from ...state.words import capitalised, singular_words
from ..reading.answer_forms import CLAUSE
from ..reading.clauses import sentences_of
from ..reading.labels import Labels, counted, is_mentioned, listed_things
from ..reading.session import Readers, ReadingSession
from .places import is_room
from .taking import moved
from .things import add_thing

MAX_CONTAINERS = 2
"""The most containers that one shot is asked about."""

_INTO = re.compile(r"\binto ((?:[\w'-]+ ?){1,7})", re.IGNORECASE)
_END_OF_NAME = re.compile(r" (?:and|as|before|from|in|on|so|to|while|with)\b.*")


def fill_containers(session: ReadingSession, shot: str, named: Sequence[str], before: State) -> None:
    """Asks what is in each thing that the shot puts something into, and moves that there.

    `before` is the state before the shot. A container that something has been taken from is only reached into.
    """
    things = [session.state.get(key) for key in named]
    candidates = [thing for thing in things if thing and thing.type != "person" and not is_plural(thing.name)]
    for container in _containers(shot, candidates)[:MAX_CONTAINERS]:
        if container.visibility == "gone" or _is_taken_from(before, session.state, container):
            continue
        if container.type == "container" or not is_room(session, container.name):
            _ask_contents(session, shot, container, before)


def _is_taken_from(before: State, after: State, container: Entity) -> bool:
    for old in before.concealed_by(container.id):
        if container.id not in after.hosts(old.id) or after.entity(old.id).count < old.count:
            return True
    return False


def _containers(shot: str, candidates: Sequence[Entity]) -> list[Entity]:
    """Those that the shot names after 'into'. In 'into it', that is the first thing of the sentence before."""
    found: dict[str, Entity] = {}
    previous = ""
    for sentence in sentences_of(shot):
        for match in _INTO.finditer(sentence):
            phrase = _END_OF_NAME.sub("", match[1])
            is_pronoun = name_words(phrase)[:1] == ["it"]
            container = _first_named(candidates, previous if is_pronoun else phrase)
            if container:
                found[container.id] = container
        previous = sentence
    return list(found.values())


def _first_named(candidates: Sequence[Entity], text: str) -> Entity | None:
    """Of nouns that stand together, as in 'desk drawer', the last is the one that is meant."""
    words = singular_words(text)
    nouns = {head_noun(entity.name) for entity in candidates}
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word in nouns and following not in nouns:
            fitting = [entity for entity in candidates if head_noun(entity.name) == word]
            return fitting[0] if len(fitting) == 1 else None
    return None


def _ask_contents(session: ReadingSession, shot: str, container: Entity, before: State) -> None:
    name = Labels(session.state).spoken(container)

    def read(listed: str) -> None:
        phrases = listed_things(listed)
        for phrase in phrases:
            _take_back_vessel(session, phrase, container, before)
        was_filled = any(relation not in before.relations for relation in session.state.contents(container.id))
        for phrase in phrases:
            entity = _known_thing(session.state, phrase)
            is_quoted = set(singular_words(shot)).issuperset(singular_words(counted(phrase)[1]))
            if entity is None and is_quoted and not was_filled:
                entity = add_thing(session, phrase, "object", shot)
            if entity and _may_go_in(session.state, entity, container, before):
                _put_in(session, entity, counted(phrase)[0], container)

    form = rf"{literal(capitalised(name))} holds {CLAUSE}\."
    readers: Readers = {".+ holds (?:nothing|no)\\b.*": lambda: None, ".+? holds (.+)": read}
    session.ask("filling", f"{shot}\nWhat is in {name}?", form, readers)


def _is_vessel_of(entity: Entity, phrase: str) -> bool:
    """Whether the entity is named after what it holds, as the 'ink bottle' or the 'bottle of ink' is after 'ink'."""
    name = counted(phrase)[1]
    return set(singular_words(name)) < set(singular_words(entity.name)) and not is_mentioned(entity, name)


def _take_back_vessel(session: ReadingSession, phrase: str, container: Entity, before: State) -> None:
    """If ink was poured in, then the ink bottle was not."""
    for entity in session.state.concealed_by(container.id):
        was_put_in = container.id not in before.hosts(entity.id)
        if was_put_in and _is_vessel_of(entity, phrase) and not is_plural(entity.name):
            session.apply(moved(session.state, entity, None, None, None, visible=True))


def _known_thing(state: State, phrase: str) -> Entity | None:
    found = [entity for entity in Labels(state).find_loosely(phrase) if not _is_vessel_of(entity, phrase)]
    return found[0] if found else None


def _may_go_in(state: State, entity: Entity, container: Entity, before: State) -> bool:
    """What was hidden when the shot began has had questions of its own, about whether it is taken out."""
    old = before.get(entity.id) or before.get(entity.part_of or "")
    was_hidden = old is not None and not old.visible
    is_there = container.id in state.hosts(entity.id)
    encloses_it = entity.id in (container.id, *state.hosts(container.id))
    return entity.type != "person" and not (was_hidden or is_there or encloses_it)


def _put_in(session: ReadingSession, entity: Entity, count: int | None, container: Entity) -> None:
    in_view = container.transparent and container.visible
    session.apply(moved(session.state, entity, count, "inside", container.id, in_view))
    if container.type == "object":
        session.state = session.state.with_entity(session.state.entity(container.id).but(type="container"))
