"""A working folder in which a test writes a user's Python files."""

from pathlib import Path
from textwrap import dedent

import pytest

from worldstate.backends.external.functions import UserFunction


@pytest.fixture
def write_function(tmp_path, monkeypatch):
    """Saves code as `mine.py` in the working folder, and returns its function of the given name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # Loading a file adds to sys.path, and this restores it.

    def write(code, name="render", file="mine.py"):
        Path(file).parent.mkdir(exist_ok=True)
        Path(file).write_text(dedent(code), "utf-8")
        return UserFunction.parse(f"{file}:{name}")

    return write
