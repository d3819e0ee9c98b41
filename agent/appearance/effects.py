"""The question about what was done to a thing just before it was hidden.

Asked about a whole story, a small model reports its most striking event and forgets the rest. So each clause that leads
up to the hiding is also asked about alone.
"""

import re

from ...backends.prompts import literal
from ...state.changes import Alter
from ...state.inflection import head_noun, is_plural
from ...state.state import Entity, name_words
from ...state.words import capitalised, looks, sentence
from ..reading.answer_forms import CLAUSE
from ..reading.clauses import clauses_of, sentences_of
from ..reading.labels import Labels, is_mentioned
from ..reading.session import ReadingSession
from .looks import is_lasting

MAX_CLAUSES = 3
MAX_CONDITION = 200

_STEM_LENGTH = 3
_SHORTEST_WORD = 4
"""Shorter words, such as 'the' and 'in', say nothing of a look."""
_PLACE = re.compile(
    r"(?:^|,? and (?:then )?\w+ | )(?:back )?(?:in|into|inside|under|behind|on|onto|over|by|from|to|off) "
    r"(?:the|an?|its|his|her|their) .*"
)
_NO_EFFECT = re.compile(r"(?:unchanged|the same|not|still|hidden|visible|covered|empty|gone|moved|held)\b|$")
"""Answers that tell where the thing is, or that nothing happened, in place of a look."""


def add_effects(session: ReadingSession, thing: Entity, hiding_shot: str, host: Entity) -> None:
    """Adds to the thing's condition whatever the shot did to it on the way to `host`."""
    name = Labels(session.state).spoken(thing)
    verb = "are" if is_plural(thing.name) else "is"
    for clause in _leading_up(hiding_shot, host):
        answers: list[str] = []
        question = f"{sentence(clause)}\nHow {verb} {name} now?"
        form = rf"{literal(capitalised(name))} {verb} {CLAUSE}\."
        session.ask("effect", question, form, {f".+? {verb} (?:now )?(.+)": answers.append})
        for answer in answers[:1]:
            _add_effect(session, session.state.entity(thing.id), answer, sentence(clause), host)


def _leading_up(shot: str, host: Entity) -> list[str]:
    """In the last sentence that names the host, the clauses up to the first that names it."""
    naming = [each for each in sentences_of(shot) if is_mentioned(host, each)]
    clauses = clauses_of(naming[-1]) if naming else []
    for index, clause in enumerate(clauses):
        if is_mentioned(host, clause):
            return clauses[: index + 1][-MAX_CLAUSES:]
    return []


def _stems(text: str) -> set[str]:
    return {word[:_STEM_LENGTH] for word in name_words(text) if len(word) >= _SHORTEST_WORD}


def _add_effect(session: ReadingSession, thing: Entity, answer: str, clause: str, host: Entity) -> None:
    """An effect is believed only if it takes up a word of its clause, and is not about the hiding place."""
    effect = _PLACE.sub("", answer)
    stems = _stems(effect)
    is_grounded = not stems.isdisjoint(_stems(clause))
    is_about_host = not stems.isdisjoint(_stems(head_noun(host.name)))
    is_new = not stems <= _stems(f"{thing.name} {looks(thing)}")
    if _NO_EFFECT.match(effect) or is_about_host or not (is_grounded and is_new):
        return
    # 'Grated into the pot' changes a look and 'dropped into the pot' does not, which only the reasoner can tell.
    if effect != answer and not is_lasting(session, clause, thing):
        return
    if effect == "eaten":
        effect = "partly eaten"  # It is in view, so some of it is left.
    earlier = [part for part in thing.condition.split(", ") if part and not _stems(part) & stems]
    session.apply(Alter(entity=thing.id, condition=", ".join([effect, *earlier])[:MAX_CONDITION]))
