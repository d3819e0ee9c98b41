"""Shows a workflow's game without playing a turn, changes it, and gets the workflow ready to play the next turn.

The saves are the only record of a game. Undoing, restarting and branching each add one, so no turn is ever lost.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from ...errors import InputError
from ...harness.formatting import action_label
from ...harness.game import Game, Play
from ...harness.player_view import refusal_without_a_model
from ...harness.schema.world import World
from ...harness.starting_values import read_starting_values
from .runs import run_that_saves
from .saves import Saves, game_name, read_save
from .workflow import GameNodes, InputChange, Workflow

Change = Literal["undo", "restart", "branch", "resume"]

NOT_PLAYABLE = (
    "To play here, wire Start or Resume Game to one Rule Execute, that to Record Turn, and that to Save Game, "
    "as the template 'Play a game' does."
)


class TurnUnderWay(InputError):
    """A game cannot be changed, because a run in the queue is about to save it."""


@dataclass(frozen=True)
class RunPlan:
    """What the editor changes when it queues a workflow, so that each action and each undo counts once."""

    for_run: list[InputChange] = field(default_factory=list)
    """The changes to make both to this run and to the editor's nodes."""
    for_later: list[InputChange] = field(default_factory=list)
    """The changes to make to the nodes alone. They are taken back if the run fails before it saves the turn."""


@dataclass(frozen=True)
class GameSession:
    """One game of a workflow, at the moment of one request."""

    workflow: Workflow
    nodes: GameNodes
    saves: Saves
    load_world: Callable[[], World]
    queue: Mapping[str, Workflow]
    """The runs that are under way or waiting, by their ids."""

    @cached_property
    def world(self) -> World:
        """The world that is wired to Start or Resume Game."""
        return self.load_world()

    @property
    def name(self) -> str:
        """The name that the game is resumed from."""
        return self.workflow.value(self.nodes.load, "name", str)

    @property
    def save_name(self) -> str:
        """The name that the game's next save is given."""
        return game_name(self.workflow.value(self.nodes.save or self.nodes.load, "name", str))

    @property
    def undo(self) -> int:
        """How many turns Start or Resume Game is set to take back."""
        return self.workflow.value(self.nodes.load, "undo", int)

    @cached_property
    def save_path(self) -> Path | None:
        """The save that the next run resumes, or None if it starts a new game."""
        return self.saves.find(self.name)

    @property
    def save(self) -> str | None:
        """The name of that save."""
        return self.saves.name_of(self.save_path) if self.save_path else None

    @property
    def run(self) -> str | None:
        """The id of a run in the queue that will save this game."""
        if self.nodes.save is None:
            return None
        return run_that_saves(self.save_name, self.queue, self.saves)

    def play(self) -> Play:
        """Returns the game as the next run will find it."""
        if self.save_path is None:
            return self._new_play()
        saved_game = read_save(self.save_path)
        try:
            game = saved_game.undone(self.undo)
        except InputError as error:
            raise InputError(f"{error} Lower 'undo' on Start or Resume Game.") from error
        return Play.resume(self.world, game, origin=self.saves.name_of(self.save_path))

    def _new_play(self) -> Play:
        seed = self.workflow.value(self.nodes.load, "dice_seed", int)
        if seed < 0:
            raise InputError("'dice_seed' cannot be negative.")
        start = self.workflow.value(self.nodes.load, "start", str)
        return Play.new(self.world, seed, read_starting_values(self.world, start.splitlines()))

    def listed_saves(self) -> list[dict[str, Any]]:
        """Returns the games of this world that can be gone back to: branches, and those undone or restarted."""
        return [
            {
                "save": self.saves.name_of(listed.path),
                "name": Path(self.saves.game_of(listed.path)).name,
                "is_newest": listed.is_newest,
                "actions": [action_label(action) for action in listed.outline.actions],
                "last_frame": listed.outline.last_frame,
            }
            for listed in self.saves.listed(self.save_name, self.world.title)
        ]

    def change(self, change: Change, seen: str | None, target: str = "") -> list[InputChange]:
        """Saves the changed game, and returns the changes by which the workflow goes on from it.

        `seen` is the save that the player is looking at. `target` is the name of a branch, or the save to resume.
        """
        self._require_as_seen(seen)
        if change == "undo":
            if self.save_path is None or len(read_save(self.save_path).turns) <= self.undo:
                raise InputError("There is no turn to undo.")
            return self._go_on_from(self.saves.load(self.save_path, self.undo + 1), self.save_name)
        if change == "restart":
            return self._go_on_from(self._new_play().game, self.save_name)
        if change == "branch":
            return self._go_on_from(self._resumed_game(), self._branch_name(target))
        path = self.saves.find(target)
        if path is None:
            raise InputError(f"There is no save '{target}' any more.")
        return self._go_on_from(self.saves.load(path), self.saves.game_of(path))

    def refusal(self, action: str, seen: str | None) -> str:
        """Returns why the player cannot do this, or an empty string if it takes a run to play it or to read it."""
        self._require_as_seen(seen)
        return refusal_without_a_model(self.play(), action)

    def turn_inputs(self, action: str) -> list[InputChange]:
        """Returns the inputs with which one run plays an action from the panel. The editor's nodes do not keep them."""
        if self.nodes.rule is None:
            raise InputError(NOT_PLAYABLE)
        return [InputChange(self.nodes.rule, "action", action), InputChange(self.nodes.rule, "on_refusal", "show")]

    def plan_run(self) -> RunPlan:
        """Returns the changes that go with queueing the workflow. An undo or a change of name is saved first.

        Where an input is wrong, or only the run can work it out, nothing is changed and the run deals with it.
        """
        for_run = []
        for_later = []
        try:
            for_run = self._save_pending_changes()
        except TurnUnderWay:
            raise
        except InputError:
            pass
        if self.nodes.rule:
            with suppress(InputError):
                for_later = self.workflow.changes(self.nodes.rule, "action", "")
        return RunPlan(for_run, for_later)

    def _save_pending_changes(self) -> list[InputChange]:
        """Saves the game as the run would resume it, if the run after that would otherwise not go on from this one."""
        if self.nodes.save is None:
            return []
        is_saved_where_resumed = self.saves.follows(self.name, self.save_name)
        if is_saved_where_resumed and self.undo == 0:
            return []
        if not is_saved_where_resumed and self.nodes.rule is None:
            return []  # A list of actions is meant to be played from the same start every time.
        self._require_no_run()
        return self._go_on_from(self._resumed_game(), self.save_name)

    def _resumed_game(self) -> Game:
        if self.save_path is None:
            return self._new_play().game
        return self.saves.load(self.save_path, self.undo)

    def _go_on_from(self, game: Game, name: str) -> list[InputChange]:
        """Makes a game the newest save of a name, and returns the changes that make the workflow resume it."""
        if self.nodes.save is None:
            raise InputError("No Save Game node saves this game, so it cannot be changed here. Add one.")
        changes = [
            *self.workflow.changes(self.nodes.load, "name", name),
            *self.workflow.changes(self.nodes.load, "undo", 0),
            *self.workflow.changes(self.nodes.save, "name", name),
        ]
        self.saves.write(game, name)
        return list(dict.fromkeys(changes))  # One primitive may give both names.

    def _branch_name(self, typed_name: str) -> str:
        """Returns the full name of a new game beside this one."""
        short_name = game_name(typed_name.strip())
        if not short_name.strip(". ") or any(mark in short_name for mark in "/\\:"):
            raise InputError("Give the branch a name, with no slash or colon in it.")
        folder, slash, _ = self.save_name.replace("\\", "/").rpartition("/")
        name = folder + slash + short_name
        if self.saves.find(name):
            raise InputError(f"There is already a game called '{short_name}'. Choose another name.")
        return name

    def _require_as_seen(self, seen: str | None) -> None:
        """Stops a second click, or one in another window, from acting on a game that the player has not seen."""
        self._require_no_run()
        if self.save != seen:
            raise InputError("The game had moved on since it was shown, so nothing was done. This is how it stands.")

    def _require_no_run(self) -> None:
        if self.run:
            raise TurnUnderWay("A turn of this game is being played. Let it end, or stop it.")
