"""Counterfactual twins: two states that look the same, and end differently under one action."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any

from ...backends.protocols import SILENT, Monitor
from ...errors import InputError
from ...media.images import image_hash
from ...scene.motion import still
from ...state.scene import Scene
from ...state.state import LedgerValue
from ..schema.fields import expressions, reads
from ..schema.variables import Ledger
from ..schema.world import World
from ..turns import TurnResult, legal_actions, resolve_turn
from .explore import Graph

MAX_PAIRS = 50
SEARCHED_STATES = 500
_COMPARED_AT = (416, 240)


@dataclass(frozen=True)
class Twins:
    variable: str
    """The one thing in which they differ at first."""
    sides: tuple[TurnResult, TurnResult]
    contrast: tuple[str, ...]
    """The variables that look different at the end."""
    reachable: bool
    """Whether play can reach both states. It can always reach one."""


class _NeedsLuck(Exception):
    pass


def _certain(world: World, ledger: Ledger, action: str) -> TurnResult | None:
    """None if the turn is refused, is a cut, or depends on chance."""

    def no_dice(weights: Sequence[float]) -> int:
        if len(weights) > 1:
            raise _NeedsLuck
        return 0

    try:
        turn_result = resolve_turn(world, ledger, action, no_dice)
    except (_NeedsLuck, InputError):
        return None
    return None if turn_result.cut else turn_result


@lru_cache(maxsize=4096)
def _pixels(scene: Scene) -> str:
    return image_hash(still(scene, _COMPARED_AT))


def _look_alike(world: World, first: Ledger, second: Ledger) -> bool:
    if world.looks(first) != world.looks(second) or world.present(first) != world.present(second):
        return False
    if world.scene is None:
        return True
    # Scenes may differ where the camera cannot see, as with a coin under a cup.
    one, other = (world.staged(ledger) for ledger in (first, second))
    return one == other or _pixels(one) == _pixels(other)


def _alternatives(world: World, path: str, value: Any) -> list[LedgerValue]:
    """The values worth trying. For an int, those are its limits and the ones near numbers in its rules."""
    variable = world.state[path]
    if variable.type == "set":
        return [tuple(sorted(set(value) ^ {item})) for item in variable.choices]
    if variable.type != "int":
        return variable.domain(0)
    rules = [rule for rule in expressions([world.actions, world.opponents, world.rules]) if path in rule.reads]
    numbers = {node.value for rule in rules for node in ast.walk(rule.tree) if isinstance(node, ast.Constant)}
    near = {
        sign * number + step for number in numbers if type(number) is int for sign in (1, -1) for step in (-1, 0, 1)
    }
    limits = {getattr(variable, name) for name in variable.model_fields_set & {"min", "max"}}
    return sorted(
        {variable.clamp(number) for number in near | limits}, key=lambda number: (abs(number - value), number)
    )


def _deciding(world: World, name: str) -> list[str]:
    """The variables that can steer an action's turn, hidden ones first. One that is only spent steers nothing."""
    action = world.actions[name]
    steering = reads([world.opponents, world.rules]) & {path for path, v in world.state.items() if v.hidden}
    steering |= reads([outcome.condition for outcome in action.outcomes])
    for effect in (*action.do, *(effect for outcome in action.outcomes for effect in outcome.do)):
        steering |= effect.value.reads - {effect.path}
    paths = [path for path in world.state if path in steering and path != "place"]
    return sorted(paths, key=lambda path: not world.state[path].hidden)


def _candidates(graph: Graph, monitor: Monitor) -> Iterator[tuple[str, TurnResult, TurnResult]]:
    world = graph.world
    deciding = {action: _deciding(world, action) for action in world.actions}
    alternatives = cache(partial(_alternatives, world))
    for number, key in enumerate(graph.came_from):
        monitor.report("Looking for twins", number, len(graph.came_from))
        ledger = graph.ledger(key)
        for action in legal_actions(world, ledger):
            first = _certain(world, ledger, action)
            for path in deciding[action]:
                for value in alternatives(path, ledger[path]):
                    alike = world.state[path].phrases(value) == world.state[path].phrases(ledger[path])
                    if first and alike and (second := _certain(world, {**ledger, path: value}, action)):
                        yield path, first, second


def _holds_less(one: LedgerValue, other: LedgerValue) -> bool:
    return isinstance(one, tuple) and isinstance(other, tuple) and len(one) < len(other)


def end_looks(world: World, ledger: Ledger) -> dict[str, str]:
    """One phrase for each variable by which a last frame can be told."""
    return {path: look for path, v in world.in_view(ledger).items() if (look := v.one_look(ledger[path]))}


def find_twins(
    world: World, limit: int = MAX_PAIRS, max_states: int = SEARCHED_STATES, monitor: Monitor = SILENT
) -> Iterator[Twins]:
    """Nearest to the start first, and one pair for each action, variable and pair of endings."""
    graph = Graph(world).explore(max_states, monitor)
    found: set[object] = set()
    for path, first, second in _candidates(graph, monitor):
        ends = [end_looks(world, side.after) for side in (first, second)]
        contrast = tuple(p for p in ends[0] if p in ends[1] and ends[0][p] != ends[1][p])
        identity = first.action, path, frozenset(tuple(end[p] for p in contrast) for end in ends)
        if contrast and identity not in found and _look_alike(world, first.before, second.before):
            found.add(identity)
            # Of two inventories, the one that has the item goes first, since a case's rule cannot say "not".
            lacks = _holds_less(first.before[path], second.before[path])
            yield Twins(
                path,
                (second, first) if lacks else (first, second),
                contrast,
                tuple(second.before.values()) in graph.came_from,
            )
            if len(found) == limit:
                return
