"""Holds each clip's colour to the first frame of its scene, so that drift does not add up from shot to shot."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

from ...media.colour import NEUTRAL, Fit, Grade, difference, fit_colour, graded
from ...media.files import digest
from ...media.images import Picture, cover
from ...media.sound import sound_if_any
from ...media.video import read_frames
from ...state.transition import Transition
from ..cache import Cache
from ..record import Seam, Still, Take

MAX_DRIFT = 30.0
"""In 8-bit levels, within one clip. More is taken to be meant, whatever the state says."""
EXPOSURE_TOLERANCE = 0.08
"""A quarter of a stop. Within it a change of brightness alone is left, as a camera makes one when things move."""


def asks_for_colour(transition: Transition) -> bool:
    """Whether the shot is meant to change the light, or a colour that may fill the frame."""
    keys = transition.staging.keys if transition.staging else ()
    return transition.relights or _recolours(transition) or len({(key.sky, key.floor) for key in keys}) > 1


def _recolours(transition: Transition) -> bool:
    """Whether a thing that stays in view takes on another look."""
    pairs = [(transition.before.get(entity.id), entity) for entity in transition.after.entities if entity.visible]
    return any(
        old and old.visible and (old.name, old.appearance, old.condition) != (new.name, new.appearance, new.condition)
        for old, new in pairs
    )


def scene_anchor(transition: Transition) -> str | None:
    before = transition.before
    return before.last_frame if transition.cut else before.anchor or before.last_frame


def ending_fit(last: Picture, boundary: Picture, anchor: Picture, start: Fit | None = None) -> Fit | None:
    """Against the scene's first frame or, once the view has left that behind, the shot's."""
    grade, begun = (start.grade, start.shift) if start else (NEUTRAL, 0.0)
    fit = fit_colour(last, anchor, grade, EXPOSURE_TOLERANCE) or fit_colour(last, boundary, grade, EXPOSURE_TOLERANCE)
    return fit if fit and abs(fit.shift - begun) <= MAX_DRIFT else None


def hold_still(cache: Cache, still: Still, transition: Transition) -> Still:
    """Editors drift too, and each keyframe is painted on the one before."""
    if asks_for_colour(transition):
        return still
    picture = cache.get(still.frame)
    anchor = cover(cache.get(str(scene_anchor(transition))), picture.size)
    fit = ending_fit(picture, transition.before.boundary(cache), anchor)
    return still.but(frame=cache.put(graded(picture, fit.grade))) if fit and fit.shift >= 0.5 else still


class Grades(NamedTuple):
    opening: Grade
    closing: Grade
    seam: Seam


def colour_grades(cache: Cache, take: Take, transition: Transition) -> Grades:
    """The corrections of a take's first and last frames, and what they would achieve."""
    last, meant = cache.get(take.last_frame), asks_for_colour(transition)
    boundary, anchor = (
        cover(cache.get(str(key)), last.size) for key in (transition.before.last_frame, scene_anchor(transition))
    )
    with closing(read_frames(cache.clip_path(take.clip))) as clip:
        first = cover(next(clip), last.size)
    start = fit_colour(first, boundary)
    end = None if meant else ending_fit(last, boundary, anchor, start)
    opening = start.grade if start else NEUTRAL
    left = ending_fit(graded(last, end.grade), boundary, anchor) if end else None
    figures = {"step": difference(first, boundary), "step_left": difference(graded(first, opening), boundary)}
    seam = Seam(**figures, drift=end.shift if end else None, drift_left=left.shift if left else None, meant=meant)
    return Grades(opening, end.grade if end else opening, seam)


def hold_colour(cache: Cache, take: Take, transition: Transition, correct: bool = True) -> Take:
    """The take with its seam and drift measured and, unless it is a draft, corrected."""
    correct = correct and not take.draft

    def hold() -> dict[str, Any]:
        opening, ending, seam = colour_grades(cache, take, transition)
        if not correct:
            return take.but(seam=seam.but(step_left=None, drift_left=None)).model_dump()
        path = cache.clip_path(take.clip)
        clip, _ = cache.put_clip(
            ramp(read_frames(path), take.length, opening, ending), take.fps, sound=sound_if_any(path)
        )
        return take.but(
            clip=clip, last_frame=cache.put(graded(cache.get(take.last_frame), ending)), seam=seam
        ).model_dump()

    frames = transition.before.last_frame, scene_anchor(transition)
    key = digest("hold", take.model_dump(), frames, asks_for_colour(transition), correct)
    return Take.model_validate(cache.recall(key, hold, cache.files_of_take))


def ramp(frames: Iterator[Picture], length: int, opening: Grade, ending: Grade) -> Iterator[Picture]:
    for index, frame in enumerate(frames):
        yield graded(frame, opening + (ending - opening) * index / max(1, length - 1))
