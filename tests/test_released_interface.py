"""The released Python names, commands and JSON keys may be added to, but never removed or reordered.

`fixtures/released_interface.json` describes commit 0e585e0, in the form that `support.interface` gives. If a test here
fails, put the old name back, as an alias if need be, and leave the fixture alone. A later release adds to it.
"""

import json
from pathlib import Path

import pytest
from typer.main import get_command

from support.every_command import COMMAND_LINES, command_name, run_every_command
from support.interface import breaks, describe_commands, describe_documents, describe_formats, describe_python
from support.scripted import ScriptedVLM
from worldstate.batch.benchmarks.registry import find_benchmark
from worldstate.cli import app

RELEASED = json.loads((Path(__file__).parent / "fixtures" / "released_interface.json").read_text("utf-8"))


class AgreeableVLM(ScriptedVLM):
    """Sees nothing happen in any clip, and says yes to every question."""

    def __init__(self):
        super().__init__(belief=lambda pictures, question: 0.9)

    def view(self, context, monitor):
        self.replies[:] = [{"events": [], "sightings": []}] * 3
        return super().view(context, monitor)


def assert_no_breaks(released, current):
    lines = breaks(released, current)
    assert not lines, "\n".join(lines)


def test_python_names_keep_their_parameters_methods_and_fields():
    assert_no_breaks(RELEASED["python"], describe_python(RELEASED["python"]))


def test_commands_keep_their_arguments_flags_and_defaults():
    assert_no_breaks(RELEASED["commands"], describe_commands(get_command(app)))


def test_saved_formats_keep_their_keys():
    assert_no_breaks(RELEASED["formats"], describe_formats())


def test_commands_keep_the_keys_of_their_json(cli, tmp_path, monkeypatch):
    documents = run_every_command(cli, tmp_path, monkeypatch, AgreeableVLM())
    assert_no_breaks(RELEASED["outputs"], describe_documents(documents))


def test_the_json_of_every_released_command_is_covered():
    released = {name for name, parts in RELEASED["commands"].items() if "required" in parts}
    assert released <= {f"worldstate {command_name(label)}" for label in COMMAND_LINES}


@pytest.mark.parametrize(
    ("part", "old", "new", "is_break"),
    [
        ("parameters", ["a", "b=1"], ["a=0", "b=1", "c=2", "*", "d=3"], False),
        ("parameters", ["a", "*", "b=1"], ["a", "c=2", "b=1"], False),
        ("parameters", ["a", "b=1"], ["a", "c=2", "b=1"], True),
        ("parameters", ["a", "b=1"], ["a", "*", "b=1"], True),
        ("parameters", ["a", "b=1"], ["a", "b=2"], True),
        ("parameters", ["a", "*", "b"], ["a"], True),
        ("parameters", ["a"], ["a", "b"], True),
        ("parameters", ["a"], ["b"], True),
        ("keys", ["a", "b"], ["a", "c", "b"], False),
        ("keys", ["a", "b"], ["b", "a"], True),
        ("keys", ["a", "b"], ["a"], True),
        ("values", ["a", "b"], ["a"], True),
        ("required", ["a"], [], False),
        ("required", ["a"], ["a", "b"], True),
        ("default", "1", "2", True),
    ],
)
def test_an_addition_is_allowed_and_any_other_change_is_a_break(part, old, new, is_break):
    assert bool(breaks({"thing": {part: old}}, {"thing": {part: new}})) == is_break


@pytest.mark.parametrize("name", ["mbench", "st-bench", "statebench", "worldstate-bench"])
def test_saved_files_may_still_name_each_released_benchmark(name):
    assert find_benchmark(name).name == name
