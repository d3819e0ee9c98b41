"""A game that is being played at the terminal. It takes actions and commands, and keeps the folder up to date."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from ...backends.protocols import Reasoner
from ...errors import InputError
from ...harness.formatting import describe_goal, describe_status
from ...harness.game import Play
from ...pipeline.cache import Cache
from ...pipeline.episodes.episode import Episode
from ...pipeline.episodes.folder import (
    SAVE_FILE,
    back_up_save,
    copy_records,
    load_game,
    read_turn_settings,
    save_game,
    write_episode,
)
from ...pipeline.episodes.turn import TurnReport, take_turn
from ...pipeline.loop import Backends
from ...pipeline.model_loader import ModelLoader
from ...pipeline.record import Settings
from ...pipeline.scheduling.usage import UsageMeter
from ...story.directions import read_seeds, redo_direction
from .console import Terminal
from .options import ModelChoice, hold_output_folder

_HELP = (
    "Type an action, or your own words. Also :undo [N], :redo N, :save FOLDER, :branch FOLDER, :load FILE and :quit."
)
_QUIT_COMMANDS = (":quit", ":q")


@dataclass
class PlaySession:
    """The game that `worldstate play` or `worldstate demo` is playing. Its models are opened when first needed.

    As a context manager it holds its folder, so that no other command can play there meanwhile.
    """

    play: Play
    terminal: Terminal
    cache: Cache
    models: ModelChoice
    out: Path | None
    """The folder that the game is saved in, or None to save nothing."""
    settings: Settings | None
    """How turns are filmed, or None to play without video."""
    future_frame: bool | None = None
    judge: bool = True

    _turns_json: list[dict[str, Any]] = field(default_factory=list, init=False)
    """The turns and refusals of this session, for the result's JSON."""
    _script_descriptions: list[str] = field(default_factory=list, init=False)
    """What came of each line of a script, for the result's text."""
    _records_folder: Path | None = field(default=None, init=False)
    """The folder that has the shot records of the turns so far."""
    _meter: UsageMeter = field(default_factory=UsageMeter, init=False)
    _held_folder: Path | None = field(default=None, init=False)
    _folder_hold: ExitStack = field(default_factory=ExitStack, init=False)

    def __enter__(self) -> Self:
        if self.out:
            self._move_to(self.out)
        return self

    def __exit__(self, *_: object) -> None:
        self._folder_hold.close()

    @cached_property
    def backends(self) -> Backends:
        """Returns the models that film and check the turns."""
        with_video = self.settings is not None
        return self.models.open(self.cache, self.terminal, edit=with_video, render=with_video, read=self.judge)

    @cached_property
    def reasoner(self) -> Reasoner:
        """Returns the model that reads the player's own words. It is opened alone if no VLM is needed."""
        if self.settings and self.judge:
            return self.backends.language_model
        self.models.fetch(["reasoner"], self.terminal)
        return ModelLoader(self.models, self.cache, self.terminal.monitor).reasoner

    def act(self, text: str) -> TurnReport:
        """Plays one turn from an action's name, or from the player's own words."""
        (report,) = self._play_lines([text])
        return report

    def run_script(self, actions: list[str]) -> None:
        """Plays a list of actions. What came of them is shown with the result."""
        if actions:
            self._script_descriptions += [report.describe() for report in self._play_lines(actions)]

    def run_interactively(self) -> None:
        """Asks for actions and commands until the player quits or the input ends."""
        world = self.play.world
        self.terminal.say(f"{world.title}\n{describe_goal(world)}\n{_HELP}".strip())
        while True:
            line = self.terminal.ask(f"\n{describe_status(self.play)}\n> ")
            if not line:
                return
            text = line.strip()
            first_word, _, argument = text.partition(" ")
            if first_word in _QUIT_COMMANDS:
                return
            try:
                if not text or text.startswith(":"):
                    reply = self._run_command(first_word, argument.strip())
                else:
                    reply = self.act(text).describe()
            except InputError as error:
                reply = str(error)
            self.terminal.say(reply)

    def redo(self, requests: list[str]) -> None:
        """Films turns again with new seeds. Each request is `N` or `N=SEED`."""
        if self.settings is None or self.out is None or not self.play.game.turns:
            raise InputError("Only a filmed game can have a turn redone. Resume one, with video.")
        earlier_settings = read_turn_settings(self.play.game, self.out)
        earlier_seeds = [(settings or self.settings).seed for settings in earlier_settings]
        directions = "\n".join(redo_direction(request, earlier_seeds) for request in requests)
        seeds = read_seeds(directions, len(earlier_seeds), "--redo")
        self.play = self._episode(seeds).redo(self.play, earlier_settings)
        self.save()

    def save(self) -> None:
        """Saves the game in the session's folder, if it has one. Another game that was there is backed up."""
        if self.out:
            self._save_to(self.out)

    def load(self, path: Path, turns_to_undo: int = 0) -> None:
        """Goes on from a save, which is given as its file or its folder."""
        if path.is_dir():
            path = path / SAVE_FILE
        game = load_game(path, self.cache, turns_to_undo)
        self.play = Play.resume(self.play.world, game, origin=str(path))
        self._records_folder = path.parent
        if self.out:
            self._save_to(self.out)
            self._records_folder = self.out

    def finish(self) -> tuple[dict[str, Any], str]:
        """Writes the save, the film and the report, and returns the session's result as JSON and as text."""
        files = {}
        if self.out:
            self._back_up(self.out)
            files = write_episode(self.play, self.cache, self.out, self.terminal.monitor, self._meter)
        usage = self._meter.usage
        is_draft = self.play.game.draft
        document = {
            "state": self.play.ledger,
            "ending": self.play.ending,
            "turns": self._turns_json,
            "legal": self.play.legal,
            "draft": is_draft,
            "files": {kind: str(path) for kind, path in files.items()},
            "usage": usage.model_dump(),
        }
        labels = {"film": "Draft film" if is_draft else "Film", "save": "Save", "report": "Report"}
        lines = [*self._script_descriptions, describe_status(self.play)]
        if "film" in files:
            lines.append(usage.describe())
        lines.extend(f"{labels[kind]}: {path}" for kind, path in files.items())
        return document, "\n".join(lines)

    @property
    def _is_filmed(self) -> bool:
        return self.settings is not None and self.out is not None

    def _episode(self, seeds: dict[int, int]) -> Episode:
        assert self.settings is not None and self.out is not None
        return Episode(
            self.backends, self.settings, self.out, self.terminal.monitor, self.future_frame, seeds, self._meter
        )

    def _play_lines(self, lines: list[str]) -> list[TurnReport]:
        if self.out:
            self._back_up(self.out)
        reports: Iterable[TurnReport]
        if self._is_filmed:
            reports = self._episode(seeds={}).play_script(self.play, lines, lambda: self.reasoner)
        else:
            reports = map(self._take_unfilmed_turn, lines)
        played = []
        for report in reports:
            self.play = report.play
            self._turns_json.append(report.as_json())
            played.append(report)
        return played

    def _take_unfilmed_turn(self, text: str) -> TurnReport:
        return take_turn(
            self.play,
            text,
            get_reasoner=lambda: self.reasoner,
            folder=self.out,
            cache=self.cache,
            monitor=self.terminal.monitor,
        )

    def _move_to(self, folder: Path) -> None:
        """Holds `folder` as the session's own, and lets go of the one before."""
        if self._held_folder == folder.resolve():
            return
        new_hold = ExitStack()
        new_hold.enter_context(hold_output_folder(folder, self.cache, "game"))
        self._folder_hold.close()
        self._folder_hold = new_hold
        self._held_folder = folder.resolve()
        self.out = folder

    def _back_up(self, folder: Path) -> None:
        backup = back_up_save(folder, self.play.game)
        if backup:
            self.terminal.say(f"The game that was in {folder} is kept as {backup.name}.")

    def _save_to(self, folder: Path) -> None:
        with hold_output_folder(folder, self.cache, "game"):
            self._back_up(folder)
            copy_records(self.play.game, self._records_folder or folder, folder, self.cache)
            save_game(self.play.game, folder, self.cache)

    def _run_command(self, name: str, argument: str) -> str:
        """Carries out a command such as `:undo 2`, and returns the reply. One that is not understood gets the help."""
        match name:
            case ":undo" if not argument:
                return self._undo(1)
            case ":undo" if argument.isdecimal():
                return self._undo(int(argument))
            case ":redo" if argument:
                self.redo([argument])
                return "Filmed again."
            case ":save" if argument:
                folder = _typed_path(argument)
                self._save_copy(folder)
                return f"Saved as {folder / SAVE_FILE}."
            case ":branch" if argument:
                folder = _typed_path(argument)
                self._save_copy(folder)
                self._move_to(folder)
                return f"Saved as {folder / SAVE_FILE}, where play goes on."
            case ":load" if argument:
                self.load(_typed_path(argument))
                return f"At turn {len(self.play.game.turns)}."
        return _HELP

    def _undo(self, turn_count: int) -> str:
        self.play = self.play.undone(turn_count)
        last_turn = len(self.play.game.turns)
        # A refusal has no turn number, and stays.
        self._turns_json = [turn for turn in self._turns_json if turn.get("turn", 0) <= last_turn]
        self.save()
        return f"Back at turn {last_turn}."

    def _save_copy(self, folder: Path) -> None:
        if self.out:
            self._records_folder = self.out
        self._save_to(folder)


def _typed_path(argument: str) -> Path:
    """Returns a path that was typed at the prompt, where no shell removes its quotes or expands its `~`."""
    unquoted = argument.strip("'\"")
    return Path(os.path.expanduser(unquoted))  # noqa: PTH111 - it leaves an unknown ~name alone
