"""How every command reports: the result on stdout, progress and errors on stderr, and the exit status."""

import json
import sys
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from itertools import takewhile
from pathlib import Path
from typing import Any, TextIO

import typer
from pydantic import ValidationError
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from typer.core import TyperGroup

from ...backends.protocols import Announcement, Monitor
from ...errors import InputError, WorldStateError
from ...state.values import explain_validation_error

EXIT_FAILURE = 1
EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130

_LONG_STEP = 200
"""In a log, a step with more parts than this gets a line for each tenth of it."""


class Terminal:
    """A command's way to talk to its user. Its `monitor` shows progress as a bar, or in a log as lines."""

    def __init__(self, as_json: bool, stdout: TextIO) -> None:
        self.monitor = Monitor(progress=self._show_progress, show_clip=self._show_clip)
        self.as_json = as_json
        self._has_result = False
        self._stdout = stdout
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._bar_task = self._bar.add_task("")
        self._last_logged = ("", 0)

    def _show_progress(self, text: str, done: int, total: int) -> None:
        if isinstance(text, Announcement):
            self.say(text)
        elif self._bar.console.is_terminal:
            self._bar.start()
            self._bar.update(self._bar_task, description=text, completed=done, total=total or 1)
        else:
            self._log_progress(text, done, total)

    def _log_progress(self, text: str, done: int, total: int) -> None:
        """Prints a line for each new step, and for each tenth of a long one."""
        tenths_done = 10 * done // total if total > _LONG_STEP else 0
        if (text, tenths_done) == self._last_logged:
            return
        self._last_logged = (text, tenths_done)
        if tenths_done:
            self.say(f"{text}: {done} of {total}")
        else:
            self.say(text)

    def _show_clip(self, title: str, path: Path) -> None:
        self.say(f"{title} can be watched: {path}")

    def pause(self) -> None:
        """Takes the progress bar off the screen, until the next report of progress."""
        if self._bar.live.is_started:
            self._bar.stop()

    def say(self, text: str) -> None:
        """Prints a message on stderr."""
        self.pause()
        sys.stderr.write(f"{text}\n")  # `print` writes the newline apart, so the lines of two threads would mix.

    def confirm(self, question: str) -> bool:
        """Asks a yes-or-no question. Returns False, without asking, if stdin is not a terminal."""
        self.pause()
        if not sys.stdin.isatty():
            return False
        return typer.confirm(question, err=True)

    def ask(self, prompt: str) -> str | None:
        """Shows a prompt and returns the line that the user types, or None at the end of input."""
        self.pause()
        print(prompt, end="", file=sys.stderr, flush=True)
        return sys.stdin.readline() or None

    def result(self, document: dict[str, Any], text: str) -> None:
        """Prints the command's result on stdout: `document` with --json, and otherwise `text`."""
        self.pause()
        self._has_result = True
        if self.as_json:
            print(json.dumps(document, indent=2), file=self._stdout)
            return
        # A console that lacks a character shows a question mark, and does not fail.
        encoding = self._stdout.encoding or "utf-8"
        printable = text.encode(encoding, "replace").decode(encoding)
        print(printable, file=self._stdout)

    def error(self, message: str) -> None:
        """Prints an error on stderr. With --json, it is also the document on stdout, unless there is one already."""
        self.say(f"Error: {message}")
        if self.as_json and not self._has_result:
            self.result({"error": message}, text="")


@contextmanager
def command(as_json: bool) -> Iterator[Terminal]:
    """Wraps the body of a command. It yields the Terminal, and turns an expected error into a message and a status."""
    terminal = Terminal(as_json, sys.stdout)
    # Whatever a library prints must not spoil the one document on stdout.
    with _reporting_failures(terminal), redirect_stdout(sys.stderr):
        yield terminal


class CommandGroup(TyperGroup):
    """The group of all commands. With --json, it reports the failures outside a command's body, such as bad options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Reads the options that come before the command's name."""
        # Options that cannot be parsed never reach the command, so --json is looked for here.
        ctx.meta["as_json"] = "--json" in takewhile(lambda word: word != "--", args)
        with self._reporting(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """Finds the command, reads its options and runs it."""
        with self._reporting(ctx):
            return super().invoke(ctx)

    def _reporting(self, ctx: Any) -> AbstractContextManager[None]:
        if ctx.meta["as_json"]:
            return _reporting_failures(Terminal(as_json=True, stdout=sys.stdout))
        return nullcontext()


@contextmanager
def _reporting_failures(terminal: Terminal) -> Iterator[None]:
    """Turns an expected error into a message and an exit status. With --json, it does so for every failure."""
    try:
        yield
    except typer.Exit:
        raise
    except ValidationError as error:
        terminal.error(explain_validation_error(error))
        raise typer.Exit(EXIT_BAD_INPUT) from error
    except InputError as error:
        terminal.error(str(error))
        raise typer.Exit(EXIT_BAD_INPUT) from error
    except (WorldStateError, OSError) as error:
        terminal.error(str(error))
        raise typer.Exit(EXIT_FAILURE) from error
    except (Exception, KeyboardInterrupt) as error:
        if not terminal.as_json:
            raise
        raise typer.Exit(_report_other_failure(error, terminal)) from error
    finally:
        terminal.pause()


def _report_other_failure(error: BaseException, terminal: Terminal) -> int:
    """Reports a failure that Typer or Python would otherwise print in its own way, and returns the exit status."""
    if isinstance(error, KeyboardInterrupt | typer.Abort):
        terminal.error("The command was interrupted.")
        return EXIT_INTERRUPTED
    # Typer's usage errors have no public base class that all of its versions share.
    if hasattr(error, "format_message"):
        terminal.error(f"{error.format_message().rstrip('.')} (see --help).")
        return EXIT_BAD_INPUT
    terminal.say("".join(traceback.format_exception(error)))
    terminal.error(f"Unexpected {type(error).__name__}: {error}. Please report this, with the traceback on stderr.")
    return EXIT_FAILURE
