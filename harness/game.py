"""A game of a world. `Game` is the log that is saved, and `Play` joins a log to its world so that it can go on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import Field

from ..errors import InputError
from ..state.checklist import Status
from ..state.state import Entity, LedgerValue, State
from ..state.transition import Transition
from ..state.values import Document, FrameHash, FrozenMap, Value
from .compile.cast import cast_entity_ids
from .compile.scene_keyframes import view_after
from .compile.transition import compile_turn
from .schema.scene_schema import DEFAULT_VIEW
from .schema.variables import Ledger, format_literal
from .schema.world import World
from .starting_values import validate_values
from .turns import TurnResult, legal_actions, resolve_turn, seeded_dice

MAX_TURNS = 1000

_FIELDS_FROM_RULES = {"action", "fired", "story", "cut", "view", "state"}
"""The fields of a `Turn` that are worked out again when a game is resumed. The others are copied."""


class Turn(Value):
    """One entry in a game's log."""

    action: str
    said: str = ""
    """The player's own words, if the action was found from them."""
    fired: tuple[str, ...]
    """The labels of the actions, outcomes and rules that fired, in order."""
    story: str
    cut: bool = False
    """Whether its shot starts from a new first frame."""
    view: str = DEFAULT_VIEW
    """The camera move that is in force after it."""
    state: State
    """The state after it."""
    clip: FrameHash | None = None
    draft: bool = False
    status: Status = "unscored"
    record: str | None = Field(default=None, pattern=r"^shot-[0-9a-f]{32}\.json$")
    """The name of the file that has every attempt at its shot."""


class Game(Document):
    """The log of a game, from which it is saved, resumed, undone and replayed."""

    format: Literal["worldstate/game@1"] = "worldstate/game@1"
    title: str = ""
    seed: int = Field(default=0, ge=0)
    start: FrozenMap[LedgerValue] = Field(default_factory=dict)
    """Starting values that replace the world's."""
    turns: tuple[Turn, ...] = Field(default=(), max_length=MAX_TURNS)

    def clips(self) -> Iterator[str]:
        """Yields the hash of each filmed turn's clip, and of every tail."""
        yield from (turn.clip for turn in self.turns if turn.clip)
        yield from self.held_clips()

    @property
    def draft(self) -> bool:
        """Returns whether any turn was filmed by a draft back end."""
        return any(turn.draft for turn in self.turns)

    def undone(self, turn_count: int) -> "Game":
        """Returns the log without that many of its last turns."""
        played = len(self.turns)
        if not 0 <= turn_count <= played:
            raise InputError(f"{turn_count} turns cannot be undone: {played} have been played.")
        return self.but(turns=self.turns[: played - turn_count])


@dataclass(frozen=True)
class Play:
    """A game together with its world. It is immutable: `play.after(play.settle(action))` is the game one turn on."""

    world: World
    game: Game

    @classmethod
    def new(cls, world: World, seed: int = 0, start: Mapping[str, Any] | None = None) -> "Play":
        """Starts a game. `seed` fixes its dice, and `start` replaces starting values of the world's."""
        starting_values = validate_values(world, start or {})
        return cls(world, Game(title=world.title, seed=seed, start=starting_values))

    @classmethod
    def resume(cls, world: World, game: Game, origin: str = "The save") -> "Play":
        """Replays a saved game against the world as it is now. `origin` is what error messages call the save.

        Wording may have changed and variables may be new, but no saved value may come out otherwise.
        """
        play = cls.new(world, game.seed, game.start)
        for number, turn in enumerate(game.turns, 1):
            try:
                play = play._replay(turn)
            except InputError as error:
                if number == 1 and game.title != world.title:
                    message = f"{origin} is a game of '{game.title}', and does not fit this world: {error}"
                    raise InputError(message) from error
                turns_to_undo = len(game.turns) - number + 1
                raise InputError(
                    f"{origin} no longer fits the world's rules at turn {number}: {error} "
                    f"Restore the rule, or undo the last {turns_to_undo} turns."
                ) from error
        return play

    def _replay(self, saved_turn: Turn) -> "Play":
        """Plays a saved turn again. Raises InputError if any value differs from the saved one."""
        copied_fields = saved_turn.model_dump(exclude=_FIELDS_FROM_RULES)
        play = self.after(self.settle(saved_turn.action), saved_turn.state, **copied_fields)
        for path, saved_value in saved_turn.state.ledger.items():
            if path not in play.ledger:
                raise InputError(f"there is no longer a variable {path}.")
            if play.ledger[path] == saved_value:
                continue
            if self.world.state[path].hidden:
                raise InputError(f"the hidden variable {path} would now have another value.")
            raise InputError(
                f"{path} was {format_literal(saved_value)}, and would now be {format_literal(play.ledger[path])}."
            )
        return play

    @property
    def start(self) -> Ledger:
        """Returns the ledger before the first turn."""
        return {**self.world.start, **self.game.start}

    @property
    def state(self) -> State:
        """Returns the current state: the ledger, the cast as entities, and the last frame that was filmed."""
        if self.game.turns:
            return self.game.turns[-1].state
        ledger_sources = dict.fromkeys(self.game.start, "user")
        return self._with_ledger_and_cast(State(ledger_sources=ledger_sources), self.start)

    @property
    def ledger(self) -> Ledger:
        """Returns the current value of every variable."""
        return self.state.ledger

    @property
    def view(self) -> str:
        """Returns the name of the camera move that is in force."""
        if self.game.turns:
            return self.game.turns[-1].view
        return DEFAULT_VIEW

    @property
    def ending(self) -> str | None:
        """Returns the name of the ending that has been reached, or None while the game goes on."""
        return self.world.ending_in(self.world.scope(self.ledger))

    @property
    def legal(self) -> list[str]:
        """Returns the names of the actions that the player may take now."""
        return legal_actions(self.world, self.ledger)

    def settle(self, action: str) -> TurnResult:
        """Works out what an action would do, without adding it to the game. Raises Refused if it is not allowed."""
        played = len(self.game.turns)
        if played == MAX_TURNS:
            raise InputError(f"A game can have at most {MAX_TURNS} turns.")
        return resolve_turn(self.world, self.ledger, action, seeded_dice(self.game.seed, turn=played))

    def transition(self, settlement: TurnResult, before: State | None = None) -> Transition:
        """Returns the prompts and checks for filming a turn, whose result `settlement` comes from `settle`.

        `before` is this game's state once it has been given a first frame. By default it is the state as it stands.
        """
        before = before or self.state
        after = self._apply_result(before, settlement)
        return compile_turn(self.world, settlement, before, after, self.view)

    def after(self, settlement: TurnResult, filmed: State | None = None, **facts: Any) -> "Play":
        """Returns the game with one more turn.

        `filmed` is the state after the turn's clip, if it has one. Its ledger is not trusted: only the observations
        that the world allows count. `facts` are further fields of the new `Turn`, such as `clip`.
        """
        if filmed is None:
            state = self._apply_result(self.state.but(last_frame=None), settlement)
        else:
            state = self._apply_result(filmed, settlement)
            state = self._apply_observations(state, filmed)
        turn = Turn(
            action=settlement.action,
            fired=tuple(fired.label for fired in settlement.fired_rules),
            story=settlement.story,
            cut=settlement.cut or self.state.last_frame is None,
            view=view_after(settlement, self.view),
            state=state.but(turn=len(self.game.turns) + 1),
            **facts,
        )
        return replace(self, game=self.game.but(turns=(*self.game.turns, turn)))

    def undone(self, turn_count: int) -> "Play":
        """Returns the game as it was that many turns ago."""
        return replace(self, game=self.game.undone(turn_count))

    def _apply_result(self, state: State, turn_result: TurnResult) -> State:
        """Returns the state with the turn's ledger. A value that the turn changed loses the note of its source."""
        ledger_sources = {
            path: source
            for path, source in self.state.ledger_sources.items()
            if turn_result.after[path] == turn_result.before[path]
        }
        state = state.but(ledger_sources=ledger_sources, observations=(), notes=())
        return self._with_ledger_and_cast(state, turn_result.after)

    def _apply_observations(self, state: State, filmed: State) -> State:
        """Returns the state with what was seen in the clip, for the variables that the world lets be observed."""
        observed_values = {}
        for observation in filmed.observations:
            variable = self.world.state.get(observation.path)
            if observation.admitted and variable and variable.observed:
                observed_values[observation.path] = observation.value
        state = state.observing(validate_values(self.world, observed_values))
        state = state.but(observations=filmed.observations, notes=filmed.notes)
        return self._with_ledger_and_cast(state, state.ledger)

    def _with_ledger_and_cast(self, state: State, ledger: Ledger) -> State:
        """Returns the state with this ledger, and with an up-to-date entity for each member of the cast."""
        present = self.world.cast_present(ledger)
        for name, entity_id in cast_entity_ids(self.world).items():
            entity = state.get(entity_id)
            if entity is None:
                entity = Entity(id=entity_id, name=name.replace("_", " "), type="cast")
            visibility = "visible" if name in present else "hidden"
            updated = entity.with_facts("ruled", appearance=self.world.cast[name].looks, visibility=visibility)
            state = state.with_entity(updated.but(references=entity.references))
        return state.but(ledger=ledger)
