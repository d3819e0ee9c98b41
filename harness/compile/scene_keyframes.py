"""Works out the keyframes of the 3D scene during a turn: where each object stands, and where the camera is."""

from ...state.scene import Staging
from ..schema.scene_schema import DEFAULT_VIEW
from ..schema.variables import Ledger
from ..schema.world import World
from ..turns import TurnResult

MAX_KEYFRAMES = 16


def view_at_start(turn_result: TurnResult, view: str) -> str:
    """Returns the camera move in force as a turn's shot begins. It is `view`, the one before, unless there is a cut."""
    return DEFAULT_VIEW if turn_result.cut else view


def view_after(turn_result: TurnResult, view: str) -> str:
    """Returns the camera move in force after a turn. The camera stays where it is until the next move or cut."""
    view = view_at_start(turn_result, view)
    for fired in turn_result.fired_rules:
        for section in fired.sections:
            if section.camera:
                view = section.camera
    return view


def in_filmed_place(turn_result: TurnResult, ledger: Ledger) -> Ledger:
    """Returns a ledger moved to where the turn is filmed. A turn that changes place is filmed wholly in the new one."""
    if not turn_result.cut:
        return ledger
    return {**ledger, "place": turn_result.after["place"]}


def compile_staging(world: World, turn_result: TurnResult, view: str) -> Staging | None:
    """Returns the keyframes of a turn, or None if the world has no scene. Only the last has the camera's new view."""
    if world.scene is None:
        return None
    start_view = view_at_start(turn_result, view)
    ledger = in_filmed_place(turn_result, turn_result.before)
    keyframes = [world.build_scene(ledger, start_view)]
    for fired in turn_result.fired_rules:
        next_ledger = in_filmed_place(turn_result, fired.after)
        pose_taken = world.build_scene(ledger, start_view, fired.poses)
        outcome_applied = world.build_scene(next_ledger, start_view, fired.poses)
        pose_released = world.build_scene(next_ledger, start_view)
        for scene in (pose_taken, outcome_applied, pose_released):
            if scene != keyframes[-1]:
                keyframes.append(scene)
        ledger = next_ledger

    first = keyframes[0]
    middle = keyframes[1:-1]
    last = world.build_scene(ledger, view_after(turn_result, view))
    return Staging(keys=(first, *middle[: MAX_KEYFRAMES - 2], last))
