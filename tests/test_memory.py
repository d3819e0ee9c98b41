"""Each dimension against its own fault."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers as tf
from PIL import Image, ImageFilter

from support.chat_server import chat_server, completion_response, text_of
from support.rooms import COUNT, add_sample, save_geometry, visit
from worldstate.backends.features import FeatureModels
from worldstate.errors import InputError
from worldstate.media.colour import apply_grade
from worldstate.media.video import sample_frames, write_video
from worldstate.memory.dimensions import measure_dimensions
from worldstate.memory.footage import VideoContext, read_footage
from worldstate.memory.geometry import read_geometry


@pytest.fixture(scope="module")
def features():
    return FeatureModels()


def scores(features, frames, names, geometry=None, **context):
    found = measure_dimensions(read_footage(lambda: frames, VideoContext(**context), features, geometry), names.split())
    return [score.value if score.value is not None else score.reason for score in found.values()]


def later(frames, change):
    return [change(frame) if index >= len(frames) / 2 else frame for index, frame in enumerate(frames)]


def test_a_room_that_warps_lowers_the_spatial_scores(features, tmp_path):
    frames, geometry = visit()
    file, names = save_geometry(tmp_path / "results.npz", geometry), "spatial_epipolar spatial_reprojection"
    read = read_geometry(file, "world-to-camera", 40)
    warped = later(
        frames, lambda frame: frame.transform(frame.size, Image.Transform.AFFINE, (0.9, 0.08, 8, 0.06, 0.88, 0))
    )
    true, wrong = (scores(features, each, names, read) for each in (frames, warped))
    assert min(true) > 0.9 and max(wrong) < 0.6
    assert scores(features, frames, names, read_geometry(file, "camera-to-world", 40))[1] != pytest.approx(
        true[1], abs=0.2
    )


def test_a_recoloured_object_lowers_texture_and_a_reshaped_one_geometry(features):
    names = "object_texture_consistency object_geometry_consistency"
    visits = visit(), visit(colour=(30, 70, 220)), visit(size=(0.6, 1.7, 0.6))
    same, recoloured, reshaped = (
        scores(features, frames, names, geometry, subject="ball") for frames, geometry in visits
    )
    assert same[0] > 0.8 and recoloured[0] < same[0] - 0.05
    assert same[1] == recoloured[1] > 0.85 and reshaped[1] < 0.6


def test_a_point_is_followed_and_segmented_as_the_scenes_own_masks_have_it(features):
    frames, geometry = visit(size=(0.6, 1.7, 0.6))
    kept = [0, COUNT // 2, COUNT - 1]
    few = replace(geometry, **{name: array[kept] for name, array in vars(geometry).items()})
    point = tuple((np.argwhere(few.masks[0]).mean(axis=0)[::-1] / few.size).tolist())
    (true,), (found,) = (
        scores(features, frames, "object_geometry_consistency", each, subject="ball", point=point)
        for each in (few, replace(few, masks=None))
    )
    assert found == pytest.approx(true, abs=0.1)


def test_a_tint_lowers_lighting_and_grain_lowers_style(features):
    frames, noise = visit()[0][::2], np.random.default_rng(0).normal(0, 40, (200, 320, 3))
    tinted = later(frames, lambda frame: apply_grade(frame, np.diag([1, 0.8, 0.5, 0])[:3]))
    grainy = later(frames, lambda frame: Image.fromarray((frame + noise).clip(0, 255).astype(np.uint8)))
    same = scores(features, frames, "rendering_lighting rendering_style")
    assert min(same) > 0.97
    assert scores(features, tinted, "rendering_lighting")[0] < 0.85
    assert scores(features, grainy, "rendering_style")[0] < same[1] - 0.03


def test_a_reversed_camera_lowers_camera_interaction(features):
    frames, geometry = visit()
    commands = ("left_then_right_25s", "right_then_left_25s", "static_10s")
    right, reverse, moved = (scores(features, frames, "camera_interaction", geometry, camera=c)[0] for c in commands)
    assert right > 0.9 and reverse < -0.9 and moved < 0.1
    assert "one of" in scores(features, frames, "camera_interaction", geometry, camera="left_than_right")[0]


def test_swapped_prompts_a_blur_and_a_change_of_cast_lower_their_scores(features, cup):
    flask, blocks = sample_frames(cup, 2), visit()[0][:2]
    captions, names = (
        ("a hand holds a black flask", "coloured blocks and a red ball"),
        "prompt_interaction prompt_following",
    )
    told, swapped = (scores(features, flask + blocks, names, captions=each) for each in (captions, captions[::-1]))
    assert all(right > wrong + 0.05 for right, wrong in zip(told, swapped, strict=True))
    blurred = [frame.filter(ImageFilter.GaussianBlur(8)) for frame in flask]
    sharp, soft = (scores(features, frames, "aesthetic consistency", captions=captions) for frames in (flask, blurred))
    assert soft[0] < sharp[0] and scores(features, flask + blocks, "consistency", captions=captions)[0] < sharp[1] - 0.2


def save_detector(folder):
    torch.manual_seed(0)
    words = {word: n for n, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "face", "person"])}
    backbone = tf.SwinConfig(embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, window_size=2, out_indices=[2, 3, 4])
    text = {"model_type": "bert", "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "vocab_size": 8}
    sizes = {
        "d_model": 32,
        "encoder_layers": 1,
        "decoder_layers": 2,
        "encoder_ffn_dim": 8,
        "decoder_ffn_dim": 8,
        "num_queries": 2,
    }
    config = tf.GroundingDinoConfig(backbone_config=backbone, text_config=text, **sizes)
    tf.GroundingDinoForObjectDetection(config).save_pretrained(folder)
    images = tf.GroundingDinoImageProcessor(size={"shortest_edge": 128, "longest_edge": 256})
    tf.GroundingDinoProcessor(images, tf.BertTokenizer(vocab=words)).save_pretrained(folder)
    return str(folder)


@pytest.mark.slow
def test_people_are_found_by_the_detector_and_compared_on_return(tmp_path, monkeypatch):
    """Random weights see a face anywhere, so the middle frame's is taken away."""
    monkeypatch.setattr("worldstate.backends.features._DETECTION_THRESHOLD", -1)
    features, frames = FeatureModels({"detector": save_detector(tmp_path)}), [visit()[0][index] for index in (0, 10, 0)]
    asked, find = [], features.detect

    def found(picture, name):
        left, top, right, bottom = find(picture, name)
        asked.append((name, left < right and top < bottom))
        return None if len(asked) % 3 == 2 else (170, 110, 250, 190)

    monkeypatch.setattr(features, "detect", found)
    assert scores(features, frames, "human_identity_consistency human_appearance_consistency") == pytest.approx(
        [1, 1], abs=1e-3
    )
    assert asked == [("face", True)] * 3 + [("person", True)] * 3
    assert scores(features, [*frames[:2], frames[1]], "human_identity_consistency")[0] < 0.8


def test_a_pickle_or_a_wrong_shape_is_refused(tmp_path):
    for depth in (np.array([{}, {}], object), np.ones((2, 4)), np.ones((2, 0, 0))):
        np.savez(tmp_path / "r.npz", depth=depth, intrinsics=[np.eye(3)] * 2, extrinsics=[np.eye(4)[:3]] * 2)
        with pytest.raises(InputError, match="cannot be read as depth"):
            read_geometry(tmp_path / "r.npz", "world-to-camera", 40)


@pytest.fixture
def judged(cli, tmp_path, monkeypatch):
    """With a judge that agrees to everything, and no feature model to be had."""

    def missing(name, *_):
        raise InputError(f"Get {name}.")

    monkeypatch.setattr("worldstate.backends.features.model_folder", missing)

    def run(model="mine"):
        where = ("--videos", tmp_path / "set" / "models" / model, "--out", tmp_path / model, "--judge", "profile:mock")
        with chat_server(
            lambda body: completion_response("4" if "from 1" in text_of(body) else "Yes"), tmp_path / "profiles.toml"
        ) as seen:
            return cli("bench", "judge", tmp_path / "set", *where, "--json").json, seen

    return run


def test_frozen_clips_are_reliable_and_have_a_low_m_score(judged, cli, tmp_path):
    frames, geometry = visit()
    for number in range(4):
        add_sample(tmp_path / "set", "environment", f"e{number}", frames, model="moving")
        add_sample(
            tmp_path / "set",
            "environment",
            f"e{number}",
            frames[:1] * COUNT if number else frames,
            geometry=None if number else geometry,
        )
    add_sample(tmp_path / "set", "causal", "c", frames)
    found, _ = judged()
    lighting = found["memory"]["rendering_lighting"]
    assert lighting["coverage"] == 25 and min(lighting["reliability"], lighting["score"]) > 97
    assert found["overall"]["rendering_lighting"] == pytest.approx(
        2 * 25 * lighting["reliability"] / (25 + lighting["reliability"])
    )
    assert [found["memory"][name]["reliability"] for name in ("state_progress", "progress_correctness")] == [75, 80]
    assert found["overall"]["rendering_style"] is None and "Get resnet-50" in str(found["notes"])
    assert "spatial_epipolar was not computed for 3 cases. It needs depth" in str(found["notes"])
    assert judged() == (found, []) and "Scores over time" in (tmp_path / "mine" / "report.html").read_text()
    judged("moving")
    assert (
        cli("bench", "compare", tmp_path / "mine", tmp_path / "moving", "--json").json["rendering_lighting"]["delta"]
        > 55
    )


def test_setting_a_has_a_case_for_each_action_and_no_trigger(judged, tmp_path):
    frames, geometry = visit()
    for action in ("left_then_right_10s", "static_10s"):
        add_sample(tmp_path / "set", "causal", "c", frames, action, geometry)
    add_sample(tmp_path / "set", "causal", "absent", condition="none")
    found, seen = judged()
    assert (found["counts"]["scored"], found["counts"]["no_clip"]) == (2, 1) and all(
        "from 1" in text_of(b) for b in seen
    )
    assert found["memory"]["camera_interaction"]["m_score"] is None and 30 < found["overall"]["camera_interaction"] < 37


def test_setting_t_and_st_bench_are_generated_as_stories(cli, tmp_path):
    add_sample(tmp_path / "t", "environment", "e")
    (tmp_path / "st").mkdir()
    (tmp_path / "st" / "tale.json").write_text(
        '{"scenes": [{"video_prompts": ["red", "red light"], "cut": [true, true]}]}'
    )
    for name, length in (("t", 5 * 4 + 1), ("st", 10)):
        cli(
            "bench",
            "run",
            tmp_path / name,
            "--method",
            "story",
            "--out",
            tmp_path / f"{name}-run",
            "--length",
            5,
            "--width",
            96,
        )
        (film,) = (tmp_path / f"{name}-run" / "cases" / "clips").iterdir()
        assert (
            len(sample_frames(film, 32)) == length
            and "storyboard is not" in (film.parents[2] / "report.html").read_text()
        )


def test_the_command_scores_a_video_and_names_what_it_lacks(cli, tmp_path):
    frames, geometry = visit()
    write_video(tmp_path / "v.mp4", frames, 16)
    asked = (
        "memory",
        tmp_path / "v.mp4",
        "--only",
        "spatial_epipolar",
        "--only",
        "rendering_lighting",
        "--no-judge",
        "--json",
    )
    assert cli(*asked).json["scores"]["spatial_epipolar"]["lacks"] == "input"
    found = cli(*asked, "--geometry", save_geometry(tmp_path / "r.npz", geometry), "--out", tmp_path / "out").json
    assert (
        found["scores"]["spatial_epipolar"]["value"] > 0.85
        and len(found["scores"]["rendering_lighting"]["series"]) == COUNT
    )
    assert (tmp_path / "out" / "memory.png").is_file()
