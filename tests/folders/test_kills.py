"""Real processes are killed, or joined by a second one, at seeded random moments, and nothing is lost."""

import json
import os
import random
import shutil
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.folders import PLAY, STORY, contents, look_the_same, pictures_in, scratch_files
from support.interrupted import InterruptedCommand
from worldstate.batch.reports.results import Results
from worldstate.harness.game import Game

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="it forks processes")]

OUT = Path("out")
KILL_COUNT = int(os.environ.get("WORLDSTATE_TEST_KILLS", 3))
"""How many random moments are tried in each scenario, besides the riskiest. With 100, every moment is."""
DOUBLING_COUNT = max(1, KILL_COUNT // 4)


def final_state():
    return (OUT / "state.json").read_text()


def turns():
    return [(turn.action, turn.state, turn.record) for turn in Game.read(OUT / "game.json").turns]


def rows():
    return [(row.id, row.status, row.marks, row.job) for row in Results.read(OUT / "results.json").rows]


def play_on():
    """Returns the command that plays whichever turns the save does not have yet."""
    played_count = len(Game.read(OUT / "game.json").turns)
    actions = ",".join(["read", "speak"][played_count:])
    return f"{PLAY} --resume out --actions={actions}"


@dataclass
class Scenario:
    first: str
    """The command that fills the folder beforehand."""
    second: Callable[[], str]
    """Gives the command that is interrupted, and then the one that finishes its work."""
    outcome: Callable[[], object]
    always_there: tuple[str, ...]
    """The files that the folder has at every moment."""
    never_lost: tuple[str, ...] = ()
    """The files whose earlier content the folder has at every moment, under some name."""


SCENARIOS = {
    "story": Scenario(
        f"{STORY} --out out",
        lambda: f"{STORY} --out out --redo 2=5",
        final_state,
        always_there=("story.json", "state.json", "film.mp4", "report.html"),
        never_lost=("film.mp4",),
    ),
    "play on": Scenario(f"{PLAY} --out out --actions read", play_on, turns, ("game.json", "film.mp4")),
    "new game": Scenario(
        f"{PLAY} --out out --actions read",
        lambda: f"{PLAY} --out out --actions speak",
        turns,
        always_there=("game.json",),
        never_lost=("game.json", "film.mp4"),
    ),
    "bench run": Scenario(
        "bench run cases --method last-frame --out out --id a",
        lambda: "bench run cases --method last-frame --out out --id b",
        rows,
        always_there=("run.json", "results.json", "report.html"),
        never_lost=("results.json",),
    ),
    "bench judge": Scenario(
        "bench judge twins --videos right --out out",
        lambda: "bench judge twins --videos other/right --out out",
        rows,
        always_there=("run.json", "results.json", "report.html"),
        never_lost=("results.json",),
    ),
}


def check_nothing_is_lost(scenario, before):
    now = contents(OUT)
    assert set(scenario.always_there) <= set(now)
    for name, data in before.items():
        if name in scenario.never_lost:
            assert data in now.values(), name
        if name == "notes.txt" or "clips/" in name or "frames/" in name:
            assert now[name] == data, name
    for name, data in now.items():
        if name.endswith(".json") and not Path(name).name.startswith("."):
            json.loads(data)


def riskiest_moments(scenario, changes):
    """Returns the moment just after each of the files that must never be lost is first replaced or moved."""
    moments = []
    for name in scenario.never_lost:
        number = next(number for number, paths in enumerate(changes, 1) if OUT / name in paths)
        moments.append(number + 1)
    return moments


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_run_that_is_killed_or_doubled_loses_nothing(run, name):
    scenario = SCENARIOS[name]
    shutil.copytree("swapped", "other/right")
    run(scenario.first)
    (OUT / "notes.txt").write_text("The user's own.")
    before = contents(OUT)
    for folder in ("out", "cache"):
        shutil.copytree(folder, f"earlier-{folder}")

    def go_back():
        for folder in ("out", "cache"):
            shutil.rmtree(folder)
            shutil.copytree(f"earlier-{folder}", folder)

    undisturbed = InterruptedCommand(scenario.second())
    assert undisturbed.exit_status() == 0
    expected = scenario.outcome()
    assert all(before[name] != (OUT / name).read_bytes() for name in scenario.never_lost)
    expected_films = {path: pictures_in(path) for path in OUT.glob("film.mp4")}

    def check_it_is_finished():
        check_nothing_is_lost(scenario, before)
        assert scenario.outcome() == expected
        assert all(look_the_same(pictures_in(path), pictures) for path, pictures in expected_films.items())
        assert scratch_files(OUT) == []

    changes = undisturbed.changes()
    moments = list(range(1, len(changes) + 1))
    random.Random(name).shuffle(moments)

    for moment in sorted({*riskiest_moments(scenario, changes), *moments[:KILL_COUNT]}):
        print(f"Killed at change {moment} of {len(moments)}.")
        go_back()
        assert InterruptedCommand(scenario.second(), moment, kill=True).exit_status() == -signal.SIGKILL
        check_nothing_is_lost(scenario, before)
        run(scenario.second())
        check_it_is_finished()

    for moment in moments[-DOUBLING_COUNT:]:
        print(f"Doubled at change {moment} of {len(moments)}.")
        go_back()
        first_command = InterruptedCommand(scenario.second(), moment)
        assert len(first_command.changes()) == moment
        while_paused = contents(OUT)
        assert "out is in use" in run(scenario.second(), status=2).json["error"]
        assert contents(OUT) == while_paused
        first_command.go_on()
        assert first_command.exit_status() == 0
        check_it_is_finished()
