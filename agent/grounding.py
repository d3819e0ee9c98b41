"""Turns the difference between two states into what to paint and what to check. No model is involved."""

from ..state.state import ENCLOSING, Entity, State
from ..state.transition import MAX_SIGHTS, Cue, Sight, Transition
from ..state.words import called, looks, portrait, sentence, whereabouts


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

    must_see = [sight for entity in shown for sight in _proof(after, entity, entity in appearing)]
    never_see = [sight for entity in appearing[:MAX_SIGHTS] for sight in _mistakes(after, entity)]
    never_see += [
        Sight(phrase=f"{called(entity)} still in view", question=f"Can {called(entity)} be seen?") for entity in leaving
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
            Cue(entity=entity.id, label=f"the {entity.name}", frame=reference.frame, stale=reference.stale)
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


def _proof(state: State, entity: Entity, appears: bool) -> list[Sight]:
    phrase, place = portrait(state, entity), whereabouts(state, entity)
    question = f"Can you see {phrase}?"
    if entity.count > 1:
        question = f"Are there exactly {entity.count} {entity.name}{f' {place}' if place else ''}?"
    sights = [Sight(phrase=phrase, question=question, entity=entity.id)]
    if appears and entity.references and not entity.references[0].stale:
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
        sights.append(Sight(phrase=empty, question=f"Is there {empty}?"))
    if entity.count == 1 and entity.type != "substance" and not _has_visible_twin(state, entity):
        double = f"more than one {entity.name}"
        sights.append(Sight(phrase=double, question=f"Is there ever {double} in one frame?", scope="clip"))
    return sights
