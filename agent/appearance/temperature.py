"""Asks whether a hiding place was hot or freezing, and what that makes of a thing.

A small model knows that wax melts, and sees that a place is hot, but often fails to put the two together.
"""

from ...state.inflection import is_plural
from ...state.state import Entity
from ...state.words import capitalised, noun_phrase
from ..reading.answer_forms import CLAUSE
from ..reading.session import ReadingSession, likeliest

MIN_EXTREME = 0.7
"""The least probability of heat or frost, for its effect to be asked."""

_EXPOSURES = {"hot": "heated for a long time", "freezing": "frozen for a long time"}
"""For each extreme temperature, what it does to a thing."""
_LOOKS = r"\w+ looks? (.+)"
"""Matches 'It looks soft and brown', and captures the look."""


def look_after_temperature(session: ReadingSession, story: str, thing: Entity) -> str:
    """Returns the look that heat or frost gives the thing, or '' if the story tells of neither."""
    question = f"{story}\nHow warm is the hiding place?"
    probabilities = session.weigh("temperature", question, "It is", (*_EXPOSURES, "ordinary"))
    extreme = likeliest(probabilities, _EXPOSURES)
    if probabilities[extreme] < MIN_EXTREME:
        return ""
    name = capitalised(noun_phrase(thing))
    if is_plural(thing.name):
        premise = f"{name} are {_EXPOSURES[extreme]}."
        form = rf"They look {CLAUSE}\."
    else:
        premise = f"{name} is {_EXPOSURES[extreme]}."
        form = rf"It looks {CLAUSE}\."
    return session.ask_for_text("weathering", premise, form, _LOOKS)
