"""Runs a command in a real process, which is killed or paused just before its Nth change to a file.

Each process is forked from a server that has imported everything and run nothing, so it starts at once. The test's own
process has threads, and cannot be forked safely.
"""

import multiprocessing
import os
import signal
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from support.folders import script_models
from worldstate.cli import app

_PATIENCE_SECONDS = 120


class InterruptedCommand:
    """A command line that runs in the current folder, with its cache in `cache`. Without a moment, it runs through."""

    def __init__(self, line, moment=0, kill=False):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["worldstate.cli", "pytest", "cv2", "jinja2", "typer.testing"])
        self._pipe, other_end = context.Pipe()
        self._process = context.Process(target=_run, args=(line, moment, kill, other_end), daemon=True)
        self._process.start()
        other_end.close()

    def changes(self):
        """Waits until the command pauses or ends, and returns the paths of each change that it has come to."""
        assert self._pipe.poll(_PATIENCE_SECONDS)
        return self._pipe.recv()

    def go_on(self):
        self._pipe.send("go on")

    def exit_status(self):
        """Waits for the end, and returns the exit status, or minus the number of the signal that killed it."""
        self._process.join(_PATIENCE_SECONDS)
        return self._process.exitcode


def _run(line, moment, kill, pipe):
    script_models(pytest.MonkeyPatch())
    changes = []

    def watch(event, arguments):
        if event not in ("os.rename", "os.remove") or not os.path.lexists(arguments[0]):
            return
        changes.append([Path(argument) for argument in arguments if isinstance(argument, str)])
        if len(changes) != moment:
            return
        if kill:
            os.kill(os.getpid(), signal.SIGKILL)
        pipe.send(changes)
        pipe.recv()

    sys.addaudithook(watch)
    environment = {"WORLDSTATE_CACHE": str(Path.cwd() / "cache"), "WORLDSTATE_PROFILES": "profiles.toml"}
    result = CliRunner().invoke(app, line.split(), env=environment, catch_exceptions=False)
    pipe.send(changes)
    sys.exit(result.exit_code)
