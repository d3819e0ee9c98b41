"""Finds a world's counterfactual twins: two states that look the same, and end differently under one action."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any

from ...backends.protocols import SILENT, Monitor
from ...errors import InputError
from ...media.images import image_hash
from ...scene.motion import render_still
from ...state.scene import Scene
from ...state.state import LedgerValue
from ..schema.fields import expressions_in, variables_read_by
from ..schema.variables import Ledger
from ..schema.world import Action, World
from ..turns import TurnResult, legal_actions, resolve_turn
from .state_graph import StateGraph, state_key

MAX_PAIRS = 50
SEARCHED_STATES = 500
_COMPARISON_SIZE = (416, 240)


@dataclass(frozen=True)
class Twins:
    """One action played from two states that differ in a single variable, which cannot be seen."""

    variable: str
    """The variable in which the two states differ."""
    sides: tuple[TurnResult, TurnResult]
    contrast: tuple[str, ...]
    """The variables that look different at the end."""
    reachable: bool
    """Whether play can reach both states. It can always reach one."""

    @property
    def action(self) -> str:
        """Returns the name of the action that both sides play."""
        return self.sides[0].action

    @property
    def values(self) -> list[LedgerValue]:
        """Returns the value that each side starts with, of the variable in which they differ."""
        return [side.before[self.variable] for side in self.sides]


def find_twins(
    world: World, limit: int = MAX_PAIRS, max_states: int = SEARCHED_STATES, monitor: Monitor = SILENT
) -> Iterator[Twins]:
    """Yields up to `limit` twins, nearest to the start first: one for each action, variable and pair of endings."""
    graph = StateGraph(world)
    graph.explore(max_states, monitor)
    identities: set[object] = set()
    for path, reached, varied in _candidates(graph, monitor):
        reached_end = identifying_phrases(world, reached.after)
        varied_end = identifying_phrases(world, varied.after)
        contrast = _differing_variables(reached_end, varied_end)
        if not contrast:
            continue

        reached_phrases = tuple(reached_end[name] for name in contrast)
        varied_phrases = tuple(varied_end[name] for name in contrast)
        identity = (reached.action, path, frozenset([reached_phrases, varied_phrases]))
        if identity in identities or not _look_alike(world, reached.before, varied.before):
            continue
        identities.add(identity)

        sides = (reached, varied)
        # Of two inventories, the one that has the item goes first, since a case's rule cannot say "not".
        if _is_smaller_set(reached.before[path], varied.before[path]):
            sides = (varied, reached)
        yield Twins(path, sides, contrast, reachable=state_key(varied.before) in graph.states)
        if len(identities) == limit:
            return


def identifying_phrases(world: World, ledger: Ledger) -> dict[str, str]:
    """Returns one phrase for each variable whose value can be recognised in a frame."""
    phrases = {}
    for path, variable in world.variables_in_view(ledger).items():
        phrase = variable.single_phrase(ledger[path])
        if phrase:
            phrases[path] = phrase
    return phrases


def _differing_variables(first: dict[str, str], second: dict[str, str]) -> tuple[str, ...]:
    return tuple(path for path in first if path in second and first[path] != second[path])


def _is_smaller_set(value: LedgerValue, other: LedgerValue) -> bool:
    return isinstance(value, tuple) and isinstance(other, tuple) and len(value) < len(other)


def _candidates(graph: StateGraph, monitor: Monitor) -> Iterator[tuple[str, TurnResult, TurnResult]]:
    """Yields a variable, a turn that play can reach, and the same turn with another value that looks the same."""
    world = graph.world
    deciding_variables = {name: _deciding_variables(world, action) for name, action in world.actions.items()}
    values_to_try = cache(partial(_values_to_try, world))
    for index, key in enumerate(graph.states):
        monitor.report("Looking for twins", index, len(graph.states))
        ledger = graph.ledger(key)
        for action in legal_actions(world, ledger):
            reached = _resolve_without_luck(world, ledger, action)
            if reached is None:
                continue
            for path in deciding_variables[action]:
                for value in values_to_try(path, ledger[path]):
                    varied = _resolve_without_luck(world, {**ledger, path: value}, action)
                    if varied:
                        yield path, reached, varied


def _deciding_variables(world: World, action: Action) -> list[str]:
    """Returns the variables that can steer an action's turn, with the hidden ones first."""
    hidden = {path for path, variable in world.state.items() if variable.hidden}
    deciding = variables_read_by([world.opponents, world.rules]) & hidden
    effects = list(action.do)
    for outcome in action.outcomes:
        deciding |= variables_read_by(outcome.condition)
        effects.extend(outcome.do)
    for effect in effects:
        # A variable that is only spent, as in `stamina -= 2`, steers nothing.
        deciding |= effect.value.variables_read - {effect.path}

    paths = [path for path in world.state if path in deciding and path != "place"]
    return sorted(paths, key=lambda path: path not in hidden)


def _values_to_try(world: World, path: str, value: Any) -> list[LedgerValue]:
    """Returns the values of a variable that are worth trying in place of `value`, and that look the same as it."""
    variable = world.state[path]
    values: Sequence[LedgerValue]
    if variable.type == "set":
        # Each has one item more, or one fewer.
        values = [tuple(sorted(set(value) ^ {item})) for item in variable.choices]
    elif variable.type == "int":
        values = sorted(_boundary_numbers(world, path), key=lambda number: (abs(number - value), number))
    else:
        values = variable.possible_values()
    phrases = variable.phrases(value)
    return [other for other in values if variable.phrases(other) == phrases]


def _boundary_numbers(world: World, path: str) -> set[int]:
    """Returns an int's limits, and its values next to the numbers in the rules that read it."""
    constants: set[object] = set()
    for expression in expressions_in([world.actions, world.opponents, world.rules]):
        if path in expression.variables_read:
            constants.update(node.value for node in ast.walk(expression.tree) if isinstance(node, ast.Constant))

    numbers: set[int] = set()
    for constant in constants:
        if type(constant) is int:
            # A minus sign is an operator, and so is not part of the constant.
            for number in (constant, -constant):
                numbers.update((number - 1, number, number + 1))

    variable = world.state[path]
    if variable.has_min:
        numbers.add(variable.min)
    if variable.has_max:
        numbers.add(variable.max)
    return {variable.clamp(number) for number in numbers}


class _DependsOnLuck(Exception):
    """A turn tried to draw from more than one possibility."""


def _refuse_to_roll(weights: Sequence[float]) -> int:
    if len(weights) > 1:
        raise _DependsOnLuck
    return 0


def _resolve_without_luck(world: World, ledger: Ledger, action: str) -> TurnResult | None:
    """Returns the result of a turn, or None if it is refused, fails, is a cut or depends on chance."""
    try:
        turn_result = resolve_turn(world, ledger, action, _refuse_to_roll)
    except (_DependsOnLuck, InputError):
        return None
    return None if turn_result.cut else turn_result


def _look_alike(world: World, first: Ledger, second: Ledger) -> bool:
    """Returns whether two ledgers have the same phrases, the same cast and the same picture of the scene."""
    if world.phrases_by_variable(first) != world.phrases_by_variable(second):
        return False
    if world.cast_present(first) != world.cast_present(second):
        return False
    if world.scene is None:
        return True
    first_scene = world.build_scene(first)
    second_scene = world.build_scene(second)
    # Scenes may differ where the camera cannot see, as with a coin under a cup.
    return first_scene == second_scene or _picture_hash(first_scene) == _picture_hash(second_scene)


@lru_cache(maxsize=4096)
def _picture_hash(scene: Scene) -> str:
    return image_hash(render_still(scene, _COMPARISON_SIZE))
