"""Asks what was done to a thing just before it was hidden.

Asked about a whole story, a small model reports its most striking event and forgets the rest. So each clause that leads
up to the hiding is also asked about alone.
"""

import re

from ...backends.prompts import literal
from ...state.changes import Alter
from ...state.inflection import head_noun, is_plural
from ...state.state import Entity, name_words
from ...state.words import as_sentence, capitalised
from ..reading.answer_forms import CLAUSE
from ..reading.clauses import split_clauses, split_sentences
from ..reading.phrases import is_mentioned
from ..reading.session import ReadingSession
from .looks import MAX_CONDITION_LENGTH, name_and_look
from .treatment import is_lasting

MAX_CLAUSES = 3

_STEM_LENGTH = 3
"""Words are compared by their first letters, so that 'peeled' matches 'peels'."""
_SHORTEST_WORD = 4
"""Shorter words, such as 'the' and 'in', say nothing of a look."""

_TRAILING_PLACE = re.compile(
    r"(?:^|,? and (?:then )?\w+ | )(?:back )?(?:in|into|inside|under|behind|on|onto|over|by|from|to|off) "
    r"(?:the|an?|its|his|her|their) .*"
)
"""Matches the place that ends an answer, or is all of it, such as ' and put in the drawer' or 'in the drawer'."""
_NO_EFFECT = re.compile(r"(?:unchanged|the same|not|still|hidden|visible|covered|empty|gone|moved|held)\b|$")
"""Matches an answer that is empty, or that gives no look, such as 'unchanged' or 'held by Ana'."""


def add_effects(session: ReadingSession, thing: Entity, hiding_shot: str, host: Entity) -> None:
    """Adds to the thing's condition whatever the shot that hid it did to it on the way to `host`."""
    name = session.labels.phrase(thing)
    verb = "are" if is_plural(thing.name) else "is"
    form = rf"{literal(capitalised(name))} {verb} {CLAUSE}\."
    pattern = f".+? {verb} (?:now )?(.+)"  # As in 'The apple is now peeled'.
    for clause in _clauses_leading_to(host, hiding_shot):
        event = as_sentence(clause)
        answer = session.ask_for_text("effect", f"{event}\nHow {verb} {name} now?", form, pattern)
        if answer:
            _add_effect(session, session.state.entity(thing.id), answer, event, host)


def _clauses_leading_to(host: Entity, shot: str) -> list[str]:
    """Returns the clauses of the last sentence that mentions the host, up to the first clause that does."""
    about_host = [text for text in split_sentences(shot) if is_mentioned(host, text)]
    if not about_host:
        return []
    clauses = []
    for clause in split_clauses(about_host[-1]):
        clauses.append(clause)
        if is_mentioned(host, clause):
            return clauses[-MAX_CLAUSES:]
    return []


def _add_effect(session: ReadingSession, thing: Entity, answer: str, event: str, host: Entity) -> None:
    effect = _TRAILING_PLACE.sub("", answer)
    if not _is_credible(effect, event, thing, host):
        return
    # 'Grated into the pot' changes a look and 'dropped into the pot' does not, which only the reasoner can tell.
    had_place = effect != answer
    if had_place and not is_lasting(session, event, thing):
        return
    # The effect replaces any part of the condition that says the same in other words.
    kept_parts = [part for part in thing.condition.split(", ") if part and _stems(part).isdisjoint(_stems(effect))]
    if effect == "eaten":
        effect = "partly eaten"  # It is in view, so some of it is left.
    condition = ", ".join([effect, *kept_parts])
    session.apply(Alter(entity=thing.id, condition=condition[:MAX_CONDITION_LENGTH]))


def _is_credible(effect: str, event: str, thing: Entity, host: Entity) -> bool:
    """Returns whether an effect takes up a word of its event, adds something, and is not about the hiding place."""
    if _NO_EFFECT.match(effect):
        return False
    stems = _stems(effect)
    echoes_event = not stems.isdisjoint(_stems(event))
    is_about_host = not stems.isdisjoint(_stems(head_noun(host.name)))
    is_new = not stems <= _stems(name_and_look(thing))
    return echoes_event and is_new and not is_about_host


def _stems(text: str) -> set[str]:
    return {word[:_STEM_LENGTH] for word in name_words(text) if len(word) >= _SHORTEST_WORD}
