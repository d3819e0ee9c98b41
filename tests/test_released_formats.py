"""Files that earlier releases wrote must open whole. `fixtures/version_1` was written by commit 0e585e0."""

import json
from pathlib import Path

import pytest

from worldstate.batch.calibration import Calibration
from worldstate.batch.reports.results import Results, Setup
from worldstate.batch.tasks.generation import GenerationTask
from worldstate.batch.tasks.judging import JudgeTask
from worldstate.batch.tasks.measurement import Measurement
from worldstate.harness.game import Game, Play
from worldstate.harness.loading import load_world
from worldstate.memory.score import MemoryScore
from worldstate.pipeline.record import Record
from worldstate.state.checklist import Checklist, Verdict
from worldstate.state.state import State
from worldstate.state.transition import Transition
from worldstate.story.board import Cast, Storyboard

VERSION_1 = Path(__file__).parent / "fixtures" / "version_1"
KINDS = {
    "state": State,
    "transition": Transition,
    "checklist": Checklist,
    "verdict": Verdict,
    "record": Record,
    "game": Game,
    "story": Storyboard,
    "cast": Cast,
    "job": GenerationTask,
    "exam": JudgeTask,
    "measurement": Measurement,
    "run": Setup,
    "results": Results,
    "calibration": Calibration,
    "memory": MemoryScore,
}


def samples_of(kind):
    """Returns the content of each version 1 file of this kind, by its path."""
    saved = {path: json.loads(path.read_text("utf-8")) for path in VERSION_1.rglob("*.json")}
    return {path: data for path, data in saved.items() if data.get("format") == f"worldstate/{kind}@1"}


def assert_keeps(opened, saved, place):
    """Asserts that every saved value is still there. Later releases may add keys."""
    if isinstance(saved, dict):
        for key, value in saved.items():
            assert_keeps(opened[key], value, f"{place}.{key}")
    elif isinstance(saved, list):
        for index, (new, old) in enumerate(zip(opened, saved, strict=True)):
            assert_keeps(new, old, f"{place}.{index}")
    else:
        assert opened == saved, place


@pytest.mark.parametrize("kind", KINDS)
def test_a_version_1_document_opens_whole(kind, cache):
    samples = samples_of(kind)
    assert samples
    for path, saved in samples.items():
        opened = KINDS[kind].load(path, cache)
        assert_keeps(opened.model_dump(mode="json"), saved, path.name)


def test_a_version_1_world_replays_its_saved_game():
    saved = Game.read(VERSION_1 / "game" / "game.json")
    play = Play.resume(load_world(VERSION_1 / "game" / "world.yaml"), saved)
    assert play.game == saved
    assert [turn.action for turn in play.game.turns] == ["whisper"]
