"""A game: the log of its turns, from which it is saved, resumed, undone and replayed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import Field

from ..errors import InputError
from ..state.checklist import Status
from ..state.state import Entity, LedgerValue, State
from ..state.transition import Transition
from ..state.values import Document, FrameHash, FrozenMap, Value
from .compile.scene_keyframes import view_after
from .compile.transition import cast_ids, compile_turn
from .schema.scene_schema import REST
from .schema.sections import SchemaError, suggest
from .schema.variables import Ledger, spell
from .schema.world import World
from .turns import TurnResult, dice, legal_actions, resolve_turn

MAX_TURNS = 1000


class Turn(Value):
    action: str
    said: str = ""
    """The player's own words, if the action was found from them."""
    fired: tuple[str, ...]
    story: str
    cut: bool = False
    view: str = REST
    state: State
    clip: FrameHash | None = None
    draft: bool = False
    status: Status = "unscored"
    record: str | None = Field(default=None, pattern=r"^shot-[0-9a-f]{32}\.json$")


class Game(Document):
    format: Literal["worldstate/game@1"] = "worldstate/game@1"
    title: str = ""
    seed: int = Field(default=0, ge=0)
    start: FrozenMap[LedgerValue] = Field(default_factory=dict)
    """Starting values that replace the world's."""
    turns: tuple[Turn, ...] = Field(default=(), max_length=MAX_TURNS)

    def clips(self) -> Iterator[str]:
        return (turn.clip for turn in self.turns if turn.clip)

    @property
    def draft(self) -> bool:
        return any(turn.draft for turn in self.turns)


def _typed(world: World, values: Mapping[str, Any]) -> dict[str, LedgerValue]:
    typed = {}
    for path, value in values.items():
        if path not in world.state:
            raise InputError(f"{world.document.origin} has no variable '{path}'. {suggest(path, world.state)}")
        try:
            typed[path] = world.state[path].read(value)
        except SchemaError as error:
            raise InputError(f"{path}: {error}") from error
    return typed


def read_settings(world: World, lines: list[str]) -> dict[str, LedgerValue]:
    """Starting values as users type them: `stamina = 5`, `bag = rope key`."""
    values: dict[str, Any] = {}
    for line in filter(str.strip, lines):
        path, equals, value = (part.strip() for part in line.partition("="))
        if not equals:
            raise InputError(f"'{line}' is not a starting value. Write name=value.")
        several = path in world.state and world.state[path].type == "set"
        words = [word.strip("'\"") for word in value.strip("[]").replace(",", " ").split()]
        values[path] = words if several else value.strip("'\"")
    return _typed(world, values)


@dataclass(frozen=True)
class Play:
    """A game in its world."""

    world: World
    game: Game

    @classmethod
    def new(cls, world: World, seed: int = 0, start: Mapping[str, Any] | None = None) -> "Play":
        return cls(world, Game(title=world.title, seed=seed, start=_typed(world, start or {})))

    @classmethod
    def resume(cls, world: World, game: Game, origin: str = "The save") -> "Play":
        """Replays the log. Wording may have changed and variables may be new, but no value may come out otherwise."""
        play = cls.new(world, game.seed, game.start)
        for number, turn in enumerate(game.turns, 1):
            try:
                turn_result = play.settle(turn.action)
                play = play.after(turn_result, turn.state, **turn.model_dump(exclude=_REPLAYED))
                for path, value in turn.state.ledger.items():
                    if path not in play.ledger:
                        raise InputError(f"there is no longer a variable {path}.")
                    if play.ledger[path] != value:
                        raise InputError(f"{path} was {spell(value)}, and would now be {spell(play.ledger[path])}.")
            except InputError as error:
                if number == 1 and game.title != world.title:
                    raise InputError(
                        f"{origin} is a game of '{game.title}', and does not fit this world: {error}"
                    ) from error
                raise InputError(
                    f"{origin} no longer fits the world's rules at turn {number}: {error} "
                    f"Restore the rule, or undo the last {len(game.turns) - number + 1} turns."
                ) from error
        return play

    @property
    def start(self) -> Ledger:
        return {**self.world.start, **self.game.start}

    @property
    def state(self) -> State:
        if self.game.turns:
            return self.game.turns[-1].state
        sources = dict.fromkeys(self.game.start, "user")
        return self._dressed(State(ledger_sources=sources), self.start)

    @property
    def ledger(self) -> Ledger:
        return self.state.ledger

    @property
    def view(self) -> str:
        return self.game.turns[-1].view if self.game.turns else REST

    @property
    def ending(self) -> str | None:
        return self.world.ending_in(self.world.scope(self.ledger))

    @property
    def legal(self) -> list[str]:
        return legal_actions(self.world, self.ledger)

    def _dressed(self, state: State, ledger: Ledger) -> State:
        """The state with this ledger, and the world's cast as its entities."""
        present = self.world.present(ledger)
        for name, key in cast_ids(self.world).items():
            facts = {
                "appearance": self.world.cast[name].looks,
                "visibility": "visible" if name in present else "hidden",
            }
            entity = state.get(key) or Entity(id=key, name=name.replace("_", " "), type="cast")
            state = state.with_entity(entity.with_facts("ruled", **facts).but(references=entity.references))
        return state.but(ledger=ledger)

    def settle(self, action: str) -> TurnResult:
        if len(self.game.turns) == MAX_TURNS:
            raise InputError(f"A game can have at most {MAX_TURNS} turns.")
        return resolve_turn(self.world, self.ledger, action, dice(self.game.seed, len(self.game.turns)))

    def _ruled(self, state: State, turn_result: TurnResult) -> State:
        kept = {p: s for p, s in self.state.ledger_sources.items() if turn_result.after[p] == turn_result.before[p]}
        return self._dressed(state.but(ledger_sources=kept, observations=(), notes=()), turn_result.after)

    def transition(self, turn_result: TurnResult, before: State | None = None) -> Transition:
        """`before` is this game's state once it has been given a first frame."""
        before = before or self.state
        return compile_turn(self.world, turn_result, before, self._ruled(before, turn_result), self.view)

    def after(self, turn_result: TurnResult, filmed: State | None = None, **facts: Any) -> "Play":
        """The game with one more turn. Of a filmed state's ledger, only observations that the world allows count."""
        state = self._ruled(filmed or self.state.but(last_frame=None), turn_result)
        if filmed:
            seen = {o.path: o.value for o in filmed.observations if o.admitted and o.path in self.world.state}
            seen = _typed(self.world, {path: value for path, value in seen.items() if self.world.state[path].observed})
            state = state.observing(seen).but(observations=filmed.observations, notes=filmed.notes)
            state = self._dressed(state, state.ledger)
        turn = Turn(
            action=turn_result.action,
            fired=tuple(beat.rule for beat in turn_result.beats),
            story=turn_result.story,
            cut=turn_result.cut or self.state.last_frame is None,
            view=view_after(turn_result, self.view),
            state=state.but(turn=len(self.game.turns) + 1),
            **facts,
        )
        return replace(self, game=self.game.but(turns=(*self.game.turns, turn)))


_REPLAYED = {"action", "fired", "story", "cut", "view", "state"}


def undo(game: Game, turns: int) -> Game:
    if not 0 <= turns <= len(game.turns):
        raise InputError(f"{turns} turns cannot be undone: {len(game.turns)} have been played.")
    return game.but(turns=game.turns[: len(game.turns) - turns])
