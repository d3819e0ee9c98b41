"""Asks about the quotations in a shot's prose: whether they are spoken at all, and by whom."""

from ...state.state import Entity
from ..reading.phrases import is_mentioned
from ..reading.queries import people_in_view
from ..reading.session import ReadingSession

MIN_WRITTEN = 0.8
"""The least probability that a quotation is writing. One that is taken for writing is painted."""


def is_written(session: ReadingSession, sentence: str) -> bool:
    """Asks whether the quotation in a sentence is written on something, and so is no dialogue."""
    return session.weigh("scenes/quotation", sentence, "They are", ("spoken", "written"))["written"] > MIN_WRITTEN


def find_speaker(session: ReadingSession, shot: str, remainder: str) -> Entity | None:
    """Returns which of the people in view speaks a quotation, or None if that is not known.

    `shot` has the quotation in it, and `remainder` is the rest of its sentence.
    """
    people = people_in_view(session.state)
    people.sort(key=lambda person: not is_mentioned(person, remainder))
    return session.choose_person("scenes/speaker", people, f"Shot: {shot}", "The speaker is")
