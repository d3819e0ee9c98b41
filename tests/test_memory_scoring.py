"""`score_video`, which the command, the node and the benchmarks share. These tests need no feature model."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support.rooms import visit
from support.scripted import ScriptedVLM
from worldstate.backends.features import FeatureModels
from worldstate.backends.protocols import SILENT
from worldstate.batch.tasks.measurement import Measurement
from worldstate.errors import InputError
from worldstate.media.video import write_video
from worldstate.memory.dimension_score import DimensionScore
from worldstate.memory.footage import VideoContext
from worldstate.memory.scoring import MemoryJudge, ScoreRequest, VideoFile, score_video
from worldstate.story.shot_times import read_rendered_story

VERSION_1 = Path(__file__).parent / "fixtures" / "version_1"


@pytest.fixture
def score_request(tmp_path):
    frames, _ = visit()
    write_video(tmp_path / "video.mp4", frames, 16)
    return ScoreRequest(
        video=VideoFile(tmp_path / "video.mp4"),
        dimensions=["spatial_epipolar", "rendering_lighting", "state_progress"],
        context=VideoContext(captions=["A room."]),
    )


def test_a_bad_geometry_file_is_refused_before_the_judge_is_opened(score_request, tmp_path):
    (tmp_path / "bad.npz").write_text("not an archive")
    request = replace(score_request, geometry_file=tmp_path / "bad.npz")
    with pytest.raises(InputError, match="cannot be read as depth"):
        score_video(request, FeatureModels(), SILENT, open_judge=lambda: pytest.fail("The judge was opened."))


def test_in_a_benchmark_a_bad_geometry_file_fails_only_the_dimensions_that_need_it(score_request, tmp_path):
    (tmp_path / "bad.npz").write_text("not an archive")
    request = replace(score_request, geometry_file=tmp_path / "bad.npz", for_benchmark=True)
    scores = score_video(request, FeatureModels(), SILENT).score.scores
    assert "cannot be read as depth" in scores["spatial_epipolar"].reason
    assert scores["spatial_epipolar"].lacks == "input"
    assert scores["rendering_lighting"].value > 0.9
    assert "It needs a VLM" in scores["state_progress"].reason


def test_the_judge_checks_the_trigger_and_gives_the_ratings(score_request, cache):
    judge = MemoryJudge(ScriptedVLM(belief=lambda pictures, question: 0.9), reasoner=None, store=cache)
    score = score_video(score_request, FeatureModels(), SILENT, open_judge=lambda: judge).score
    assert list(score.scores) == score_request.dimensions
    assert score.triggered is True
    assert score.scores["state_progress"].value is not None
    assert score.models == {"vlm": "scripted"}


def test_a_version_1_measurement_is_finished_without_redoing_its_scores(cache):
    path = VERSION_1 / "measured_run" / "cases" / "88d4c1bbf6912f7d11cc0d9aee4b5242.json"
    saved = Measurement.load(path, cache)
    kept = {name: DimensionScore(value=0.5) for name in saved.names if name != "rendering_lighting"}
    unfinished = saved.but(scores=kept)
    finished = unfinished.take(FeatureModels(), cache, SILENT)
    assert (saved.stage, unfinished.stage, finished.stage) == (None, "measure", None)
    # That release rounded colours differently when it decoded a clip.
    saved_score = saved.scores["rendering_lighting"].value
    assert finished.scores["rendering_lighting"].value == pytest.approx(saved_score, abs=1e-4)
    assert {name: finished.scores[name] for name in kept} == kept


def test_a_mirrored_camera_is_far_from_every_view():
    _, geometry = visit()
    poses = geometry.camera_to_world.copy()
    poses[1] = poses[0] @ np.diag([-1, 1, 1, 1])
    assert replace(geometry, camera_to_world=poses).view_distance(0, 1) == pytest.approx(np.pi)


def test_a_story_folder_gives_its_prompts_and_the_times_of_its_shots(tmp_path):
    film, context = read_rendered_story(VERSION_1 / "story")
    assert film.name == "film.mp4"
    assert len(context.captions) == 3
    assert context.bounds == pytest.approx((1 / 3, 2 / 3), abs=0.1)
    with pytest.raises(InputError, match="not the folder of a rendered story"):
        read_rendered_story(tmp_path)
