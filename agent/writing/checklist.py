"""Writes what a judge must and must not see in a predicted shot. Each question is short, and asks one thing."""

from collections.abc import Iterator

from ...state.checklist import FrameCheck, FrameCheckKind
from ...state.inflection import head_noun, is_plural, plural_name, singular_name
from ...state.state import CONCEALING, ENCLOSING, Entity, State, name_words
from ...state.transition import Expectation
from ...state.words import as_sentence, describe_entity, describe_place, describe_with_place, noun_phrase, preposition
from .differences import Difference, has_visible_namesake, visible_namesakes

MAX_PER_GROUP = 48

_MAX_ADJECTIVES = 2
"""An appearance of at most this many words can stand before the name."""
_CHECKED_SIDES: tuple[FrameCheckKind, ...] = ("left", "right")


def exposure_question(difference: Difference, action: str) -> str:
    """Returns the question of whether the reveal, or else the action, took place at all, whatever it showed."""
    for entity in difference.appearing:
        placement = difference.before.placement(entity.id)
        if placement and placement.predicate in CONCEALING:
            host = difference.before.entity(placement.object)
            return f"Does the video show what is {preposition(placement.predicate)} {noun_phrase(host)}?"
    return f"Does this happen in the video: {action.rstrip('.')}?"


def exposure_checks(difference: Difference) -> tuple[FrameCheck, ...]:
    """Returns what a last frame may show only if the action took place. An opened box counts even if wrongly empty."""
    checks: list[FrameCheck] = []
    for entity in difference.appearing:
        checks += _frame_checks(entity, "seen")
    for entity in difference.leaving:
        checks += _frame_checks(entity, "unseen")
    for entity in difference.changing:
        if entity.closure and entity.closure != difference.before.entity(entity.id).closure:
            checks += _frame_checks(entity, entity.closure)
    return tuple(dict.fromkeys(checks))[:MAX_PER_GROUP]


def must_see(difference: Difference) -> tuple[Expectation, ...]:
    """Returns one expectation for each fact that is new of an entity in view."""
    expectations: list[Expectation] = []
    for entity in difference.shown:
        expectations += _NewFacts(difference, entity).expectations()
    return tuple(dict.fromkeys(expectations))[:MAX_PER_GROUP]


def never_see(difference: Difference) -> tuple[Expectation, ...]:
    """Returns the usual mistakes of a video model: nothing there, one too many, or a thing that fails to leave."""
    expectations: list[Expectation] = []
    for entity in difference.shown:
        if entity in difference.appearing:
            expectations += _empty_hiding_place(difference.after, entity)
            expectations += _too_many(difference.after, entity)
    expectations += [_still_in_view(entity) for entity in difference.leaving]
    return tuple(dict.fromkeys(expectations))[:MAX_PER_GROUP]


class _NewFacts:
    """Writes the expectations for one entity. If it was in view before the shot, only what has changed is asked."""

    def __init__(self, difference: Difference, entity: Entity) -> None:
        self._difference = difference
        self._entity = entity
        earlier = difference.before.get(entity.id)
        self._seen_before = earlier if earlier and earlier.visible else None
        self._name = noun_phrase(entity.but(count=1))
        self._place = describe_place(difference.after, entity)
        self._verb = "Are" if entity.count > 1 or is_plural(entity.name) else "Is"
        self._has_namesake = has_visible_namesake(difference.after, entity)

    def expectations(self) -> Iterator[Expectation]:
        """Yields the expectations, starting with the entity's presence."""
        entity = self._entity
        if self._is_new("name"):
            yield self._expect(describe_entity(entity), f"Can you see {self._name}?", _frame_checks(entity, "seen"))
        if entity.count > 1 and self._is_new("count"):
            yield self._count()
        if entity.appearance and self._is_new("appearance"):
            yield self._look(entity.appearance)
        if entity.condition and self._is_new("condition"):
            yield self._look(entity.condition)
        if self._place and self._has_new_place():
            yield self._position()
        if entity.closure and self._is_new("closure"):
            yield self._closure()
        if self._seen_before is None and entity.references and not entity.references[0].stale:
            yield self._identity()

    def _is_new(self, field: str) -> bool:
        return self._seen_before is None or getattr(self._seen_before, field) != getattr(self._entity, field)

    def _has_new_place(self) -> bool:
        if self._seen_before is None:
            return True
        # A judge cannot tell which of two like things has moved.
        return not self._has_namesake and describe_place(self._difference.before, self._seen_before) != self._place

    def _expect(self, phrase: str, question: str, checks: tuple[FrameCheck, ...]) -> Expectation:
        remedy = _remedy_for_missing(self._difference.after, self._entity)
        return Expectation(phrase=phrase, question=question, remedy=remedy, entity=self._entity.id, glances=checks)

    def _count(self) -> Expectation:
        phrase = f"exactly {self._entity.count} {self._entity.name}"
        question = f"Are there {phrase}"
        if self._has_namesake:
            question += f" {self._place}".rstrip()
        return self._expect(phrase, f"{question}?", _frame_checks(self._entity, "seen", "count"))

    def _look(self, look: str) -> Expectation:
        checks: tuple[FrameCheck, ...] = ()
        (presence,) = _frame_checks(self._entity, "seen")
        if look in presence.one:
            checks = (presence,)  # The look is part of the name that a small VLM is asked about.
        return self._expect(f"{self._name}, {look}", f"{self._verb} {self._name} {look}?", checks)

    def _position(self) -> Expectation:
        kinds: list[FrameCheckKind] = ["seen"]
        sides = [side for side in _CHECKED_SIDES if side in name_words(self._place)]
        if len(sides) == 1 and not self._has_namesake:
            kinds.append(sides[0])
        phrase = f"{self._name} {self._place}"
        return self._expect(phrase, f"{self._verb} {phrase}?", _frame_checks(self._entity, *kinds))

    def _closure(self) -> Expectation:
        name = self._name
        if self._has_namesake:
            name = f"{name} {self._entity.location}".rstrip()
        closure = self._entity.closure
        return self._expect(f"{name}, {closure}", f"{self._verb} {name} {closure}?", self._closure_checks())

    def _closure_checks(self) -> tuple[FrameCheck, ...]:
        # That a thing was opened is best seen from what it lets out.
        for content in self._difference.after.concealed_by(self._entity.id):
            if content in self._difference.appearing:
                return _frame_checks(content, "seen")
        if self._has_namesake or self._entity.closure is None:
            return (FrameCheck(ask="change"),)  # A small model cannot tell it from its namesake.
        return _frame_checks(self._entity, "seen", self._entity.closure)

    def _identity(self) -> Expectation:
        entity = self._entity
        return Expectation(
            phrase=f"the same {entity.name} as before",
            question=f"Does it show the same {entity.name} as the reference picture?",
            remedy=as_sentence(f"{self._name} must look exactly as before"),
            entity=entity.id,
            references=(entity.references[0].frame,),
        )


def _empty_hiding_place(state: State, entity: Entity) -> list[Expectation]:
    """Returns the mistake of showing the entity's hiding place empty, unless a namesake of that place may be so."""
    placement = state.placement(entity.id)
    if placement is None or placement.predicate not in ENCLOSING:
        return []
    host = state.entity(placement.object)
    if len(visible_namesakes(state, host)) != 1:
        return []
    phrase = f"nothing {placement.predicate} {noun_phrase(host)}"
    mistake = Expectation(
        phrase=phrase,
        question=f"Is there {phrase}?",
        remedy=_remedy_for_missing(state, entity),
        glances=_frame_checks(entity, "unseen"),
    )
    return [mistake]


def _too_many(state: State, entity: Entity) -> list[Expectation]:
    """Returns the mistake of showing more of the entity than there are, if they can be counted."""
    is_count_known = entity.count > 1 or not is_plural(entity.name)
    if entity.type == "substance" or not is_count_known or has_visible_namesake(state, entity):
        return []
    if entity.count > 1:
        verb = "Are"
        amount = f"{entity.count} {entity.name}"
    else:
        verb = "Is"
        amount = f"one {entity.name}"
    mistake = Expectation(
        phrase=f"more than {amount}",
        question=f"{verb} there ever more than {amount} in one frame?",
        remedy=f"Show exactly {amount}.",
        scope="clip",
        glances=_frame_checks(entity, "seen", "more"),
    )
    return [mistake]


def _still_in_view(entity: Entity) -> Expectation:
    name = noun_phrase(entity)
    return Expectation(
        phrase=f"{name} still in view",
        question=f"Can {name} be seen?",
        remedy=as_sentence(f"{name} must be completely out of sight at the end"),
        glances=_frame_checks(entity, "seen"),
    )


def _remedy_for_missing(state: State, entity: Entity) -> str:
    return as_sentence(f"{describe_with_place(state, entity)} must be plainly visible")


def _frame_checks(entity: Entity, *kinds: FrameCheckKind) -> tuple[FrameCheck, ...]:
    name = _name_for_checks(entity)
    singular = singular_name(name) if entity.count > 1 else name
    count = max(entity.count, 1)
    return tuple(FrameCheck(ask=kind, one=singular, many=plural_name(name), count=count) for kind in kinds)


def _name_for_checks(entity: Entity) -> str:
    """Returns the name that a small VLM is asked about, such as 'green apple'."""
    if entity.condition and entity.type != "person":
        # A condition may contradict the words before the noun, as when a red cube is painted blue.
        return head_noun(entity.name)
    adjectives = name_words(entity.appearance)
    if len(adjectives) > _MAX_ADJECTIVES:
        return entity.name
    new_adjectives = [word for word in adjectives if word not in name_words(entity.name)]
    return " ".join([*new_adjectives, entity.name])
