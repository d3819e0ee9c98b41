"""Works out one turn by a world's rules. It runs on a copy of the ledger, so a turn happens whole or not at all."""

import bisect
import hashlib
import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from ..errors import InputError
from ..state.words import as_sentence
from .rules.evaluation import Dice, RuleError, Scope
from .schema.document import KeyPath
from .schema.scene_schema import Pose
from .schema.sections import suggest
from .schema.variables import Ledger
from .schema.world import Action, Opponent, Outcome, World

_BYTES_PER_DRAW = 6

_Key = TypeVar("_Key")


class Refused(InputError):
    """The rules do not allow an action now. Nothing has changed."""

    def __init__(self, message: str, action: str | None = None) -> None:
        super().__init__(message)
        self.action = action
        """The action that was asked for, or None if the player's words were taken for none."""


def opponent_action_name(opponent: str, action: str) -> str:
    """Returns the name by which logs know an opponent's action, such as `golem.slam`."""
    return f"{opponent}.{action}"


def outcome_label(action: str, outcome_index: int) -> str:
    """Returns the name by which logs know an outcome, such as `try_door#2` for that action's second."""
    return f"{action}#{outcome_index + 1}"


@dataclass(frozen=True, kw_only=True)
class FiredRule:
    """One thing that happened in a turn: the player's action, an opponent's action, or an after-turn rule."""

    name: str
    key_path: KeyPath
    """Where it is in the world file."""
    opponent: Opponent | None = None
    """The opponent who acted, if one did."""
    action: Action | None = None
    """The action, which an after-turn rule does not have."""
    outcome: Outcome | None = None
    """The action's outcome if one was chosen, or else the after-turn rule itself."""
    outcome_index: int | None = None
    before_outcome: Ledger
    """The ledger from which the outcome was chosen."""
    after: Ledger

    @property
    def label(self) -> str:
        """Returns its name in the game's log, which includes the number of the outcome."""
        if self.outcome_index is None:
            return self.name
        return outcome_label(self.name, self.outcome_index)

    @property
    def sections(self) -> list[Action | Outcome]:
        """Returns the action and then the outcome, leaving out whichever it does not have."""
        return [section for section in (self.action, self.outcome) if section is not None]

    @property
    def narration(self) -> list[str]:
        """Returns the `shows` texts of the action and of its outcome."""
        return [section.shows for section in self.sections if section.shows]

    @property
    def poses(self) -> dict[str, Pose]:
        """Returns the pose that each scene object takes. The outcome's replace the action's."""
        poses: dict[str, Pose] = {}
        for section in self.sections:
            poses |= section.pose
        return poses


@dataclass(frozen=True)
class TurnResult:
    """What the rules made of one action, before anything is filmed or added to the game."""

    action: str
    before: Ledger
    fired_rules: tuple[FiredRule, ...]
    ending: str | None

    @property
    def after(self) -> Ledger:
        """Returns the ledger at the end of the turn."""
        return self.fired_rules[-1].after

    @property
    def story(self) -> str:
        """Returns what happened, in the world's own sentences."""
        texts = []
        for fired in self.fired_rules:
            if fired.action:
                texts.append(fired.action.does)
            texts.extend(fired.narration)
        return " ".join(as_sentence(text) for text in texts)

    @property
    def cut(self) -> bool:
        """Returns whether the turn changes place, so that its shot begins with a cut."""
        return self.before.get("place") != self.after.get("place")


def seeded_dice(seed: int, turn: int) -> Dice:
    """Returns the dice for one turn of a game.

    They depend on the seed, the turn and the order of the draws alone: not on wording, Python or the computer.
    """
    draw_numbers = itertools.count()

    def draw(weights: Sequence[float]) -> int:
        digest = hashlib.sha256(f"{seed}/{turn}/{next(draw_numbers)}".encode()).digest()
        fraction = int.from_bytes(digest[:_BYTES_PER_DRAW], "big") / 256**_BYTES_PER_DRAW
        upper_bounds = list(itertools.accumulate(weights))
        total_weight = upper_bounds[-1]
        return bisect.bisect_right(upper_bounds, fraction * total_weight, hi=len(upper_bounds) - 1)

    return draw


def legal_actions(world: World, ledger: Ledger) -> list[str]:
    """Returns the names of the actions that the player may take. There are none once the game has ended."""
    scope = world.scope(ledger)
    if world.ending_in(scope):
        return []
    return [name for name, action in world.actions.items() if scope.holds(action.when)]


def require_action(world: World, name: str) -> None:
    """Raises InputError, with a suggestion, unless the world has an action of this name."""
    if name not in world.actions:
        raise InputError(f"{world.document.origin} has no action '{name}'. {suggest(name, world.actions)}")


def resolve_turn(world: World, ledger: Ledger, action: str, dice: Dice) -> TurnResult:
    """Works out a turn: the player acts, then each opponent unless the game is over, then every after-turn rule.

    Raises Refused if the action is not allowed now, and RuleError if a rule cannot be carried out.
    """
    require_action(world, action)
    scope = world.scope(ledger, dice)

    with _errors_at(world, "actions", action):
        reason = _reason_to_refuse(world, scope, world.actions[action])
        if reason:
            raise Refused(f"'{action}' is refused. {reason}", action)
        fired_rules = [_run_action(scope, world.actions[action], action, key_path=("actions", action))]

    for name in world.opponents:
        with _errors_at(world, "opponents", name):
            fired = _run_opponent(world, scope, name)
        if fired:
            fired_rules.append(fired)

    for name in world.rules:
        with _errors_at(world, "rules", name):
            fired = _run_after_turn_rule(world, scope, name, before=fired_rules[-1].after)
        if fired:
            fired_rules.append(fired)

    with _errors_at(world, "endings"):
        ending = world.ending_in(scope)
    return TurnResult(action, ledger, tuple(fired_rules), ending)


@contextmanager
def _errors_at(world: World, *key_path: str) -> Iterator[None]:
    """Adds this location in the world file to a RuleError that is raised within the block."""
    try:
        yield
    except RuleError as error:
        raise RuleError(f"{world.document.location_of(key_path)}: {error} The turn was not played.") from error


def _reason_to_refuse(world: World, scope: Scope, action: Action) -> str | None:
    ending = world.ending_in(scope)
    if ending:
        return f"The game has ended ({ending})."
    if action.when is None or scope.holds(action.when):
        return None
    unmet = next(requirement for requirement in action.when.requirements if not scope.holds(requirement))
    return action.refusal or f"It needs: {unmet.source}."


def _run_action(
    scope: Scope, action: Action, name: str, key_path: KeyPath, opponent: Opponent | None = None
) -> FiredRule:
    """Applies an action's own effects, and then those of the outcome that is chosen."""
    scope.apply(action.do)
    before_outcome = dict(scope.ledger)

    matches = (
        (index, candidate.weight) for index, candidate in enumerate(action.outcomes) if scope.holds(candidate.condition)
    )
    outcome_index = _pick_match(matches, scope.dice)
    outcome = None
    if outcome_index is not None:
        outcome = action.outcomes[outcome_index]
        key_path = (*key_path, "outcomes", outcome_index)
        scope.apply(outcome.do)

    return FiredRule(
        name=name,
        key_path=key_path,
        opponent=opponent,
        action=action,
        outcome=outcome,
        outcome_index=outcome_index,
        before_outcome=before_outcome,
        after=dict(scope.ledger),
    )


def _run_opponent(world: World, scope: Scope, name: str) -> FiredRule | None:
    """Lets an opponent act. Returns None if it does nothing."""
    opponent = world.opponents[name]
    if world.ending_in(scope) or not scope.holds(opponent.when):
        return None
    matches = ((key, action.weight) for key, action in opponent.actions.items() if scope.holds(action.when))
    chosen = _pick_match(matches, scope.dice)
    if chosen is None:
        return None
    return _run_action(
        scope,
        opponent.actions[chosen],
        name=opponent_action_name(name, chosen),
        key_path=("opponents", name, "actions", chosen),
        opponent=opponent,
    )


def _run_after_turn_rule(world: World, scope: Scope, name: str, before: Ledger) -> FiredRule | None:
    """Applies an after-turn rule. Returns None if it does not fire."""
    rule = world.rules[name]
    if not scope.holds(rule.condition):
        return None
    earlier_ending = world.ending_in(scope)
    scope.apply(rule.do)
    # A rule cannot take back an ending: healing after every turn does not raise the dead.
    if earlier_ending and not world.ending_in(scope):
        scope.ledger.update(before)
        return None
    return FiredRule(name=name, key_path=("rules", name), outcome=rule, before_outcome=before, after=dict(scope.ledger))


def _pick_match(matches: Iterator[tuple[_Key, float | None]], dice: Dice) -> _Key | None:
    """Returns the first match, or if that has a weight, one drawn from all the matches that have one.

    `matches` gives each key with its weight. It is lazy because testing a later match may roll dice.
    """
    first_match = next(matches, None)
    if first_match is None:
        return None
    first_key, first_weight = first_match
    if first_weight is None:
        return first_key

    keys = [first_key]
    weights = [first_weight]
    for key, weight in matches:
        if weight:
            keys.append(key)
            weights.append(weight)
    return keys[dice(weights)]
