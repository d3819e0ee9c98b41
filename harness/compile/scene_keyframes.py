"""Where everything stands during a settled turn: the scene's keys, and the camera."""

from ...state.scene import Staging
from ..rules.evaluation import RuleError
from ..schema.document import Place
from ..schema.fields import reads
from ..schema.scene_schema import REST
from ..schema.variables import Ledger
from ..schema.world import World
from ..turns import TurnResult

MAX_KEYS = 16


def view_after(turn_result: TurnResult, view: str) -> str:
    """The camera stays where a move left it, until the next move or cut."""
    moves = [part.camera for beat in turn_result.beats for part in (beat.action, beat.outcome) if part and part.camera]
    return moves[-1] if moves else REST if turn_result.cut else view


def as_filmed(turn_result: TurnResult, ledger: Ledger) -> Ledger:
    """A turn that changes place is filmed wholly in the new one."""
    return {**ledger, "place": turn_result.after["place"]} if turn_result.cut else ledger


def staging_of(world: World, turn_result: TurnResult, view: str) -> Staging | None:
    if world.scene is None:
        return None
    start, end = REST if turn_result.cut else view, view_after(turn_result, view)
    previous = as_filmed(turn_result, turn_result.before)
    keys = [world.staged(previous, start)]
    for beat in turn_result.beats:
        settled = as_filmed(turn_result, beat.after)
        # The pose is struck, the outcome lands while it is held, and then it is let go.
        for ledger, held in ((previous, beat.poses), (settled, beat.poses), (settled, None)):
            scene = world.staged(ledger, start, held)
            keys += [scene] if scene != keys[-1] else []
        previous = settled
    keys = keys[: MAX_KEYS - 1] + keys[MAX_KEYS - 1 :][-1:]
    return Staging(keys=(keys[0], *keys[1:-1], world.staged(previous, end)))


class SceneKeyframes:
    """Finds scenes that cannot be placed. Each is tried once for the values that it depends on, and so is each pose."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._reads: dict[Place, list[str]] = {}
        self._tried: set[object] = set()

    def problem_with(self, turn_result: TurnResult) -> str | None:
        before = turn_result.before
        for beat in turn_result.beats:
            for ledger in (as_filmed(turn_result, before), as_filmed(turn_result, beat.after)):
                for place, poses in (((), None), (beat.place, beat.poses)):
                    if place not in self._reads:
                        self._reads[place] = [*reads(poses if place else self._world.scene), "place"]
                    moment = place, *(ledger.get(path) for path in self._reads[place])
                    if moment not in self._tried:
                        self._tried.add(moment)
                        try:
                            self._world.staged(ledger, REST, poses)
                        except RuleError as error:
                            return str(error)
            before = beat.after
        return None
