"""How every command speaks: the result on stdout, progress and errors on stderr, and the exit status."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

import typer
from pydantic import ValidationError
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from ...backends.protocols import Monitor
from ...errors import InputError, WorldStateError
from ...state.values import explain


class Terminal:
    def __init__(self, as_json: bool, stdout: TextIO) -> None:
        self.monitor = Monitor(progress=self._progress)
        self._as_json = as_json
        self._stdout = stdout
        columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
        self._bar = Progress(
            *columns, TimeElapsedColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        self._task = self._bar.add_task("")
        self._last = ("", 0)

    def _progress(self, text: str, done: int, total: int) -> None:
        if self._bar.console.is_terminal:
            self._bar.start()
            self._bar.update(self._task, description=text, completed=done, total=total or 1)
            return
        # A log gets a line for each new step, and for each tenth of a long one.
        tenth = 10 * done // total if total > 200 else 0
        if (text, tenth) != self._last:
            self._last = (text, tenth)
            self.say(f"{text}: {done} of {total}" if tenth else text)

    def pause(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def say(self, text: str) -> None:
        self.pause()
        print(text, file=sys.stderr)

    def confirm(self, question: str) -> bool:
        """False where nobody is there to answer."""
        self.pause()
        return sys.stdin.isatty() and typer.confirm(question, err=True)

    def ask(self, prompt: str) -> str | None:
        """None at the end of input."""
        self.pause()
        print(prompt, end="", file=sys.stderr, flush=True)
        return sys.stdin.readline() or None

    def result(self, document: dict[str, Any], text: str) -> None:
        self.pause()
        encoding = self._stdout.encoding or "utf-8"
        output = json.dumps(document, indent=2) if self._as_json else text.encode(encoding, "replace").decode(encoding)
        print(output, file=self._stdout)


@contextmanager
def command(as_json: bool) -> Iterator[Terminal]:
    terminal = Terminal(as_json, sys.stdout)
    try:
        # Whatever a library prints must not spoil the one document on stdout.
        with redirect_stdout(sys.stderr):
            yield terminal
    except (WorldStateError, ValidationError, OSError) as error:
        message = explain(error) if isinstance(error, ValidationError) else str(error)
        terminal.say(f"Error: {message}")
        if as_json:
            terminal.result({"error": message}, "")
        raise typer.Exit(2 if isinstance(error, InputError | ValidationError) else 1) from error
    finally:
        terminal.pause()
