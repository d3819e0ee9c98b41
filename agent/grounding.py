"""Turns the difference between two states into what to paint and what to check. No model is involved."""

from ..state.checklist import Glance
from ..state.state import ENCLOSING, Entity, State
from ..state.transition import MAX_SIGHTS, Cue, Sight, Transition
from ..state.words import called, looks, portrait, sentence, whereabouts
from .english import COLOURS, head, plural, words


def ground(before: State, after: State, action: str, camera_moves: bool = False) -> Transition:
    appearing, changing, leaving = [], [], []
    for entity in after.entities:
        old = before.get(entity.id)
        if entity.visible and not (old and old.visible):
            appearing.append(entity)
        elif entity.visible and old and _facts(before, old) != _facts(after, entity):
            changing.append(entity)
        elif not entity.visible and old and old.visible and not _has_visible_twin(after, entity):
            leaving.append(old)
    # Those that come into view go first.
    appearing.sort(key=lambda entity: not entity.references)
    shown, leaving = (appearing + changing)[:MAX_SIGHTS], leaving[:MAX_SIGHTS]

    must_see = [sight for entity in shown for sight in _proof(after, entity, appearing)]
    never_see = [sight for entity in appearing[:MAX_SIGHTS] for sight in _mistakes(after, entity)]
    never_see += [
        Sight(
            phrase=f"{called(entity)} still in view",
            question=f"Can {called(entity)} be seen?",
            glances=_glances(entity, "seen"),
        )
        for entity in leaving
    ]
    ending = [sentence(f"show {portrait(after, entity)}") for entity in shown]
    ending += [sentence(f"{called(entity)} can no longer be seen") for entity in leaving]
    keep = "Keep the style and every identity." if camera_moves else "Keep the camera, light and all else as they are."
    closing = "; ".join(portrait(after, entity) for entity in shown)
    return Transition(
        before=before,
        after=after,
        action=action,
        exposure=f"Does this happen in the video: {action.rstrip('.')}?",
        must_see=tuple(must_see),
        never_see=tuple(dict.fromkeys(never_see)),
        references=tuple(
            Cue(entity=entity.id, label=called(entity), frame=reference.frame, stale=reference.stale)
            for entity in shown
            for reference in entity.references[:1]
        ),
        edit_instruction=" ".join(
            [f"Edit Picture 1 to be the moment right after this: {sentence(action)}", *ending, keep]
        ),
        video_prompt=sentence(action) + (f" The shot ends on {closing}." if shown else ""),
        camera_moves=camera_moves,
    )


def _facts(state: State, entity: Entity) -> tuple[str, int, str]:
    return looks(entity), entity.count, whereabouts(state, entity)


def _twins(state: State, entity: Entity) -> list[Entity]:
    return [other for other in state.entities if other.visible and other.name == entity.name]


def _has_visible_twin(state: State, entity: Entity) -> bool:
    return any(other.id != entity.id for other in _twins(state, entity))


def _glances(entity: Entity, *asks: str) -> tuple[Glance, ...]:
    """It is called by its name and the short words of its look. A colour among those replaces one in its name."""
    look = [word for text in (entity.condition, entity.appearance) if len(words(text)) <= 2 for word in words(text)]
    name = [word for word in words(entity.name) if word not in look and not (word in COLOURS and COLOURS & {*look})]
    named = " ".join([*look, *name])
    one = " ".join([*words(named)[:-1], head(named)]) if entity.count > 1 else named
    count = max(entity.count, 1)
    return tuple(Glance.model_validate({"ask": ask, "one": one, "many": plural(named), "count": count}) for ask in asks)


def _in_pieces(state: State, entity: Entity, appearing: list[Entity]) -> tuple[Glance, ...]:
    """That a thing was opened is best seen from what it lets out."""
    for relation in state.contents(entity.id):
        if relation.predicate in ENCLOSING and (inner := state.entity(relation.subject)) in appearing:
            return _glances(inner, "seen")
    if _has_visible_twin(state, entity) and entity not in appearing:
        return (Glance(ask="change"),)  # A small model cannot tell it from its twin.
    sides = {"left", "right"}.intersection(words(whereabouts(state, entity)))
    twins = _has_visible_twin(state, entity)
    asks = ["seen", *["count"] * (entity.count > 1), *(sides if len(sides) == 1 and not twins else ())]
    return _glances(entity, *asks, *filter(None, [None if twins else entity.closure]))


def _proof(state: State, entity: Entity, appearing: list[Entity]) -> list[Sight]:
    phrase, place = portrait(state, entity), whereabouts(state, entity)
    question = f"Can you see {phrase}?"
    if entity.count > 1:
        question = f"Are there exactly {entity.count} {entity.name}{f' {place}' if place else ''}?"
    sights = [Sight(phrase=phrase, question=question, entity=entity.id, glances=_in_pieces(state, entity, appearing))]
    if entity in appearing and entity.references and not entity.references[0].stale:
        sights.append(
            Sight(
                phrase=f"the same {entity.name} as before",
                question=f"Does it show the same {entity.name} as the reference picture?",
                entity=entity.id,
                references=(entity.references[0].frame,),
            )
        )
    return sights


def _mistakes(state: State, entity: Entity) -> list[Sight]:
    """The usual ways that a video model gets a reveal wrong: nothing there, or one too many."""
    sights = []
    placement = state.placement(entity.id)
    if placement and placement.predicate in ENCLOSING and len(_twins(state, state.entity(placement.object))) == 1:
        host = called(state.entity(placement.object))
        empty = f"nothing {placement.predicate} {host}"
        sights.append(Sight(phrase=empty, question=f"Is there {empty}?", glances=_glances(entity, "unseen")))
    if entity.type != "substance" and not _has_visible_twin(state, entity):
        extra = f"more than {entity.count if entity.count > 1 else 'one'} {entity.name}"
        question = f"{'Are' if entity.count > 1 else 'Is'} there ever {extra} in one frame?"
        sights.append(Sight(phrase=extra, question=question, scope="clip", glances=_glances(entity, "seen", "more")))
    return sights
