"""Asks the reasoner to describe things that were changed while hidden, and reads its description.

An answer has an action and a look: 'The bun was toasted. Now it looks golden.'
"""

import re
from collections.abc import Sequence

from ...backends.prompts import literal
from ...state.changes import Alter, Move
from ...state.state import Entity, name_words
from ..reading.answer_forms import CLAUSE
from ..reading.phrases import best_match, count_in, is_mentioned, split_count, split_things
from ..reading.session import ReadingSession
from .looks import MAX_CONDITION_LENGTH, change_look, is_paintable, name_and_look, pieces_of, result_of
from .mixing import replace_with_mixture
from .treatment import HARMLESS, LASTING, are_several, names_of, treatment_lead

_HARMLESS_WORDS = ("only", "left", "taken", *HARMLESS)

_DESCRIPTION = r"(.*?)\b(?:was|were) (.+?)\W*\bNow \w+ looks? (.+)"
"""Matches 'The bun was toasted. Now it looks golden', and captures the subject, the action and the look."""
_SAME_LOOK = re.compile(r"unchanged|the same", re.IGNORECASE)
"""Matches the start of a look that denies any change, such as 'the same as before'."""
_MOVE = re.compile(r"\w+ (?:in|into|inside|under|on) (?:the|an?) ")
"""Matches the start of an action that may be only a move, such as 'put in the drawer'."""
_TRAILING_PLACE = re.compile(r",? (?:and (?:then )?\w+ )?(?:in|into|inside|under|from|by) (?:the|an?) .+")
"""Matches the place that ends an action, such as ' and put in the box' in 'peeled and put in the box'."""
_WEARING = re.compile(r"(?<!not )\b(?:wearing|in(?= an? | the )) (.+?)(?:,? (?:and )?(?:holding|carrying) .*)?$")
"""Matches 'wearing the cape' or 'in a blue hat, holding the bag', and captures only the clothes."""


def ask_new_look(session: ReadingSession, story: str, things: Sequence[Entity]) -> bool:
    """Asks what was done to the things and how they look now, and changes them to match.

    Returns False if the reasoner says that they look the same.
    """
    if are_several(things):
        look_question = "how do they look now?"
        look_lead = "Now they look"
    else:
        look_question = "how does it look now?"
        look_lead = "Now it looks"
    question = f"{story}\nWhat was done to {names_of(session, things)}, and {look_question}"
    form = rf"{literal(treatment_lead(session, things))} {CLAUSE}\. {look_lead} {CLAUSE}\."
    answered_looks: list[str] = []

    def read_description(subject: str, action: str, look: str) -> None:
        answered_looks.append(look)
        subjects = [thing for thing in things if is_mentioned(thing, subject)]
        _apply_description(session, story, subjects or things, action, look)

    session.ask("looks", question, form, {_DESCRIPTION: read_description})
    return not any(_SAME_LOOK.match(look) for look in answered_looks)


def _apply_description(session: ReadingSession, story: str, things: Sequence[Entity], action: str, look: str) -> None:
    """Applies an action, such as 'torn into pieces', and a look. The action stands in for a look with no content."""
    is_only_a_move = bool(_MOVE.match(action)) and not action.startswith(LASTING)
    action = _TRAILING_PLACE.sub("", action)
    result = result_of(look)
    counted_pieces = _counted_pieces(story, action)
    first = things[0]

    if first.type == "person" and session.state.contents(first.id):
        _apply_look_of_person(session, first, look)
    elif len(things) > 1 and "mixed" in name_words(action):
        replace_with_mixture(session, things, result or f"{look} mixture")
    elif len(things) == 1 and counted_pieces:
        change_look(session, first, counted_pieces)
    elif is_paintable(look) and not _names_another_entity(session, result, things):
        for thing, own_look in _share_out_look(things, look):
            change_look(session, thing, own_look)

    if len(things) == 1 and first.type != "person" and not is_only_a_move:
        _add_action_to_condition(session, session.state.entity(first.id), action)


def _apply_look_of_person(session: ReadingSession, person: Entity, look: str) -> None:
    """Dresses someone in the things that they had with them, if their look says that they wear those."""
    belongings = [session.state.entity(relation.subject) for relation in session.state.contents(person.id)]
    wearing = _WEARING.search(look)
    if wearing:
        for phrase in split_things(wearing[1]):
            garment = best_match(belongings, phrase)
            if garment:
                session.apply(Move(entity=garment.id, relation="worn_by", host=person.id, visible=True))
    is_about_belongings = any(is_mentioned(thing, look) for thing in belongings)
    if is_paintable(look) and not result_of(look) and not is_about_belongings:
        change_look(session, person, look)


def _counted_pieces(story: str, action: str) -> str:
    """Returns a look such as 'in 4 pieces', if the action makes pieces and it or the story says how many, or ''."""
    pieces = pieces_of(action)
    if not pieces:
        return ""
    count, name = split_count(pieces)
    if count is None:
        count = count_in(story, name)
    return f"in {count} {name}" if count else ""


def _names_another_entity(session: ReadingSession, result: str, things: Sequence[Entity]) -> bool:
    """Returns True for a result such as 'a box with a ring in it', when the ring was asked about."""
    if not result:
        return False
    return any(entity not in things for entity in session.labels.find_all(result))


def _share_out_look(things: Sequence[Entity], look: str) -> list[tuple[Entity, str]]:
    """Returns the things that a look belongs to, each with its own part of the look.

    'Like a tart on the plate' belongs to the thing that is not the plate.
    """
    result = result_of(look)
    if len(things) == 1 or not result:
        return [(thing, look) for thing in things]
    shares = []
    unclaimed_phrases = []
    for phrase in dict.fromkeys(split_things(result)):
        thing = best_match(things, phrase)
        if thing:
            shares.append((thing, f"like {phrase}"))
        else:
            unclaimed_phrases.append(phrase)
    unmentioned = [thing for thing in things if not is_mentioned(thing, look)]
    if len(unclaimed_phrases) == 1 and len(unmentioned) == 1:
        shares.append((unmentioned[0], f"like {unclaimed_phrases[0]}"))
    return shares


def _add_action_to_condition(session: ReadingSession, thing: Entity, action: str) -> None:
    """Puts the action first in the thing's condition, unless it is harmless or the look tells of it already."""
    words = name_words(action)
    if not words or "not" in words or any(harmless in action for harmless in _HARMLESS_WORDS):
        return
    known_words = name_words(name_and_look(thing))
    if words[0] in known_words or words[-1] in known_words:
        return
    condition = action
    if thing.condition:
        condition += f", {thing.condition}"
    session.apply(Alter(entity=thing.id, condition=condition[:MAX_CONDITION_LENGTH]))
