"""Holds each clip's colour to the first frame of its scene, so that drift does not add up from shot to shot.

That first frame is called the anchor. A clip gets one colour grade at its start, which hides the seam with the clip
before it, and another at its end, which undoes its drift from the anchor. The frames between get a blend of the two.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ...media.colour import NEUTRAL_GRADE, ColourFit, Grade, apply_grade, fit_colour, mean_difference
from ...media.images import Picture, cover
from ...state.transition import Transition
from ..cache import Cache
from ..record import Seam, Still

MAX_DRIFT = 30.0
"""The most drift within one clip that is undone, in 8-bit levels. More is taken to be meant, whatever the state is."""
EXPOSURE_TOLERANCE = 0.08
"""A quarter of a stop. Within it a change of brightness alone is left, as a camera makes one when things move."""

_MIN_STILL_DRIFT = 0.5
"""A still that has drifted by less than this, in 8-bit levels, is left as it is."""


def asks_for_colour_change(transition: Transition) -> bool:
    """Returns whether the shot is meant to change the light, or a colour that may fill the frame."""
    return transition.relights or _changes_a_visible_look(transition) or _changes_backdrop(transition)


def _changes_a_visible_look(transition: Transition) -> bool:
    """Returns whether a thing that stays in view takes on another look."""
    for new in transition.after.entities:
        old = transition.before.get(new.id)
        if old is None or not old.visible or not new.visible:
            continue
        if (old.name, old.appearance, old.condition) != (new.name, new.appearance, new.condition):
            return True
    return False


def _changes_backdrop(transition: Transition) -> bool:
    if transition.staging is None:
        return False
    backdrops = {(scene.sky, scene.floor) for scene in transition.staging.keys}
    return len(backdrops) > 1


def scene_anchor(transition: Transition) -> str | None:
    """Returns the hash of the frame whose colour this shot is held to. A cut starts a new scene."""
    before = transition.before
    if transition.cut:
        return before.last_frame
    return before.anchor or before.last_frame


def next_anchor(transition: Transition, last_frame: str) -> str | None:
    """Returns the anchor for the shot after this one. After a change of colour, it is this shot's last frame."""
    if asks_for_colour_change(transition):
        return last_frame
    return scene_anchor(transition)


def _fit_ending(
    last: Picture, boundary: Picture, anchor: Picture, opening_fit: ColourFit | None = None
) -> ColourFit | None:
    """Returns the grade that takes a last frame back to its scene's colour, or None if there is none to trust.

    It is fitted to the anchor or, once the view has left that behind, to the frame that the shot began on.
    """
    opening_grade = opening_fit.grade if opening_fit else NEUTRAL_GRADE
    opening_shift = opening_fit.shift if opening_fit else 0.0
    fit = fit_colour(last, anchor, opening_grade, EXPOSURE_TOLERANCE)
    if fit is None:
        fit = fit_colour(last, boundary, opening_grade, EXPOSURE_TOLERANCE)
    if fit is not None and abs(fit.shift - opening_shift) <= MAX_DRIFT:
        return fit
    return None


def hold_still_colour(cache: Cache, still: Still, transition: Transition) -> Still:
    """Returns the still with its drift undone. Editors drift too, and each keyframe is painted on the one before."""
    if asks_for_colour_change(transition):
        return still
    picture = cache.get(still.frame)
    anchor = cover(cache.get(str(scene_anchor(transition))), picture.size)
    fit = _fit_ending(picture, transition.before.boundary(cache), anchor)
    if fit is None or fit.shift < _MIN_STILL_DRIFT:
        return still
    return still.but(frame=cache.put(apply_grade(picture, fit.grade)))


class ColourTarget(NamedTuple):
    """What a clip's colour is held to."""

    boundary: str
    """The hash of the frame that it was to start on."""
    anchor: str
    change_is_meant: bool

    @classmethod
    def of(cls, transition: Transition) -> "ColourTarget":
        """Returns the target for a shot."""
        return cls(str(transition.before.last_frame), str(scene_anchor(transition)), asks_for_colour_change(transition))


class Grades(NamedTuple):
    """The colour corrections for a clip's first and last frames, and the seam as it is before and after them."""

    opening: Grade
    closing: Grade
    seam: Seam


def colour_grades(cache: Cache, first: Picture, last: Picture, target: ColourTarget) -> Grades:
    """Works out the corrections for a clip that has these first and last frames, without applying them."""
    boundary = cover(cache.get(target.boundary), last.size)
    anchor = cover(cache.get(target.anchor), last.size)
    opening_fit = fit_colour(first, boundary)
    opening_grade = opening_fit.grade if opening_fit else NEUTRAL_GRADE
    seam = Seam(
        step=mean_difference(first, boundary),
        step_left=mean_difference(apply_grade(first, opening_grade), boundary),
        meant=target.change_is_meant,
    )
    closing_fit = None if seam.meant else _fit_ending(last, boundary, anchor, opening_fit)
    if closing_fit is None:
        return Grades(opening_grade, opening_grade, seam)

    residual_fit = _fit_ending(apply_grade(last, closing_fit.grade), boundary, anchor)
    seam = seam.but(drift=closing_fit.shift, drift_left=residual_fit.shift if residual_fit else None)
    return Grades(opening_grade, closing_fit.grade, seam)


def ramp_grade(frames: Iterator[Picture], length: int, opening: Grade, ending: Grade) -> Iterator[Picture]:
    """Yields the frames with a grade that goes evenly from `opening` at the first to `ending` at the last."""
    last_index = max(1, length - 1)
    for index, frame in enumerate(frames):
        grade = opening + (ending - opening) * index / last_index
        yield apply_grade(frame, grade)
