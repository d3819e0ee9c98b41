"""With --json, every failure prints one JSON document."""

import json
import subprocess
import sys

import pytest
import typer


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["doctor", "--presset", "draft", "--json"], "--presset"),
        (["docter", "--json"], "docter"),
        (["--json"], "--json"),
        (["bench", "rnu", "--json"], "rnu"),
        (["check", "--json"], "Missing argument"),
        (["prune", "--keep-gb", "lots", "--json"], "--keep-gb"),
        (["prune", "--json", "--keep-gb"], "--keep-gb"),
    ],
)
def test_bad_options(cli, arguments, cause):
    result = cli(*arguments)
    assert result.exit_code == 2 and cause in result.json["error"]


@pytest.mark.parametrize("place", ["check_setup", "command"])
@pytest.mark.parametrize(
    ("error", "status", "words"),
    [(KeyboardInterrupt(), 130, "interrupted"), (typer.Abort(), 130, "interrupted"), (KeyError("x"), 1, "KeyError")],
)
def test_interrupts_and_bugs_in_and_before_a_command(cli, monkeypatch, place, error, status, words):
    def fail(*_):
        raise error

    monkeypatch.setattr(f"worldstate.cli.doctor.{place}", fail)
    result = cli("doctor", "--json")
    assert result.exit_code == status and words in result.json["error"]
    assert ("Traceback" in result.stderr) == (status == 1)


def test_help_and_failures_without_json_are_as_typer_gives_them(cli):
    result = cli("doctor", "--presset")
    assert (result.exit_code, result.stdout) == (2, "") and "Usage" in result.stderr
    assert cli("doctor", "--help").exit_code == 0


def test_as_a_program():
    run = subprocess.run([sys.executable, "-m", "worldstate.cli", "docter", "--json"], capture_output=True)
    assert run.returncode == 2 and "docter" in json.loads(run.stdout)["error"]
