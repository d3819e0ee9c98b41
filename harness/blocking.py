"""Where everything stands during a settled turn: the scene's keys, and the camera."""

from ..state.scene import Staging
from .document import Place
from .fields import reads
from .scope import RuleError
from .stagecraft import REST
from .turns import Settlement
from .variables import Ledger
from .world import World

MAX_KEYS = 16


def view_after(settlement: Settlement, view: str) -> str:
    """The camera stays where a move left it, until the next move or cut."""
    moves = [part.camera for beat in settlement.beats for part in (beat.action, beat.outcome) if part and part.camera]
    return moves[-1] if moves else REST if settlement.cut else view


def as_filmed(settlement: Settlement, ledger: Ledger) -> Ledger:
    """A turn that changes place is filmed wholly in the new one."""
    return {**ledger, "place": settlement.after["place"]} if settlement.cut else ledger


def staging_of(world: World, settlement: Settlement, view: str) -> Staging | None:
    if world.scene is None:
        return None
    start, end = REST if settlement.cut else view, view_after(settlement, view)
    previous = as_filmed(settlement, settlement.before)
    keys = [world.staged(previous, start)]
    for beat in settlement.beats:
        settled = as_filmed(settlement, beat.after)
        # The pose is struck, the outcome lands while it is held, and then it is let go.
        for ledger, held in ((previous, beat.poses), (settled, beat.poses), (settled, None)):
            scene = world.staged(ledger, start, held)
            keys += [scene] if scene != keys[-1] else []
        previous = settled
    keys = keys[: MAX_KEYS - 1] + keys[MAX_KEYS - 1 :][-1:]
    return Staging(keys=(keys[0], *keys[1:-1], world.staged(previous, end)))


class Rehearsal:
    """Finds scenes that cannot be placed. Each is tried once for the values that it depends on, and so is each pose."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._reads: dict[Place, list[str]] = {}
        self._tried: set[object] = set()

    def problem_with(self, settlement: Settlement) -> str | None:
        before = settlement.before
        for beat in settlement.beats:
            for ledger in (as_filmed(settlement, before), as_filmed(settlement, beat.after)):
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
