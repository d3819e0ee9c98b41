"""Keeps the looks of a story's people: what a shot first says of them, and how a change of clothes alters that.

A person's clothes are words in their appearance. A garment is also an entity once a shot names it, and the two are kept
in agreement here.
"""

from collections.abc import Sequence

from ...state.changes import Alter, Move
from ...state.inflection import head_noun
from ...state.state import Entity, State, name_words
from ...state.words import noun_phrase
from ..appearance.looks import change_look
from ..reading.answer_forms import CLAUSE, label_form, quoted_name_form, sentences_form
from ..reading.clauses import split_clauses, split_sentences
from ..reading.phrases import has_all_words, has_noun_of
from ..reading.queries import people_in_view
from ..reading.session import MAX_ASKED, Readers, ReadingSession, ignore

MIN_DESCRIBED = 0.55
"""The least probability that a shot says how someone looks."""
MIN_DESCRIBED_AFTER_COMMA = 0.3
"""The same, where a comma follows their name. What comes then is usually a description."""
MIN_DRESSING = 0.7
"""The least probability that a shot changes someone's clothes."""
MAX_APPEARANCE_LENGTH = 200

_MAX_LOOK_PHRASES = 6
_ALREADY_PLACED = ".+ (?:is|are) already (?:there|here|in view|(?:in|on|at|by|with) the|inside|under|behind).*"
"""Matches a sentence that gives a place and no look, such as 'Nadia is already at the door'."""
_ALREADY_LOOKS = "(.+?) (?:is|are) already (.+)"
"""Matches 'Nadia is already in a red dress', and captures the name and the look."""


def describe_newcomers(session: ReadingSession, shot: str, entity_ids: Sequence[str]) -> None:
    """Asks how these people look, if they have a proper name and no look yet. Any other name is a look in itself."""
    entities = [session.state.entity(entity_id) for entity_id in entity_ids]
    people = [entity for entity in entities if entity.type == "person" and noun_phrase(entity) == entity.name]
    undescribed = [person for person in people if not person.appearance]
    for person in undescribed[:MAX_ASKED]:
        question = f"{shot}\nIs {person.name} described?"
        probabilities = session.weigh("scenes/described", question, "The look is", ("described", "not given"))
        threshold = MIN_DESCRIBED_AFTER_COMMA if f"{person.name}, " in shot else MIN_DESCRIBED
        if probabilities["described"] < threshold:
            continue
        question = f"Shot: {shot}\nWhat does {person.name} look like?"
        _ask_look(session, "scenes/person", question, person, sources=[shot])


def ask_looks_after_cut(session: ReadingSession, shot: str, known_ids: Sequence[str]) -> None:
    """Asks how known entities look when the shot begins, since a cut may skip a change of clothes."""
    labels = session.labels

    def read_look(name: str, look: str) -> None:
        entity = labels.find(name)
        # A look must come from the shot's own words. Whether a thing is open is left to the shot's action.
        words = name_words(look)
        if look in ("open", "closed") or not words or words[-1] not in name_words(shot):
            return
        if entity.type == "person" and entity.appearance:
            _change_outfit_at_cut(session, entity, look)
        else:
            change_look(session, entity, look)

    names = labels.of(known_ids)
    question = f"Names: {', '.join(names)}\nShot: {shot}\nWhat is true at the start?"
    form = sentences_form(f"{label_form(names)} (is|are) already {CLAUSE}", max_sentences=2)
    readers: Readers = {_ALREADY_PLACED: ignore, _ALREADY_LOOKS: read_look}
    session.ask("opening", question, form, readers)
    for entity_id, look in session.stated_looks.items():
        if entity_id in known_ids:
            read_look(labels[entity_id], look)


def _change_outfit_at_cut(session: ReadingSession, person: Entity, look: str) -> None:
    if not has_all_words(f"a an the in wearing {person.appearance}", look):
        _ask_outfit(session, f"{session.labels.phrase(person)} has changed clothes, and is now {look}.", person)


def follow_clothes(session: ReadingSession, shot: str, before: State, named_ids: Sequence[str]) -> None:
    """Gives a new look to each named person whose clothes the shot changes. `before` is the shot's first state."""
    people = people_in_view(session.state)
    earlier_ids = {entity.id for entity in before.entities}
    described = [person for person in people if person.appearance and person.id in earlier_ids]
    candidates = [person for person in described if person.id in named_ids] or described
    if not candidates:
        return
    redressed = [person for person in candidates if _worn_ids(before, person) != _worn_ids(session.state, person)]
    probabilities = session.weigh("scenes/dressing", shot, "The clothes are", ("unchanged", "changed"))
    if probabilities["changed"] < MIN_DRESSING:
        candidates = [person for person in redressed if _has_taken_off_part_of_look(before, session.state, person)]
    elif redressed:
        candidates = redressed
    for person in candidates[:MAX_ASKED]:
        # The shot's other answers may have put the new clothes in place of the whole look.
        earlier_look = before.entity(person.id).appearance or person.appearance
        _ask_outfit(session, shot, person.but(appearance=earlier_look))


def _worn_ids(state: State, person: Entity) -> set[str]:
    return {relation.subject for relation in state.contents(person.id) if relation.predicate == "worn_by"}


def _has_taken_off_part_of_look(before: State, after: State, person: Entity) -> bool:
    removed = [before.entity(garment_id) for garment_id in _worn_ids(before, person) - _worn_ids(after, person)]
    return any(has_all_words(person.appearance, garment.name) for garment in removed)


def _ask_outfit(session: ReadingSession, shot: str, person: Entity) -> None:
    """Asks for a person's whole look after a change of clothes, and takes off the garments that it no longer has."""
    name = session.labels.phrase(person)
    # With no name before it, a small model takes a look that is only clothes for the part to keep.
    earlier_look = f"{name}, {person.appearance}"
    question = f"Before: {earlier_look}\nShot: {shot}\nWhat does {name} look like now?"
    _ask_look(session, "scenes/outfit", question, person, sources=[earlier_look, shot])
    new_look = session.state.entity(person.id).appearance
    for garment_id in sorted(_worn_ids(session.state, person)):
        garment = session.state.entity(garment_id)
        if has_all_words(person.appearance, garment.name) and not has_all_words(new_look, garment.name):
            session.apply(Move(entity=garment.id, visible=False))


def _ask_look(session: ReadingSession, prompt_name: str, question: str, person: Entity, sources: Sequence[str]) -> None:
    """Asks for a look that is made only of the words of `sources`, and gives it to the person."""
    phrase_form = quoted_name_form(*sources)
    form = f"Look: {phrase_form}(, {phrase_form}){{0,{_MAX_LOOK_PHRASES - 1}}}"
    answer = session.ask_for_text(prompt_name, question, form, "Look:(.*)")
    phrases = [phrase.strip() for phrase in answer.split(",")]
    looks = [phrase for phrase in phrases if not has_all_words(noun_phrase(person), phrase)]
    # A small model also makes up a look from words that stand apart, as 'black dress' from 'a red dress, a black bag'.
    if looks and all(_is_quoted(look, sources) for look in looks):
        appearance = ", ".join(dict.fromkeys(looks))
        session.apply(Alter(entity=person.id, appearance=appearance[:MAX_APPEARANCE_LENGTH]))


def _is_quoted(phrase: str, sources: Sequence[str]) -> bool:
    """Returns whether the phrase's words all stand together in one of the texts, between two punctuation marks."""
    parts = [part for source in sources for sentence in split_sentences(source) for part in split_clauses(sentence)]
    return any(has_all_words(part, phrase) for part in parts)


def put_on_described_garments(session: ReadingSession, new_ids: Sequence[str], people_ids: Sequence[str]) -> None:
    """Makes each new thing that is part of someone's look a thing that they wear.

    Otherwise 'the green apron' would lie about in the picture, or be held by the woman who has it on.
    """
    people = [session.state.entity(person_id) for person_id in people_ids]
    for thing_id in new_ids:
        thing = session.state.entity(thing_id)
        wearers = [person for person in people if has_all_words(person.appearance, thing.name)]
        if thing.type == "person" or len(wearers) != 1:
            continue
        placement = session.state.placement(thing_id)
        if placement is None or placement.object == wearers[0].id:
            session.apply(Move(entity=thing.id, relation="worn_by", host=wearers[0].id, visible=thing.visible))
            _attach_parts(session, thing, wearers[0])


def _attach_parts(session: ReadingSession, garment: Entity, wearer: Entity) -> None:
    """Puts the 'apron pocket' that someone wears on their 'apron', so that it comes off with it."""
    for relation in session.state.contents(wearer.id):
        part = session.state.entity(relation.subject)
        is_part = head_noun(part.name) != head_noun(garment.name) and has_noun_of(part.name, garment.name)
        if is_part and session.state.concealed_by(part.id):
            session.apply(Move(entity=part.id, relation="on", host=garment.id, visible=part.visible))
