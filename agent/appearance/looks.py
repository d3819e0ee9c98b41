"""Turns the reasoner's phrase for a look, such as 'melted' or 'in 4 pieces', into a change of an entity."""

import re

from ...state.changes import Alter, Break
from ...state.inflection import head_noun, is_plural
from ...state.state import Entity, name_words
from ...state.words import describe_look
from ..reading.phrases import MAX_NAME_LENGTH, has_all_words, is_mentioned, name_of, split_count
from ..reading.session import ReadingSession

MAX_LOOK_LENGTH = 100
MAX_CONDITION_LENGTH = 200

_PIECES = re.compile(r"(?:\w+ into|in|like) (.+)", re.IGNORECASE)
"""Matches 'torn into four strips' or 'in 4 pieces', and captures the pieces."""
_RESULT = re.compile(r"(?:(?:mixed|turned) into|like) (.+?)(?: (?:in|inside|on) (?:the|an?) .+)?", re.IGNORECASE)
"""Matches 'turned into green ink' or 'like a tart on the plate', and captures the new thing without its place."""
_NO_LOOK = re.compile(
    r"(unchanged|the same|different|empty|hidden|visible|uncovered)|.*\b(is|are|was|were|has|have|it's|they're)\b",
    re.IGNORECASE,
)
"""Matches a phrase with no look to paint, such as 'the same', or one that tells a story, such as 'like it was hot'."""


def is_paintable(look: str) -> bool:
    """Returns whether the phrase gives a look that an image model could paint."""
    return not _NO_LOOK.match(look)


def result_of(look: str) -> str:
    """Returns the thing that a look likens an entity to, or '': 'a tart' for 'like a tart on the plate'."""
    match = _RESULT.fullmatch(look)
    return match[1] if match else ""


def pieces_of(look: str) -> str:
    """Returns the words of a look that may name pieces, or '': 'four strips' for 'torn into four strips'."""
    match = _PIECES.fullmatch(look)
    return match[1] if match else ""


def name_and_look(entity: Entity) -> str:
    """Returns all the words that describe the entity so far, to tell whether an answer adds anything."""
    return f"{entity.name} {describe_look(entity)}"


def change_look(session: ReadingSession, entity: Entity, look: str) -> None:
    """Gives the entity a look such as 'melted', 'in 4 pieces' or 'like a blue cube', unless it says nothing new."""
    look = look[:MAX_LOOK_LENGTH]
    result = result_of(look)
    result_name = name_of(result)
    description = name_and_look(entity)
    if has_all_words(description, look) or (result and has_all_words(description, result_name)):
        return

    piece_count, piece_name = split_count(pieces_of(look))
    is_single_thing = entity.count == 1 and not is_plural(entity.name)
    if entity.type == "person":
        appearance = result_name.removeprefix(entity.name).strip()
        session.apply(Alter(entity=entity.id, appearance=appearance or look))
    elif piece_count and piece_count > 1 and is_single_thing:
        if head_noun(entity.name) not in name_words(piece_name):
            piece_name = f"{piece_name} of {entity.name}"
        session.apply(Break(entity=entity.id, name=piece_name[:MAX_NAME_LENGTH], count=piece_count))
    elif result and is_mentioned(entity, result_name):
        session.apply(Alter(entity=entity.id, name=result_name, condition=""))
    elif result:
        session.apply(Alter(entity=entity.id, condition=f"now {result_name}"))
    else:
        session.apply(Alter(entity=entity.id, condition=look))
