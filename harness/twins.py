"""Counterfactual twins: two states that look the same, and end differently under one action."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ..backends.protocols import SILENT, Monitor
from ..errors import InputError
from ..media.images import image_hash
from ..scene.motion import still
from ..state.scene import Scene
from ..state.state import LedgerValue
from .explore import MAX_OBSERVED_RANGE, Graph
from .turns import Settlement, legal_actions, settle
from .variables import Ledger
from .world import World

MAX_PAIRS = 50
SEARCHED_STATES = 500
_COMPARED_AT = (416, 240)


@dataclass(frozen=True)
class Twins:
    variable: str
    """The one thing in which they differ at first."""
    sides: tuple[Settlement, Settlement]
    contrast: tuple[str, ...]
    """The variables that look different at the end."""
    reachable: bool
    """Whether play can reach the second state too. It can always reach the first."""


class _NeedsLuck(Exception):
    pass


def _certain(world: World, ledger: Ledger, action: str) -> Settlement | None:
    """None if the turn is refused, is a cut, or depends on chance."""

    def no_dice(weights: Sequence[float]) -> int:
        if len(weights) > 1:
            raise _NeedsLuck
        return 0

    try:
        settlement = settle(world, ledger, action, no_dice)
    except (_NeedsLuck, InputError):
        return None
    return None if settlement.cut else settlement


@lru_cache(maxsize=4096)
def _pixels(scene: Scene) -> str:
    return image_hash(still(scene, _COMPARED_AT))


def _look_alike(world: World, first: Ledger, second: Ledger) -> bool:
    if world.looks(first) != world.looks(second) or world.present(first) != world.present(second):
        return False
    if world.scene is None:
        return True
    # Scenes may differ where the camera cannot see, as with a coin under a cup.
    one, other = (world.scene.scene(world.scope(ledger)) for ledger in (first, second))
    return one == other or _pixels(one) == _pixels(other)


def _alternatives(graph: Graph, path: str) -> list[LedgerValue]:
    index = list(graph.world.state).index(path)
    seen = [key[index] for key in graph.came_from]
    return list(dict.fromkeys([*seen, *graph.world.state[path].domain(MAX_OBSERVED_RANGE)]))[:MAX_OBSERVED_RANGE]


def _candidates(graph: Graph, monitor: Monitor) -> Iterator[tuple[str, Settlement, Settlement]]:
    world = graph.world
    paths = sorted((path for path in world.state if path != "place"), key=lambda path: not world.state[path].hidden)
    values = {path: _alternatives(graph, path) for path in paths}
    for number, key in enumerate(graph.came_from):
        monitor.report("Looking for twins", number, len(graph.came_from))
        ledger = graph.ledger(key)
        for action in legal_actions(world, ledger):
            first = _certain(world, ledger, action)
            for path in paths if first else ():
                variable = world.state[path]
                for value in values[path] if variable.hidden or path in _tested(world, action) else ():
                    alike = value != ledger[path] and variable.phrases(value) == variable.phrases(ledger[path])
                    if first and alike and (second := _certain(world, {**ledger, path: value}, action)):
                        yield path, first, second


def _tested(world: World, action: str) -> set[str]:
    """The variables that choose among an action's outcomes."""
    return {path for o in world.actions[action].outcomes if o.condition for path in o.condition.reads}


def find_twins(
    world: World, limit: int = MAX_PAIRS, max_states: int = SEARCHED_STATES, monitor: Monitor = SILENT
) -> Iterator[Twins]:
    """Nearest to the start first, and one pair for each action, variable and pair of endings."""
    graph = Graph(world).explore(max_states, monitor)
    found: set[object] = set()
    for path, first, second in _candidates(graph, monitor):
        ends = [world.looks(side.after) for side in (first, second)]
        contrast = tuple(
            p for p in ends[0] if p in ends[1] and ends[0][p] != ends[1][p] and world.state[p].type != "set"
        )
        identity = first.action, path, frozenset(tuple(end[p][0] for p in contrast) for end in ends)
        if contrast and identity not in found and _look_alike(world, first.before, second.before):
            found.add(identity)
            yield Twins(path, (first, second), contrast, tuple(second.before.values()) in graph.came_from)
            if len(found) == limit:
                return
