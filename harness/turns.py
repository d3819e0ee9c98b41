"""Rule Execute: settles one turn. It works on a copy of the ledger, so a turn happens whole or not at all."""

import bisect
import hashlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..errors import InputError
from ..state.words import sentence
from .rules.evaluation import Chance, RuleError, Scope
from .schema.document import Place
from .schema.scene_schema import Pose
from .schema.sections import suggest
from .schema.variables import Ledger
from .schema.world import Action, Outcome, World


class Refused(InputError):
    """An action that the rules do not allow now. Nothing has changed."""


@dataclass(frozen=True)
class Beat:
    """One action or after-turn rule that fired."""

    name: str
    place: Place
    action: Action | None
    outcome: Outcome | None
    fork: Ledger
    """The ledger from which its outcome was chosen."""
    after: Ledger

    @property
    def rule(self) -> str:
        """Such as 'try_door#2', for the second outcome."""
        return f"{self.name}#{self.place[-1] + 1}" if isinstance(self.place[-1], int) else self.name

    @property
    def shows(self) -> list[str]:
        return [part.shows for part in (self.action, self.outcome) if part and part.shows]

    @property
    def poses(self) -> dict[str, Pose]:
        return {name: pose for part in (self.action, self.outcome) if part for name, pose in part.pose.items()}

    @property
    def words(self) -> list[str]:
        return ([self.action.does] if self.action else []) + self.shows


@dataclass(frozen=True)
class TurnResult:
    action: str
    before: Ledger
    beats: tuple[Beat, ...]
    ending: str | None

    @property
    def after(self) -> Ledger:
        return self.beats[-1].after

    @property
    def story(self) -> str:
        return " ".join(sentence(words) for beat in self.beats for words in beat.words)

    @property
    def cut(self) -> bool:
        return self.before.get("place") != self.after.get("place")


def dice(seed: int, turn: int) -> Chance:
    """Depends on the seed, the turn and the order of the draws alone: not on wording, Python or the computer."""
    draws = itertools.count()

    def pick(weights: Sequence[float]) -> int:
        draw = int.from_bytes(hashlib.sha256(f"{seed}/{turn}/{next(draws)}".encode()).digest()[:6], "big") / 2**48
        bounds = list(itertools.accumulate(weights))
        return bisect.bisect_right(bounds, draw * bounds[-1], hi=len(bounds) - 1)

    return pick


def refusal(world: World, scope: Scope, name: str) -> str | None:
    """Why an action cannot be taken now, if it cannot."""
    if ending := world.ending_in(scope):
        return f"The game has ended ({ending})."
    action = world.actions[name]
    if action.when is None or scope.holds(action.when):
        return None
    unmet = next(need for need in action.when.needs if not scope.holds(need))
    return action.refusal or f"It needs: {unmet.source}."


def legal_actions(world: World, ledger: Ledger) -> list[str]:
    scope = world.scope(ledger)
    return [] if world.ending_in(scope) else [name for name, a in world.actions.items() if scope.holds(a.when)]


def require_action(world: World, name: str) -> None:
    if name not in world.actions:
        raise InputError(f"{world.document.origin} has no action '{name}'. {suggest(name, world.actions)}")


def resolve_turn(world: World, ledger: Ledger, name: str, chance: Chance) -> TurnResult:
    """The player acts, then each opponent unless the game is over, then every after-turn rule."""
    require_action(world, name)
    scope, place = world.scope(ledger, chance), ("actions", name)
    doing: Place = place
    try:
        if reason := refusal(world, scope, name):
            raise Refused(f"'{name}' is refused. {reason}")
        beats = [_act(scope, name, place, world.actions[name])]
        for who, opponent in world.opponents.items():
            doing = ("opponents", who)
            if world.ending_in(scope) or not scope.holds(opponent.when):
                continue
            moves = ((key, move.weight) for key, move in opponent.actions.items() if scope.holds(move.when))
            if (key := _choose(moves, chance)) is not None:
                beats.append(_act(scope, f"{who}.{key}", (*doing, "actions", key), opponent.actions[str(key)]))
        for key, rule in world.rules.items():
            doing = ("rules", key)
            if scope.holds(rule.condition):
                over = world.ending_in(scope)
                scope.run(rule.do)
                if over and not world.ending_in(scope):
                    scope.ledger.update(beats[-1].after)  # Healing after every turn does not raise the dead.
                    continue
                beats.append(Beat(key, doing, None, rule, beats[-1].after, dict(scope.ledger)))
        doing = ("endings",)
        return TurnResult(name, ledger, tuple(beats), world.ending_in(scope))
    except RuleError as error:
        raise RuleError(f"{world.document.where(doing)}: {error} The turn was not played.") from error


def _choose(matches: Iterator[tuple[str | int, float | None]], chance: Chance) -> str | int | None:
    """The first match wins. If it has a weight, one is drawn from all the matches that have one."""
    key, weight = next(matches, (None, None))
    if key is None or weight is None:
        return key
    pool = [(key, weight), *((other, share) for other, share in matches if share)]
    return pool[chance([share for _, share in pool])][0]


def _act(scope: Scope, name: str, place: Place, action: Action) -> Beat:
    scope.run(action.do)
    fork = dict(scope.ledger)
    matches = ((index, o.weight) for index, o in enumerate(action.outcomes) if scope.holds(o.condition))
    index = _choose(matches, scope.chance)
    if index is None:
        return Beat(name, place, action, None, fork, fork)
    outcome = action.outcomes[int(index)]
    scope.run(outcome.do)
    return Beat(name, (*place, "outcomes", index), action, outcome, fork, dict(scope.ledger))
