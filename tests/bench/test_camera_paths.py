"""Camera commands: how they are read, and whether their paths and control frames go the way that they say."""

from itertools import pairwise

import cv2
import numpy as np
import pytest

from support.pictures import RED, flat
from worldstate.backends.catalogue import catalogue
from worldstate.backends.features import FeatureModels
from worldstate.backends.keyframes import vace_controls
from worldstate.backends.protocols import SILENT, RenderRequest
from worldstate.batch.tasks.camera import plan_clips
from worldstate.errors import InputError
from worldstate.media.video import write_video
from worldstate.memory.footage import Footage, VideoContext
from worldstate.memory.geometry import scene_geometry
from worldstate.memory.measures.camera import camera_interaction
from worldstate.memory.scoring import ScoreRequest, VideoFile, score_video
from worldstate.scene.camera_commands import camera_prompt, read_command, require_command
from worldstate.scene.motion import render_staging
from worldstate.scene.stand_in import stage_path
from worldstate.state.scene import Scene, Staging


@pytest.mark.parametrize(
    ("text", "frames", "wording"),
    [
        ("left_then_right_25s", 401, "pans steadily to the left by 90 degrees, then pans steadily to the right by 90"),
        ("right_then_left_45", 401, "right by 45 degrees, then pans steadily to the left by 45 degrees."),
        ("forward_then_backward_10s", 161, "moves steadily forward by 4 metres, then moves steadily backward by 4"),
        ("right_1080_10s", 161, "the camera pans steadily to the right by 1080 degrees."),
        ("static_2.5s", 41, "the camera stays completely still."),
    ],
)
def test_a_command_has_a_length_and_a_wording(text, frames, wording):
    command = require_command(text)
    prompt = camera_prompt(command.moves, "A quiet room.")
    assert len(command.poses()) == frames
    assert wording in prompt and prompt.endswith(". A quiet room.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("left_than_right_25s", "no camera action"),
        ("left_10s_360", "no camera action"),
        ("left_161f", "no camera action"),
        ("", "no camera action"),
        ("static_10", "write 10s"),
        ("left_0s", "1 to 60 seconds"),
        ("left_600s", "1 to 60 seconds"),
        ("left_0_10s", "1 to 3600 degrees"),
    ],
)
def test_a_command_that_is_not_wholly_understood_is_not_filmed(text, message):
    with pytest.raises(InputError, match=message):
        require_command(text)


def test_the_measure_still_reads_a_command_with_a_suffix_of_the_users_own():
    assert read_command("left_then_right_161f_v2").moves == require_command("left_then_right").moves


def measured(path_of, told):
    times = np.linspace(0, 1, 21)
    geometry = scene_geometry(stage_path(require_command(path_of).cameras(21)), (32, 18), times.tolist())
    footage = Footage([flat(RED)] * 21, times, VideoContext(camera=told), FeatureModels(), geometry)
    return camera_interaction(footage).value


@pytest.mark.parametrize(
    ("command", "other", "others_score"),
    [
        ("left_then_right_25s", "right_then_left_25s", -1),
        ("right_1080_10s", "left_1080_10s", -1),
        ("forward_then_backward_10s", "left_then_right_10s", 0),
        ("static_10s", "left_360_10s", 0),
    ],
)
def test_a_path_scores_one_for_its_own_command_and_not_for_another(command, other, others_score):
    assert measured(command, told=command) == pytest.approx(1, abs=0.001)
    assert measured(command, told=other) == pytest.approx(others_score, abs=0.001)


def test_a_video_is_never_measured_by_the_path_that_it_was_told_to_take(tmp_path):
    write_video(tmp_path / "still.mp4", [flat(RED)] * 3, 16)
    request = ScoreRequest(
        video=VideoFile(tmp_path / "still.mp4"),
        dimensions=["camera_interaction"],
        context=VideoContext(camera="left"),
        staging=stage_path(require_command("left").cameras(3)),
    )
    score = score_video(request, FeatureModels(), SILENT).score.scores["camera_interaction"]
    assert score.value is None and "only the path that was asked for" in score.reason


def test_poses_start_from_the_first_camera_in_opencvs_axes():
    start, turned, back = require_command("left_then_right").poses(3)
    assert start == pytest.approx(np.eye(4)) and back == pytest.approx(np.eye(4))
    assert turned[:3, 2] == pytest.approx([-1, 0, 0]) and turned[:3, 3] == pytest.approx([0, 0, 0])
    assert require_command("forward_then_backward").poses(3)[1, :3, 3] == pytest.approx([0, 0, 4])


def control_flow(text):
    """Returns the optical flow of each step of VACE's depth frames, as its mean x in the left and right halves."""
    cameras = require_command(text).cameras(17)
    request = RenderRequest(flat(RED, (192, 108)), None, "", 17, 0, staging=stage_path(cameras))
    frames, _ = vace_controls(request)
    flows = []
    for before, after in pairwise(np.asarray(frame)[..., 0] for frame in frames[1:]):
        flow = cv2.calcOpticalFlowFarneback(before, after, None, 0.5, 2, 21, 3, 5, 1.1, 0)[..., 0]
        flows.append((flow[:, :96].mean(), flow[:, 96:].mean()))
    return np.array(flows)


def test_the_control_frames_move_against_a_pan_and_outwards_from_an_advance():
    assert np.sign(control_flow("left_then_right_16")).tolist() == [[1, 1]] * 7 + [[-1, -1]] * 8
    assert np.sign(control_flow("right_32")).tolist() == [[-1, -1]] * 15
    assert np.sign(control_flow("forward_then_backward")).tolist() == [[-1, 1]] * 7 + [[1, -1]] * 8


@pytest.mark.parametrize("renderer", ["draft-renderer", "wan2.1-vace-1.3b", "wan2.2-flf-14b", "minimax-h3"])
@pytest.mark.parametrize(("text", "length"), [("left_then_right_25s", 0), ("right_720_10s", 0), ("left_3s", 22)])
def test_the_clips_make_up_the_whole_path_at_each_renderers_rate(renderer, text, length):
    canvas = catalogue().model(renderer).canvas
    command = require_command(text)
    clips = plan_clips(command, canvas, length)
    joined = [clips[0].cameras[0], *(camera for clip in clips for camera in clip.cameras[1:])]
    assert joined == command.cameras(round(command.seconds * canvas.fps) + 1)
    assert all(before.cameras[-1] == after.cameras[0] for before, after in pairwise(clips))
    assert sum(abs(clip.move.turn) for clip in clips) == pytest.approx(sum(abs(move.turn) for move in command.moves))
    longest = canvas.length_for(length) if length else max(canvas.length, canvas.max_length)
    assert max(len(clip.cameras) for clip in clips) <= longest


def test_the_floor_is_painted_at_every_round_heading():
    frames = render_staging(stage_path(require_command("right_360").cameras(25)), (160, 88), 25)
    floor_blues = [frame.colour[-3, 80, 2] for frame in frames]
    assert max(floor_blues) < Scene().floor[2] + 10


def test_a_path_keeps_its_pace_in_a_longer_clip():
    staging = stage_path(require_command("left").cameras(3))
    headings = [frame.camera_to_world[0, 2] for frame in render_staging(staging, (16, 16), 5)]
    assert headings == pytest.approx([0, -(0.5**0.5), -1, -1, -1], abs=1e-5)


def test_a_staging_without_a_path_is_saved_as_it_was_released():
    assert list(Staging(keys=(Scene(),)).model_dump()) == ["keys"]
    staging = stage_path(require_command("left").cameras(3))
    assert Staging.model_validate_json(staging.model_dump_json()) == staging
