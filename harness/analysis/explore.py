"""`worldstate check`: walks every state that the rules can reach, through every fall of the dice."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...backends.protocols import SILENT, Monitor
from ...state.state import LedgerValue
from ...state.values import FrozenMap, Value
from ..compile.scene_keyframes import SceneKeyframes
from ..rules.evaluation import RuleError
from ..schema.variables import Ledger, spell
from ..schema.world import World
from ..turns import TurnResult, legal_actions, resolve_turn

MAX_STATES = 20_000
TURNS_PER_STATE = 50
"""The search also stops after this many turns for each state allowed, since dice can branch without end."""
MAX_LISTED = 20
MAX_OBSERVED_RANGE = 100

Key = tuple[LedgerValue, ...]


class _Falls:
    """Chance that counts through every sequence of draws, like an odometer."""

    def __init__(self) -> None:
        self.picks: list[int] = []
        self.sizes: list[int] = []

    def __call__(self, weights: Sequence[float]) -> int:
        self.sizes.append(len(weights))
        if len(self.picks) < len(self.sizes):
            self.picks.append(0)
        return self.picks[len(self.sizes) - 1]

    def advance(self) -> bool:
        while self.picks and self.picks[-1] + 1 == self.sizes[len(self.picks) - 1]:
            self.picks.pop()
        self.sizes = []
        if self.picks:
            self.picks[-1] += 1
        return bool(self.picks)


def every_settlement(world: World, ledger: Ledger, action: str) -> Iterator[TurnResult | RuleError]:
    falls = _Falls()
    while True:
        try:
            yield resolve_turn(world, ledger, action, falls)
        except RuleError as error:
            yield error
        if not falls.advance():
            return


@dataclass
class Graph:
    """States in the order that they were found, which is by distance from the start."""

    world: World
    came_from: dict[Key, tuple[Key, str] | None] = field(default_factory=dict)
    leads_here: dict[Key, set[Key]] = field(default_factory=dict)
    endings: dict[Key, str] = field(default_factory=dict)
    unexplored: deque[Key] = field(default_factory=deque)
    fired: set[str] = field(default_factory=set)
    errors: dict[str, Key] = field(default_factory=dict)
    rehearsal: SceneKeyframes | None = None
    complete: bool = True

    def ledger(self, key: Key) -> dict[str, LedgerValue]:
        return dict(zip(self.world.state, key, strict=True))

    def route(self, key: Key) -> list[str]:
        steps = []
        while step := self.came_from[key]:
            key, action = step
            steps.append(action)
        return steps[::-1]

    def _steps(self, key: Key) -> Iterator[tuple[str, Ledger | None]]:
        ledger = self.ledger(key)
        try:
            self.world.present(ledger)
            if ending := self.world.ending_in(self.world.scope(ledger)):
                self.endings[key] = ending
                return
            actions = legal_actions(self.world, ledger)
        except RuleError as error:
            self.errors.setdefault(f"{self.world.document.origin}: {error}", key)
            return
        for action in actions:
            for result in every_settlement(self.world, ledger, action):
                if isinstance(result, RuleError):
                    self.errors.setdefault(str(result), key)
                    yield action, None
                    continue
                if self.rehearsal and (problem := self.rehearsal.problem_with(result)):
                    self.errors.setdefault(problem, key)
                self.fired.update(name for beat in result.beats for name in (beat.name, beat.rule))
                for seen, after in self._as_observed(result.after):
                    yield action + seen, after

    def _as_observed(self, ledger: Ledger, done: int = 0) -> Iterator[tuple[str, Ledger]]:
        """A clip can leave any observed variable at any value."""
        yield "", ledger
        for index, (path, variable) in enumerate(self.world.in_view(ledger).items()):
            if index < done or not variable.observed:
                continue
            values = variable.domain(MAX_OBSERVED_RANGE)
            self.complete &= bool(values)
            for value in values:
                if value != ledger[path] and (variable.type == "int" or variable.phrases(value)):
                    for seen, after in self._as_observed({**ledger, path: value}, index + 1):
                        yield f" (seeing {path} = {spell(value)}){seen}", after

    def explore(self, max_states: int, monitor: Monitor) -> "Graph":
        start = tuple(self.world.start.values())
        self.came_from[start] = None
        self.unexplored.append(start)
        turns = 0
        while self.unexplored:
            key = self.unexplored[0]
            for action, after in self._steps(key):
                turns += 1
                if turns % 2000 == 0:
                    monitor.report("Exploring states", len(self.came_from), max_states)
                following = key if after is None else tuple(after.values())
                is_new = following not in self.came_from
                if turns > max_states * TURNS_PER_STATE or (is_new and len(self.came_from) >= max_states):
                    self.complete = False
                    return self
                if is_new:
                    self.came_from[following] = key, action
                    self.unexplored.append(following)
                self.leads_here.setdefault(following, set()).add(key)
            self.unexplored.popleft()
        return self

    def dead_ends(self) -> list[Key]:
        """States from which no ending can be reached. In a world without endings, those with no legal action."""
        if not self.world.endings:
            moving = {key for sources in self.leads_here.values() for key in sources}.union(self.unexplored)
            return [key for key in self.came_from if key not in moving]
        # What lies past the bound may hold an ending.
        alive = {*self.endings, *self.unexplored}
        spreading = list(alive)
        while spreading:
            sources = self.leads_here.get(spreading.pop(), set()) - alive
            alive |= sources
            spreading += sources
        return [key for key in self.came_from if key not in alive]


class DeadEnd(Value):
    route: tuple[str, ...]
    state: FrozenMap[Any]


class Findings(Value):
    errors: tuple[str, ...] = ()
    unreachable_endings: tuple[str, ...] = ()
    dead_ends: int = 0
    states: int = 0
    complete: bool = False
    """If not, the unreachable and never-firing lists hold what was not found within the bound."""
    max_states: int = MAX_STATES
    never_fire: tuple[str, ...] = ()
    endings: FrozenMap[tuple[str, ...]] = {}
    """The shortest way to each, given luck."""
    ways_into_dead_ends: tuple[DeadEnd, ...] = ()

    def describe(self) -> str:
        extent = "all that can be reached" if self.complete else "and the search stopped at its bound"
        certain = "Can never" if self.complete else "Within the bound, did not"
        lines = [f"{self.states:,} states, {extent}."]
        lines += [f"Ending {name}: {', '.join(route) or '(at the start)'}" for name, route in self.endings.items()]
        lines += [f"{certain} reach the ending: {name}" for name in self.unreachable_endings]
        lines += [f"{certain} fire: {name}" for name in self.never_fire]
        lines.append(f"{self.dead_ends:,} dead ends" + (", entered by:" if self.dead_ends else "."))
        return "\n".join(lines + [f"  {', '.join(end.route) or '(the start)'}" for end in self.ways_into_dead_ends])


def check(world: World, max_states: int = MAX_STATES, monitor: Monitor = SILENT) -> Findings:
    graph = Graph(world, rehearsal=SceneKeyframes(world) if world.scene else None).explore(max_states, monitor)
    routes: dict[str, list[str]] = {}
    for key, ending in graph.endings.items():
        if ending not in routes:
            routes[ending] = graph.route(key)
    dead = dict.fromkeys(graph.dead_ends())
    entrances = [key for key in dead if (step := graph.came_from[key]) is None or step[0] not in dead]
    actions = world.actions | {f"{who}.{n}": a for who, o in world.opponents.items() for n, a in o.actions.items()}
    outcomes = [f"{n}#{i}" for n, a in actions.items() if n in graph.fired for i in range(1, len(a.outcomes) + 1)]
    errors = [
        f"{error} Reached by: {', '.join(graph.route(key)) or 'starting'}." for error, key in graph.errors.items()
    ]
    return Findings(
        errors=errors[:MAX_LISTED],
        unreachable_endings=[name for name in world.endings if name not in routes],
        dead_ends=len(dead),
        states=len(graph.came_from),
        complete=graph.complete,
        max_states=max_states,
        never_fire=[name for name in (*actions, *outcomes, *world.rules) if name not in graph.fired],
        endings=routes,
        ways_into_dead_ends=[
            DeadEnd(route=graph.route(key), state=graph.ledger(key)) for key in entrances[:MAX_LISTED]
        ],
    )
