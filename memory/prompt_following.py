"""Whether a video follows its prompts and its camera commands; and the three measures of a story."""

import re
from itertools import pairwise
from typing import cast

import numpy as np

from ..backends.features import Lacking
from .footage import CAMERA_ACTIONS, Footage, Score

_WAYS = {"left": (-1, 0, 0), "right": (1, 0, 0), "forward": (0, 0, 1), "backward": (0, 0, -1)}
_QUALITIES = (
    ("a beautiful, well composed picture", "an ugly, badly composed picture"),
    ("a sharp, high quality picture", "a blurry, low quality picture"),
    ("a clean picture with pleasing light", "a noisy picture with poor light"),
)
_STILL = 1e-4


def _vectors(footage: Footage) -> np.ndarray:
    if "text" not in footage.found:
        footage.found["text"] = footage.features.embed(footage.frames, "text")
    return cast(np.ndarray, footage.found["text"])


def _shots(footage: Footage) -> tuple[np.ndarray, list[float]]:
    """Each one's mean frame as a unit vector, and its time."""
    segments = footage.segments()
    means = np.stack([_vectors(footage)[frames].mean(axis=0) for frames in segments])
    return means / np.linalg.norm(means, axis=1, keepdims=True), [footage.times[frames].mean() for frames in segments]


def prompt_interaction(footage: Footage) -> Score:
    segments = footage.segments()
    texts = footage.features.embed_texts(footage.brief.captions)
    pairs = zip(segments, texts, strict=True)
    return Score.over(
        (footage.times[frames].mean(), (_vectors(footage)[frames] @ text).clip(0).mean()) for frames, text in pairs
    )


def camera_interaction(footage: Footage) -> Score:
    """A turn and a step to the same side count alike. A step that goes nowhere scores 0, unless it was told to."""
    import cv2

    command = next((name for name in CAMERA_ACTIONS if re.fullmatch(rf"{name}(_\d.*)?", footage.brief.camera)), None)
    if command is None:
        raise Lacking(f"It needs the camera's command: one of {', '.join(CAMERA_ACTIONS)}.")
    geometry, ways, series = footage.poses, command.split("_then_"), []
    for start, end in pairwise(range(len(footage.frames))):
        step, time = geometry.step(end, start), (footage.times[start] + footage.times[end]) / 2
        pitch, yaw, _ = cv2.Rodrigues(step[:3, :3].copy())[0].ravel()
        move = step[:3, 3] / geometry.scale(start) + (yaw, -pitch, 0)
        size = float(np.linalg.norm(move))
        if command == "static":
            series.append((time, np.exp(-size / 0.01)))
        else:
            series.append((time, move @ _WAYS[ways[int(time * len(ways))]] / size if size > _STILL else 0.0))
    return Score.over(series, none="It has only one frame.")


def aesthetic(footage: Footage) -> Score:
    """How much more each frame is like the better of some opposite descriptions."""
    texts = footage.features.embed_texts([text for pair in _QUALITIES for text in pair])
    leads = _vectors(footage) @ (texts[::2] - texts[1::2]).T
    return Score.over(zip(footage.times, (1 / (1 + np.exp(-100 * leads))).mean(axis=1), strict=True))


def prompt_following(footage: Footage) -> Score:
    shots, times = _shots(footage)
    return Score.over(
        zip(times, (shots * footage.features.embed_texts(footage.brief.captions)).sum(axis=1), strict=True)
    )


def consistency(footage: Footage) -> Score:
    """The mean over all pairs of shots."""
    shots, times = _shots(footage)
    if len(shots) < 2:
        return Score(reason="It has only one shot.")
    return Score.over(zip(times, ((shots @ shots.T).sum(axis=1) - 1) / (len(shots) - 1), strict=True))
