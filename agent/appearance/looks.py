"""The question about what became of things while they were hidden."""

import re
from collections.abc import Mapping, Sequence

from ...backends.prompts import literal
from ...state.changes import Alter, Break, Move
from ...state.inflection import head_noun, is_plural
from ...state.state import Entity, name_words
from ...state.words import capitalised, joined, looks
from ..reading.answer_forms import CLAUSE
from ..reading.labels import MAX_NAME, Labels, best_named, count_in, counted, is_mentioned, listed_things, owner_of
from ..reading.session import ReadingSession
from .mixing import replace_with_mixture
from .temperature import look_after_temperature
from .wearing import put_on_garments

MAX_LOOK = 100
MIN_LASTING = 0.3
"""The least probability that a thing was changed, for its new look to be asked."""

SURE = 0.8
"""An answer that is this probable needs no second opinion."""

_HARMLESS = ("put away", "moved", "left as", "carried", "covered")
"""A model finishes 'left as' with 'it was', 'she was' or 'they were'."""
_LASTING = (
    *("broken", "cut", "torn", "heated", "cooked", "frozen", "melted", "mixed"),
    *("partly eaten", "written on", "stamped", "painted", "changed"),
)
"""The reasoner puts what a story does to a thing into one of these words, whatever words the story uses."""

_PIECES = re.compile(r"(?:\w+ into|in|like) (.+)", re.IGNORECASE)
_RESULT = re.compile(r"(?:(?:mixed|turned) into|like) (.+?)(?: (?:in|inside|on) (?:the|an?) .+)?", re.IGNORECASE)
_TRAILING_PLACE = re.compile(r",? (?:and (?:then )?\w+ )?(?:in|into|inside|under|from|by) (?:the|an?) .+")
_WORN = re.compile(r"(?<!not )\b(?:wearing|in(?= an? | the )) (.+?)(?:,? (?:and )?(?:holding|carrying) .*)?$")
_SAME_LOOK = re.compile(r"unchanged|the same", re.IGNORECASE)
_NO_LOOK = re.compile(
    r"(unchanged|the same|different|empty|hidden|visible|uncovered)|.*\b(is|are|was|were|has|have|it's|they're)\b",
    re.IGNORECASE,
)
"""Answers that give no look to paint, or that go on to tell a story in place of one."""


def change_look(session: ReadingSession, entity: Entity, look: str) -> None:
    """`look` is the reasoner's phrase, such as 'melted', 'in 4 pieces' or 'like a blue cube'."""
    look = look[:MAX_LOOK]
    pieces = _PIECES.fullmatch(look)
    count = counted(pieces[1])[0] if pieces else None
    if set(name_words(look)) <= set(name_words(f"{entity.name} {looks(entity)}")):
        return
    result = _RESULT.fullmatch(look)
    name = counted(result[1])[1] if result else ""
    if result and set(name_words(name)) <= set(name_words(f"{entity.name} {looks(entity)}")):
        return
    if entity.type == "person":
        look = name.removeprefix(entity.name).strip() or look
        session.apply(Alter(entity=entity.id, appearance=look))
    elif pieces and count and count > 1 and entity.count == 1 and not is_plural(entity.name):
        noun = counted(pieces[1])[1]
        name = noun if head_noun(entity.name) in name_words(noun) else f"{noun} of {entity.name}"
        session.apply(Break(entity=entity.id, name=name[:MAX_NAME], count=count))
    elif result and is_mentioned(entity, name):
        session.apply(Alter(entity=entity.id, name=name, condition=""))
    else:
        session.apply(Alter(entity=entity.id, condition=f"now {name}" if result else look))


def _put_on(session: ReadingSession, person: Entity, look: str) -> None:
    """Someone who was away with a thing is wearing it, if their look now says so."""
    held = [session.state.entity(relation.subject) for relation in session.state.contents(person.id)]
    worn = _WORN.search(look)
    for phrase in listed_things(worn[1]) if worn else ():
        if thing := best_named(held, phrase):
            session.apply(Move(entity=thing.id, relation="worn_by", host=person.id, visible=True))
    tells_of_things = _RESULT.fullmatch(look) or any(is_mentioned(thing, look) for thing in held)
    if not (tells_of_things or _NO_LOOK.match(look)):
        change_look(session, person, look)


def catch_up(session: ReadingSession, shot: str, things: Sequence[Entity], hidden_as: str, may_dress: bool) -> None:
    """Asks what became of things that were hidden together. `hidden_as` says where, if no prompt told of it.

    With `may_dress`, they were somewhere that a person could change clothes.
    """
    told = [text for entity in things for text in entity.unseen_shots] or [hidden_as]
    story = " ".join(dict.fromkeys([*_just_before(session, things[0], told[0]), *told, shot]))
    if may_dress and put_on_garments(session, story, things[0]):
        return
    names = joined([Labels(session.state).spoken(entity) for entity in things])
    many = len(things) > 1 or is_plural(things[0].name)
    was, it_looks, does_it = ("were", "they look", "do they") if many else ("was", "it looks", "does it")
    lead = f"{capitalised(names)} {was}"
    odds = session.weigh("treatment", f"{story}\nWhat was done to {names}?", lead, (*_HARMLESS, *_LASTING))
    if _is_changed_by_temperature(session, story, things, odds):
        return
    if sum(odds[treatment] for treatment in _LASTING) < MIN_LASTING:
        return
    form = rf"{literal(lead)} {CLAUSE}\. Now {it_looks} {CLAUSE}\."
    question = f"{story}\nWhat was done to {names}, and how {does_it} look now?"
    answered: list[str] = []

    def read(who: str, deed: str, look: str) -> None:
        answered.append(look)
        _read_look(session, story, things, who, deed, look)

    session.ask("looks", question, form, {r"(.*?)\b(?:was|were) (.+?)\W*\bNow \w+ looks? (.+)": read})
    if not any(map(_SAME_LOOK.match, answered)):
        _name_the_treatment(session, things, odds)


def is_lasting(session: ReadingSession, clause: str, thing: Entity) -> bool:
    """Asks whether what this clause does to the thing changes its look."""
    name = Labels(session.state).spoken(thing)
    lead = f"{capitalised(name)} {'were' if is_plural(thing.name) else 'was'}"
    odds = session.weigh("treatment", f"{clause}\nWhat was done to {name}?", lead, (*_HARMLESS, *_LASTING))
    return sum(odds[treatment] for treatment in _LASTING) > 0.5


def _is_changed_by_temperature(
    session: ReadingSession, story: str, things: Sequence[Entity], odds: Mapping[str, float]
) -> bool:
    """Where the reasoner is unsure what was done to one thing, it is asked about heat and frost in two steps."""
    if len(things) > 1 or things[0].type == "person" or max(odds.values()) >= SURE:
        return False
    look = look_after_temperature(session, story, things[0])
    if not look or _NO_LOOK.match(look):
        return False
    change_look(session, things[0], look)
    return True


def _name_the_treatment(session: ReadingSession, things: Sequence[Entity], odds: Mapping[str, float]) -> None:
    """Where the answer gave no look that can be used, one word for what was done is better than none."""
    likeliest = max(_LASTING, key=odds.__getitem__)
    are_unchanged = all(session.state.get(entity.id) == entity for entity in things)
    if are_unchanged and likeliest != "changed" and odds[likeliest] >= MIN_LASTING:
        session.apply(*(Alter(entity=entity.id, condition=likeliest) for entity in things if entity.type != "person"))


def _just_before(session: ReadingSession, entity: Entity, hiding: str) -> list[str]:
    """The prompt before the one that hid it, if that names it or its owner. A change may have begun there."""
    prompts = session.state.prompts
    earlier = prompts[: prompts.index(hiding)][-1:] if hiding in prompts else ()
    subject = entity.but(name=owner_of(entity.name) or entity.name)
    return [prompt for prompt in earlier if is_mentioned(subject, prompt)]


def _read_look(session: ReadingSession, story: str, asked: Sequence[Entity], who: str, deed: str, look: str) -> None:
    """`deed` is what was done to them, such as 'torn into pieces'. It stands in for a look that paints nothing."""
    things = [entity for entity in asked if is_mentioned(entity, who)] or asked
    is_move = bool(re.match(r"\w+ (?:in|into|inside|under|on) (?:the|an?) ", deed)) and not deed.startswith(_LASTING)
    deed, result = _TRAILING_PLACE.sub("", deed), _RESULT.fullmatch(look)
    first = things[0]
    if first.type == "person" and session.state.contents(first.id):
        _put_on(session, first, look)
    elif len(things) > 1 and "mixed" in name_words(deed):
        replace_with_mixture(session, things, result[1] if result else f"{look} mixture")
    elif len(things) == 1 and (pieces := _counted_pieces(story, deed)):
        change_look(session, first, pieces)
    elif not _NO_LOOK.match(look) and not (result and _is_another_thing(session, result[1], things)):
        for entity, own_look in _shares(things, look):
            change_look(session, entity, own_look)
    if len(things) == 1 and first.type != "person" and not is_move:
        _add_deed(session, session.state.entity(first.id), deed)


def _shares(things: Sequence[Entity], look: str) -> list[tuple[Entity, str]]:
    """Which of the things a look belongs to. In 'like a tart on the plate', it is the one that is not the plate."""
    result = _RESULT.fullmatch(look)
    if len(things) == 1 or result is None:
        return [(entity, look) for entity in things]
    owners = {phrase: best_named(things, phrase) for phrase in listed_things(result[1])}
    shares = [(entity, f"like {phrase}") for phrase, entity in owners.items() if entity]
    unowned = [phrase for phrase, entity in owners.items() if entity is None]
    unnamed = [entity for entity in things if not is_mentioned(entity, look)]
    if len(unowned) == len(unnamed) == 1:
        shares.append((unnamed[0], f"like {unowned[0]}"))
    return shares


def _is_another_thing(session: ReadingSession, phrase: str, things: Sequence[Entity]) -> bool:
    """Such as 'a box with a ring in it', when the ring was asked about."""
    return any(entity not in things for entity in Labels(session.state).find_all(phrase))


def _counted_pieces(story: str, deed: str) -> str:
    """'in 4 pieces', if the deed is to make pieces and it or the story says how many."""
    pieces = _PIECES.fullmatch(deed)
    if pieces is None:
        return ""
    count, noun = counted(pieces[1])
    count = count or count_in(story, noun)
    return f"in {count} {noun}" if count else ""


def _add_deed(session: ReadingSession, entity: Entity, deed: str) -> None:
    """Unless its look tells of the deed already."""
    words, known = name_words(deed), name_words(f"{entity.name} {looks(entity)}")
    harmless = any(treatment in deed for treatment in ("only", "left", "taken", *_HARMLESS))
    if words and "not" not in words and not harmless and words[0] not in known and words[-1] not in known:
        condition = ", ".join(filter(None, [deed, entity.condition]))
        session.apply(Alter(entity=entity.id, condition=condition[: 2 * MAX_LOOK]))
