"""Asks for one word for what a story did to some things, such as 'moved' or 'melted'. That word is their treatment."""

from collections.abc import Sequence

from ...state.changes import Alter
from ...state.inflection import is_plural
from ...state.state import Entity
from ...state.words import capitalised, join_with_and
from ..reading.session import EVEN_CHANCE, Probabilities, ReadingSession, likeliest, probability_of_any

MIN_LASTING = 0.3
"""The least probability that a thing was changed, for its new look to be asked."""

HARMLESS = ("put away", "moved", "left as", "carried", "covered")
"""The treatments that leave a look as it is. A model finishes 'left as' with 'it was', 'she was' or 'they were'."""
LASTING = (
    "broken",
    "cut",
    "torn",
    "heated",
    "cooked",
    "frozen",
    "melted",
    "mixed",
    "partly eaten",
    "written on",
    "stamped",
    "painted",
    "changed",
)
"""The treatments that change a look. The reasoner picks one of these words, whatever words the story uses."""


def are_several(things: Sequence[Entity]) -> bool:
    """Returns whether a sentence about these things is in the plural."""
    return len(things) > 1 or is_plural(things[0].name)


def names_of(session: ReadingSession, things: Sequence[Entity]) -> str:
    """Returns the things' labels as they stand in a sentence, such as 'the bun and the rack'."""
    labels = session.labels
    return join_with_and([labels.phrase(thing) for thing in things])


def treatment_lead(session: ReadingSession, things: Sequence[Entity]) -> str:
    """Returns the start of a sentence about what was done to the things, such as 'The bun and the rack were'."""
    verb = "were" if are_several(things) else "was"
    return f"{capitalised(names_of(session, things))} {verb}"


def weigh_treatments(session: ReadingSession, story: str, things: Sequence[Entity]) -> Probabilities:
    """Asks what the story does to the things, and returns the probability of each treatment."""
    question = f"{story}\nWhat was done to {names_of(session, things)}?"
    return session.weigh("treatment", question, treatment_lead(session, things), (*HARMLESS, *LASTING))


def is_lasting(session: ReadingSession, clause: str, thing: Entity) -> bool:
    """Asks whether what this clause does to the thing changes its look."""
    treatments = weigh_treatments(session, clause, [thing])
    return probability_of_any(treatments, LASTING) > EVEN_CHANCE


def use_treatment_as_look(session: ReadingSession, things: Sequence[Entity], treatments: Probabilities) -> None:
    """Makes the likeliest treatment the things' condition, if no answer changed them. One word is better than none."""
    treatment = likeliest(treatments, LASTING)
    are_unchanged = all(session.state.get(thing.id) == thing for thing in things)
    if are_unchanged and treatment != "changed" and treatments[treatment] >= MIN_LASTING:
        session.apply(*[Alter(entity=thing.id, condition=treatment) for thing in things if thing.type != "person"])
