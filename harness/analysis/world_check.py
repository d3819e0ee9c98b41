"""Checks a world for errors, unreachable endings, dead ends and rules that never fire, for `worldstate check`."""

from typing import Any

from ...backends.protocols import SILENT, Monitor
from ...state.values import FrozenMap, Value
from ..schema.world import World
from ..turns import opponent_action_name, outcome_label
from .scene_check import SceneChecker
from .state_graph import StateGraph, StateKey

MAX_STATES = 20_000
MAX_LISTED = 20
"""The most errors, and the most ways into dead ends, that are listed."""


class DeadEnd(Value):
    """A state from which the game cannot be finished, and the actions that lead to it."""

    route: tuple[str, ...]
    state: FrozenMap[Any]


class Findings(Value):
    """What a check of a world found. Its fields are the keys of `worldstate check --json`."""

    errors: tuple[str, ...] = ()
    unreachable_endings: tuple[str, ...] = ()
    dead_ends: int = 0
    states: int = 0
    complete: bool = False
    """Whether every state was explored. If not, the unreachable and never-firing lists hold what was not found."""
    max_states: int = MAX_STATES
    never_fire: tuple[str, ...] = ()
    endings: FrozenMap[tuple[str, ...]] = {}
    """The shortest way to each ending, given luck."""
    ways_into_dead_ends: tuple[DeadEnd, ...] = ()

    def describe(self) -> str:
        """Returns the findings, apart from the errors, as text for a person."""
        if self.complete:
            lines = [f"{self.states:,} states, all that can be reached."]
            never = "Can never"
        else:
            lines = [f"{self.states:,} states, and the search stopped at its bound."]
            never = "Within the bound, did not"

        for name, route in self.endings.items():
            actions = ", ".join(route) or "(at the start)"
            lines.append(f"Ending {name}: {actions}")
        lines.extend(f"{never} reach the ending: {name}" for name in self.unreachable_endings)
        lines.extend(f"{never} fire: {name}" for name in self.never_fire)

        if self.dead_ends:
            lines.append(f"{self.dead_ends:,} dead ends, entered by:")
        else:
            lines.append("0 dead ends.")
        for dead_end in self.ways_into_dead_ends:
            actions = ", ".join(dead_end.route) or "(the start)"
            lines.append(f"  {actions}")
        return "\n".join(lines)


def check(world: World, max_states: int = MAX_STATES, monitor: Monitor = SILENT) -> Findings:
    """Explores up to `max_states` states of a world, and returns what it found."""
    scene_checker = SceneChecker(world) if world.scene else None
    graph = StateGraph(world, scene_checker)
    graph.explore(max_states, monitor)

    routes = _shortest_routes_to_endings(graph)
    dead_ends = graph.dead_ends()
    return Findings(
        errors=_describe_errors(graph),
        unreachable_endings=[name for name in world.endings if name not in routes],
        dead_ends=len(dead_ends),
        states=len(graph.states),
        complete=graph.complete,
        max_states=max_states,
        never_fire=_never_fired(graph),
        endings=routes,
        ways_into_dead_ends=_ways_into(graph, dead_ends),
    )


def _shortest_routes_to_endings(graph: StateGraph) -> dict[str, list[str]]:
    routes = {}
    for key, ending in graph.endings.items():
        if ending not in routes:  # The nearest state comes first.
            routes[ending] = graph.route_to(key)
    return routes


def _describe_errors(graph: StateGraph) -> list[str]:
    messages = []
    for error, key in list(graph.errors.items())[:MAX_LISTED]:
        actions = ", ".join(graph.route_to(key)) or "starting"
        messages.append(f"{error} Reached by: {actions}.")
    return messages


def _never_fired(graph: StateGraph) -> list[str]:
    """Returns the actions, outcomes and rules that never fired. An action's outcomes are listed only if it did."""
    world = graph.world
    actions = dict(world.actions)
    for opponent_name, opponent in world.opponents.items():
        for name, action in opponent.actions.items():
            actions[opponent_action_name(opponent_name, name)] = action

    outcomes: list[str] = []
    for name, action in actions.items():
        if name in graph.fired:
            outcomes.extend(outcome_label(name, index) for index in range(len(action.outcomes)))
    return [name for name in (*actions, *outcomes, *world.rules) if name not in graph.fired]


def _ways_into(graph: StateGraph, dead_ends: list[StateKey]) -> list[DeadEnd]:
    """Returns the dead ends in which a game first becomes impossible to finish."""
    all_dead_ends = set(dead_ends)
    entrances = []
    for key in dead_ends:
        arrival = graph.states[key]
        if arrival is None or arrival.previous not in all_dead_ends:
            entrances.append(key)
    return [DeadEnd(route=graph.route_to(key), state=graph.ledger(key)) for key in entrances[:MAX_LISTED]]
