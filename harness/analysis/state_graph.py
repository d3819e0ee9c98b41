"""Searches breadth first through every state that a world's rules can reach, with every fall of the dice."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...backends.protocols import Monitor
from ...state.state import LedgerValue
from ..rules.evaluation import RuleError
from ..schema.variables import Ledger, format_literal
from ..schema.world import World
from ..turns import TurnResult, legal_actions, resolve_turn
from .scene_check import SceneChecker

TURNS_PER_STATE = 50
"""The search also stops after this many turns for each state allowed, since dice can branch without end."""
MAX_OBSERVED_VALUES = 100
"""The most values of an observed int that are tried."""

_TURNS_BETWEEN_REPORTS = 2000

StateKey = tuple[LedgerValue, ...]
"""A ledger's values in the order of the world's variables, which unlike a ledger can be hashed."""


def state_key(ledger: Ledger) -> StateKey:
    """Returns the key by which a graph knows a ledger."""
    return tuple(ledger.values())


class Arrival(NamedTuple):
    """The turn by which the search first came to a state."""

    previous: StateKey
    action: str


class _EnumeratingDice:
    """Dice that count through every possible sequence of draws, like an odometer, with one sequence for each turn."""

    def __init__(self) -> None:
        self._picks: list[int] = []
        """The index to return for each draw of the current sequence."""
        self._option_counts: list[int] = []
        """How many possibilities each draw of the current turn has had."""

    def __call__(self, weights: Sequence[float]) -> int:
        position = len(self._option_counts)
        self._option_counts.append(len(weights))
        if position == len(self._picks):
            self._picks.append(0)
        return self._picks[position]

    def advance(self) -> bool:
        """Moves on to the next sequence, and returns whether there is one."""
        option_counts = self._option_counts
        self._option_counts = []
        while self._picks:
            position = len(self._picks) - 1
            self._picks[position] += 1
            if self._picks[position] < option_counts[position]:
                return True
            self._picks.pop()
        return False


def _every_result(world: World, ledger: Ledger, action: str) -> Iterator[TurnResult | RuleError]:
    """Yields the result of an action, or the error that stops it, for every fall of the dice."""
    dice = _EnumeratingDice()
    while True:
        try:
            yield resolve_turn(world, ledger, action, dice)
        except RuleError as error:
            yield error
        if not dice.advance():
            return


class StateGraph:
    """The states of a world and the turns between them. It is empty until `explore` is called."""

    def __init__(self, world: World, scene_checker: SceneChecker | None = None) -> None:
        self.world = world
        self.states: dict[StateKey, Arrival | None] = {}
        """Every state that was found, nearest to the start first, and how it was reached. The start has None."""
        self.endings: dict[StateKey, str] = {}
        """The states in which the game is over, with the name of the ending."""
        self.fired: set[str] = set()
        """The names and labels of all the actions, outcomes and rules that fired."""
        self.errors: dict[str, StateKey] = {}
        """Each error's message, with the first state in which it came up."""
        self.complete = True
        """Whether every state that can be reached was found."""
        self._scene_checker = scene_checker
        self._predecessors: dict[StateKey, set[StateKey]] = {}
        self._unexplored: deque[StateKey] = deque()

    def ledger(self, key: StateKey) -> dict[str, LedgerValue]:
        """Returns the ledger of a state."""
        return dict(zip(self.world.state, key, strict=True))

    def route_to(self, key: StateKey) -> list[str]:
        """Returns the shortest list of actions that leads from the start to a state, given luck."""
        actions = []
        arrival = self.states[key]
        while arrival is not None:
            actions.append(arrival.action)
            arrival = self.states[arrival.previous]
        return actions[::-1]

    def explore(self, max_states: int, monitor: Monitor) -> None:
        """Searches from the world's start, until every state is found or there are `max_states` of them."""
        start = state_key(self.world.start)
        self.states[start] = None
        self._unexplored.append(start)
        max_turns = max_states * TURNS_PER_STATE
        turn_count = 0
        while self._unexplored:
            # A state stays in the queue until all its turns are tried, in case the search stops among them.
            key = self._unexplored[0]
            for action, next_key in self._turns_from(key):
                turn_count += 1
                if turn_count % _TURNS_BETWEEN_REPORTS == 0:
                    monitor.report("Exploring states", len(self.states), max_states)
                is_new = next_key not in self.states
                if turn_count > max_turns or (is_new and len(self.states) >= max_states):
                    self.complete = False
                    return
                if is_new:
                    self.states[next_key] = Arrival(key, action)
                    self._unexplored.append(next_key)
                self._predecessors.setdefault(next_key, set()).add(key)
            self._unexplored.popleft()

    def dead_ends(self) -> list[StateKey]:
        """Returns the states that cannot lead to an ending, or in a world without endings, that allow no action."""
        if self.world.endings:
            # What lies past the bound may hold an ending.
            live_states = self._states_leading_to({*self.endings, *self._unexplored})
        else:
            live_states = set(self._unexplored)
            for predecessors in self._predecessors.values():
                live_states |= predecessors
        return [key for key in self.states if key not in live_states]

    def _states_leading_to(self, goals: set[StateKey]) -> set[StateKey]:
        """Returns the goals, and every state from which one of them can be reached."""
        reached = set(goals)
        pending = list(goals)
        while pending:
            new_states = self._predecessors.get(pending.pop(), set()) - reached
            reached |= new_states
            pending.extend(new_states)
        return reached

    def _turns_from(self, key: StateKey) -> Iterator[tuple[str, StateKey]]:
        """Yields each possible turn from a state, as its description and the state that it leads to."""
        ledger = self.ledger(key)
        for action in self._actions_in(key, ledger):
            for result in _every_result(self.world, ledger, action):
                if isinstance(result, RuleError):
                    self.errors.setdefault(str(result), key)
                    yield action, key  # A turn that fails changes nothing.
                    continue
                self._note_result(key, result)
                for remark, observed_ledger in self._possible_observations(result.after):
                    yield action + remark, state_key(observed_ledger)

    def _actions_in(self, key: StateKey, ledger: Ledger) -> list[str]:
        """Returns the legal actions in a state. If it is an ending, or a condition fails, that is noted instead."""
        try:
            self.world.cast_present(ledger)  # Play evaluates the cast's conditions too, so their errors count.
            ending = self.world.ending_in(self.world.scope(ledger))
            if ending:
                self.endings[key] = ending
                return []
            return legal_actions(self.world, ledger)
        except RuleError as error:
            self.errors.setdefault(f"{self.world.document.origin}: {error}", key)
            return []

    def _note_result(self, key: StateKey, result: TurnResult) -> None:
        if self._scene_checker:
            problem = self._scene_checker.find_problem(result)
            if problem:
                self.errors.setdefault(problem, key)
        for fired in result.fired_rules:
            self.fired.add(fired.name)
            self.fired.add(fired.label)

    def _possible_observations(self, ledger: Ledger, first_index: int = 0) -> Iterator[tuple[str, Ledger]]:
        """Yields each ledger that a clip could leave, with a remark on what was seen in it.

        A clip can leave any observed variable at any value. The variables before `first_index` are already decided.
        """
        yield "", ledger
        for index, (path, variable) in enumerate(self.world.variables_in_view(ledger).items()):
            if index < first_index or not variable.observed:
                continue
            values = variable.possible_values(MAX_OBSERVED_VALUES)
            if not values:
                self.complete = False
            for value in values:
                can_be_seen = variable.type == "int" or bool(variable.phrases(value))
                if value == ledger[path] or not can_be_seen:
                    continue
                remark = f" (seeing {path} = {format_literal(value)})"
                for later_remarks, observed_ledger in self._possible_observations({**ledger, path: value}, index + 1):
                    yield remark + later_remarks, observed_ledger
