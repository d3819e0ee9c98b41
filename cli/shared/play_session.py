"""A game being played at the terminal: takes actions and commands, and keeps the folder up to date."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ...backends.protocols import Reasoner
from ...errors import InputError
from ...harness.formatting import last_turn, status, tell_last_turn
from ...harness.game import Game, Play, undo
from ...harness.turns import Refused
from ...pipeline.cache import Cache
from ...pipeline.episodes.episode import FILES, Episode, branch, choose, set_aside, settings_of, write_episode
from ...pipeline.loop import Backends
from ...pipeline.model_loader import ModelLoader
from ...pipeline.record import Settings
from ...story.directions import read_seeds, redo_line
from .console import Terminal
from .options import ModelChoice, make_out

_HELP = (
    "Type an action, or your own words. Also :undo [N], :redo N, :save FOLDER, :branch FOLDER, :load FILE and :quit."
)


@dataclass
class PlaySession:
    play: Play
    terminal: Terminal
    cache: Cache
    models: ModelChoice
    out: Path | None
    settings: Settings | None
    """None to play without video."""
    future_frame: bool | None = None
    judge: bool = True
    turns: list[dict[str, Any]] = field(default_factory=list)
    told: list[str] = field(default_factory=list)
    _records: Path | None = None
    """The folder that has the shot records of the turns so far."""

    @cached_property
    def backends(self) -> Backends:
        video = self.settings is not None
        return self.models.open(self.cache, self.terminal, edit=video, render=video, read=self.judge)

    @cached_property
    def reasoner(self) -> Reasoner:
        if self.settings and self.judge:
            return self.backends.language_model
        self.models.fetch(["reasoner"], self.terminal)
        return ModelLoader(self.models, self.cache, self.terminal.monitor).reasoner

    def act(self, text: str) -> str:
        monitor = self.terminal.monitor
        try:
            turn_result, said = choose(self.play, text, lambda: self.reasoner, monitor)
        except Refused as refusal:
            self.turns.append({"action": text, "fired": [], "changes": {}, "refused": str(refusal)})
            return str(refusal)
        if self.settings and self.out:
            episode = Episode(self.backends, self.settings, self.out, monitor, self.future_frame)
            self.play = episode.film(self.play, turn_result, said)
        else:
            self.play = self.play.after(turn_result, said=said)
        self.turns.append(last_turn(self.play))
        if self.out:
            self.play.game.save(self.out / FILES["save"], self.cache)
        return tell_last_turn(self.play)

    def redo(self, requests: list[str]) -> None:
        """Each is 'N' or 'N=SEED'."""
        if not (self.settings and self.out and self.play.game.turns):
            raise InputError("Only a filmed game can have a turn redone. Resume one, with video.")
        old = settings_of(self.play.game, self.out)
        lines = [redo_line(request, [(each or self.settings).seed for each in old]) for request in requests]
        seeds = read_seeds("\n".join(lines), len(old), "--redo")
        episode = Episode(self.backends, self.settings, self.out, self.terminal.monitor, self.future_frame, seeds)
        self.play = episode.redo(self.play, old)
        self.begin()

    def begin(self) -> None:
        """Take over the folder for the game as it now stands."""
        if self.out:
            self._move_to(self.out)

    def _move_to(self, folder: Path) -> None:
        make_out(folder, self.cache)
        if kept := set_aside(folder, self.play.game):
            self.terminal.say(f"The game that was in {folder} is kept as {kept.name}.")
        branch(self.play.game, self._records or folder, folder)
        self.play.game.save(folder / FILES["save"], self.cache)

    def load(self, file: Path, back: int = 0) -> None:
        file = file / FILES["save"] if file.is_dir() else file
        self.play = Play.resume(self.play.world, undo(Game.load(file, self.cache), back), str(file))
        self._records = file.parent
        self.begin()
        self._records = self.out or file.parent

    def _command(self, name: str, argument: str) -> str:
        if name == ":undo" and (argument or "1").isdecimal():
            self.play = Play(self.play.world, undo(self.play.game, int(argument or 1)))
            self.turns = [turn for turn in self.turns if turn.get("turn", 0) <= len(self.play.game.turns)]
            self.begin()
            return f"Back at turn {len(self.play.game.turns)}."
        if name == ":redo" and argument:
            self.redo([argument])
            return "Filmed again."
        path = Path(os.path.expanduser(argument.strip("'\"")))  # noqa: PTH111 - it leaves an unknown ~name alone
        if name in (":save", ":branch") and argument:
            self._records = self.out or self._records
            self._move_to(path)
            self.out = path if name == ":branch" else self.out
            return f"Saved as {path / FILES['save']}" + (", where play goes on." if name == ":branch" else ".")
        if name == ":load" and argument:
            self.load(path)
            return f"At turn {len(self.play.game.turns)}."
        return _HELP

    def converse(self) -> None:
        self.terminal.say(f"{self.play.world.title}\n{_HELP}".strip())
        while line := self.terminal.ask(f"\n{status(self.play)}\n> "):
            name, _, argument = line.strip().partition(" ")
            if name in (":quit", ":q"):
                return
            try:
                self.terminal.say(
                    self._command(name, argument.strip()) if name[:1] in (":", "") else self.act(line.strip())
                )
            except InputError as error:
                self.terminal.say(str(error))

    def finish(self) -> tuple[dict[str, Any], str]:
        """The result, as JSON and as text."""
        files = write_episode(self.play, self.cache, self.out, self.terminal.monitor) if self.out else {}
        draft = self.play.game.draft
        document = {
            "state": self.play.ledger,
            "ending": self.play.ending,
            "turns": self.turns,
            "legal": self.play.legal,
            "draft": draft,
            "files": {name: str(path) for name, path in files.items()},
        }
        names = {"film": "Draft film" if draft else "Film", "save": "Save", "report": "Report"}
        lines = [*self.told, status(self.play), *(f"{names[name]}: {path}" for name, path in files.items())]
        return document, "\n".join(lines)
