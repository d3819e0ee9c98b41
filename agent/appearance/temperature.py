"""The questions about whether a hiding place was hot or freezing, and what that makes of a thing.

A small model knows that wax melts, and sees that a place is hot, but often fails to put the two together.
"""

from ...backends.prompts import literal
from ...state.inflection import is_plural
from ...state.state import Entity
from ...state.words import called, capitalised
from ..reading.answer_forms import CLAUSE
from ..reading.session import ReadingSession

MIN_EXTREME = 0.7
"""The least probability of heat or frost, for its effect to be asked."""

_EXPOSURES = {"hot": "heated for a long time", "freezing": "frozen for a long time"}


def look_after_temperature(session: ReadingSession, story: str, thing: Entity) -> str:
    """The look that heat or frost gives the thing. It is empty if the story tells of neither."""
    question = f"{story}\nHow warm is the hiding place?"
    odds = session.weigh("temperature", question, "It is", (*_EXPOSURES, "ordinary"))
    extreme = max(_EXPOSURES, key=odds.__getitem__)
    if odds[extreme] < MIN_EXTREME:
        return ""
    name = capitalised(called(thing))
    verb, pronoun = ("are", "They look") if is_plural(thing.name) else ("is", "It looks")
    answers: list[str] = []
    form = rf"{literal(pronoun)} {CLAUSE}\."
    session.ask("weathering", f"{name} {verb} {_EXPOSURES[extreme]}.", form, {r"\w+ looks? (.+)": answers.append})
    return answers[0] if answers else ""
