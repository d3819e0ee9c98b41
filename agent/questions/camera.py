"""Asks what the camera and the light do in a shot."""

from collections.abc import Collection
from enum import Enum

from ...state.changes import Pan
from ..reading.queries import MAX_RELEVANT, visible_ids
from ..reading.session import ReadingSession, likeliest

MIN_LIGHT_CHANGE = 0.8
"""The least probability of a change of light. A small model suspects one wherever a shot names a colour."""


class CameraMovement(Enum):
    """What the camera does in a shot. Each value is the reasoner's word for it."""

    STILL = "still"
    MOVING = "moving"
    TURNING_AWAY = "turning away"

    @property
    def moves(self) -> bool:
        """Returns whether the view changes at all."""
        return self is not CameraMovement.STILL


def ask_camera_movement(session: ReadingSession, shot: str) -> CameraMovement:
    """Asks for a sentence about what the camera does, and then which kind of movement that is."""
    description = session.retell("camera", f"{shot}\nWhat does the camera do?", subject="The camera")
    if not description:
        return CameraMovement.STILL
    answers = [movement.value for movement in CameraMovement]
    probabilities = session.weigh("viewing", description, "It is", answers)
    return CameraMovement(likeliest(probabilities, answers))


def ask_if_light_changes(session: ReadingSession, shot: str) -> bool:
    """Asks whether the shot makes the whole picture darker, brighter or tinted."""
    probabilities = session.weigh("light", shot, "The light is", ("unchanged", "darker", "brighter", "tinted"))
    return probabilities["darker"] + probabilities["brighter"] + probabilities["tinted"] > MIN_LIGHT_CHANGE


def turn_camera_away(session: ReadingSession, in_view_ids: Collection[str]) -> None:
    """Hides all but what the camera turns to: `in_view_ids`, and whatever has come into view in this shot.

    If nothing was in view before, every entity is new, so being new does not count.
    """
    previous_ids = visible_ids(session.before)
    current_ids = visible_ids(session.state)
    appeared_ids = [entity_id for entity_id in current_ids if entity_id not in previous_ids]
    target_ids = set(in_view_ids)
    if previous_ids:
        target_ids.update(appeared_ids)
    kept_ids = [entity_id for entity_id in current_ids if entity_id in target_ids]
    returned_ids = [entity_id for entity_id in appeared_ids if session.before.get(entity_id)]
    keeps = tuple(dict.fromkeys([*kept_ids, *returned_ids]))
    session.apply(Pan(keeps=keeps[:MAX_RELEVANT]))
