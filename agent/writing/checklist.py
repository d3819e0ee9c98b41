"""The checklist of a predicted shot. Each question is short, and asks one thing."""

from collections.abc import Iterator

from ...state.checklist import FrameCheck, FrameCheckKind
from ...state.inflection import head_noun, is_plural, plural_name, singular_name
from ...state.state import CONCEALING, ENCLOSING, Entity, name_words
from ...state.transition import Expectation
from ...state.words import called, described, portrait, preposition, sentence, whereabouts
from .differences import Difference, has_visible_twin, twins

MAX_PER_GROUP = 48
_SHORT_LOOK = 2
"""A look of at most this many words can stand before the name."""


def exposure_question(difference: Difference, action: str) -> str:
    """Whether the reveal took place, whatever it showed."""
    for entity in difference.appearing:
        placement = difference.before.placement(entity.id)
        if placement and placement.predicate in CONCEALING:
            host = called(difference.before.entity(placement.object))
            return f"Does the video show what is {preposition(placement.predicate)} {host}?"
    return f"Does this happen in the video: {action.rstrip('.')}?"


def exposed_by(difference: Difference) -> tuple[FrameCheck, ...]:
    """What a last frame may show only if the action took place. An opened box counts though it is wrongly empty."""
    glances = [frame_check for entity in difference.appearing for frame_check in _glances(entity, "seen")]
    glances += [frame_check for entity in difference.leaving for frame_check in _glances(entity, "unseen")]
    for entity in difference.changing:
        if entity.closure and entity.closure != difference.before.entity(entity.id).closure:
            glances += _glances(entity, entity.closure)
    return tuple(dict.fromkeys(glances))[:MAX_PER_GROUP]


def must_see(difference: Difference) -> tuple[Expectation, ...]:
    sights = [sight for entity in difference.shown for sight in _proof(difference, entity)]
    return tuple(dict.fromkeys(sights))[:MAX_PER_GROUP]


def never_see(difference: Difference) -> tuple[Expectation, ...]:
    appearing = [entity for entity in difference.shown if entity in difference.appearing]
    sights = [sight for entity in appearing for sight in _mistakes(difference, entity)]
    for entity in difference.leaving:
        name = called(entity)
        remedy = sentence(f"{name} must be completely out of sight at the end")
        glances = _glances(entity, "seen")
        sights.append(
            Expectation(phrase=f"{name} still in view", question=f"Can {name} be seen?", remedy=remedy, glances=glances)
        )
    return tuple(dict.fromkeys(sights))[:MAX_PER_GROUP]


def _glances(entity: Entity, *asks: FrameCheckKind) -> tuple[FrameCheck, ...]:
    """A condition may contradict the words before its noun, as when a red cube is painted blue."""
    name = entity.name
    if entity.condition and entity.type != "person":
        name = head_noun(name)
    elif len(name_words(entity.appearance)) <= _SHORT_LOOK:
        name = " ".join([*(word for word in name_words(entity.appearance) if word not in name_words(name)), name])
    one = singular_name(name) if entity.count > 1 else name
    return tuple(FrameCheck(ask=ask, one=one, many=plural_name(name), count=max(entity.count, 1)) for ask in asks)


def _proof(difference: Difference, entity: Entity) -> Iterator[Expectation]:
    """Only what is new of it is asked about."""
    state, old = difference.after, difference.before.get(entity.id)
    was = old if old and old.visible else None
    name, place = called(entity.but(count=1)), whereabouts(state, entity)
    verb = "Are" if entity.count > 1 or is_plural(entity.name) else "Is"
    remedy = sentence(f"{portrait(state, entity)} must be plainly visible")
    unique = not has_visible_twin(state, entity)

    def sight(phrase: str, question: str, glances: tuple[FrameCheck, ...] = ()) -> Expectation:
        return Expectation(phrase=phrase, question=question, remedy=remedy, entity=entity.id, glances=glances)

    seen = _glances(entity, "seen")
    if was is None or was.name != entity.name:
        yield sight(described(entity), f"Can you see {name}?", seen)
    if entity.count > 1 and (was is None or was.count != entity.count):
        question = f"Are there exactly {entity.count} {entity.name}{'' if unique else f' {place}'.rstrip()}?"
        yield sight(f"exactly {entity.count} {entity.name}", question, _glances(entity, "seen", "count"))
    for field in ("appearance", "condition"):
        look = getattr(entity, field)
        if look and (was is None or getattr(was, field) != look):
            yield sight(f"{name}, {look}", f"{verb} {name} {look}?", seen if look in seen[0].one else ())
    if place and (was is None or whereabouts(difference.before, was) != place) and (unique or was is None):
        yield sight(f"{name} {place}", f"{verb} {name} {place}?", _glances(entity, "seen", *_side(place, unique)))
    if entity.closure and (was is None or was.closure != entity.closure):
        which = name if unique else f"{name} {entity.location}".rstrip()
        yield sight(f"{which}, {entity.closure}", f"{verb} {which} {entity.closure}?", _closure(difference, entity))
    if was is None and entity.references and not entity.references[0].stale:
        same = sight(
            f"the same {entity.name} as before", f"Does it show the same {entity.name} as the reference picture?"
        )
        yield same.but(references=(entity.references[0].frame,), remedy=sentence(f"{name} must look exactly as before"))


def _side(place: str, unique: bool) -> list[FrameCheckKind]:
    both: tuple[FrameCheckKind, ...] = ("left", "right")
    sides = [side for side in both if side in name_words(place)]
    return sides if unique and len(sides) == 1 else []


def _closure(difference: Difference, entity: Entity) -> tuple[FrameCheck, ...]:
    """That a thing was opened is best seen from what it lets out."""
    for inner in difference.after.concealed_by(entity.id):
        if inner in difference.appearing:
            return _glances(inner, "seen")
    if has_visible_twin(difference.after, entity) or entity.closure is None:
        return (FrameCheck(ask="change"),)  # A small model cannot tell it from its twin.
    return _glances(entity, "seen", entity.closure)


def _mistakes(difference: Difference, entity: Entity) -> Iterator[Expectation]:
    """The usual ways that a video model gets a reveal wrong: nothing there, or one too many."""
    state = difference.after
    placement = state.placement(entity.id)
    if placement and placement.predicate in ENCLOSING and len(twins(state, state.entity(placement.object))) == 1:
        empty = f"nothing {placement.predicate} {called(state.entity(placement.object))}"
        remedy = sentence(f"{portrait(state, entity)} must be plainly visible")
        yield Expectation(
            phrase=empty, question=f"Is there {empty}?", remedy=remedy, glances=_glances(entity, "unseen")
        )
    count_is_known = entity.count > 1 or not is_plural(entity.name)
    if entity.type != "substance" and count_is_known and not has_visible_twin(state, entity):
        amount = f"{entity.count if entity.count > 1 else 'one'} {entity.name}"
        yield Expectation(
            phrase=f"more than {amount}",
            question=f"{'Are' if entity.count > 1 else 'Is'} there ever more than {amount} in one frame?",
            remedy=f"Show exactly {amount}.",
            scope="clip",
            glances=_glances(entity, "seen", "more"),
        )
