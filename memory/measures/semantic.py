"""Measures a video with an image-text model: whether it follows its prompts, looks good, and stays consistent."""

import numpy as np

from ..dimension_score import DimensionScore
from ..footage import Footage

_QUALITY_PAIRS = (
    ("a beautiful, well composed picture", "an ugly, badly composed picture"),
    ("a sharp, high quality picture", "a blurry, low quality picture"),
    ("a clean picture with pleasing light", "a noisy picture with poor light"),
)
_LOGIT_SCALE = 100
"""This turns a difference between two cosines into a logit."""


def prompt_interaction(footage: Footage) -> DimensionScore:
    """Scores the cosine between each frame and its segment's prompt. A negative one counts as 0."""
    segments = footage.segments()
    prompt_embeddings = footage.features.embed_texts(footage.context.captions)
    series = []
    for indices, prompt_embedding in zip(segments, prompt_embeddings, strict=True):
        cosines = footage.frame_embeddings[indices] @ prompt_embedding
        series.append((footage.times[indices].mean(), cosines.clip(min=0).mean()))
    return DimensionScore.from_series(series)


def prompt_following(footage: Footage) -> DimensionScore:
    """Scores the cosine between each shot as a whole and its prompt."""
    times, shot_embeddings = _embed_shots(footage)
    prompt_embeddings = footage.features.embed_texts(footage.context.captions)
    cosines = (shot_embeddings * prompt_embeddings).sum(axis=1)
    return DimensionScore.from_series(zip(times, cosines, strict=True))


def aesthetic(footage: Footage) -> DimensionScore:
    """Scores how much better each frame matches descriptions of a good picture than their opposites."""
    good = footage.features.embed_texts([description for description, _ in _QUALITY_PAIRS])
    bad = footage.features.embed_texts([description for _, description in _QUALITY_PAIRS])
    margins = footage.frame_embeddings @ (good - bad).T
    probabilities = 1 / (1 + np.exp(-_LOGIT_SCALE * margins))
    return DimensionScore.from_series(zip(footage.times, probabilities.mean(axis=1), strict=True))


def consistency(footage: Footage) -> DimensionScore:
    """Scores the mean cosine over all pairs of shots."""
    times, shot_embeddings = _embed_shots(footage)
    other_shots = len(shot_embeddings) - 1
    if other_shots == 0:
        return DimensionScore(reason="It has only one shot.")
    cosines = shot_embeddings @ shot_embeddings.T
    # Each row includes the shot's cosine with itself, which is 1.
    mean_cosines = (cosines.sum(axis=1) - 1) / other_shots
    return DimensionScore.from_series(zip(times, mean_cosines, strict=True))


def _embed_shots(footage: Footage) -> tuple[list[float], np.ndarray]:
    """Returns the middle time of each shot, and the mean embedding of its frames as a unit vector."""
    segments = footage.segments()
    times = [footage.times[indices].mean() for indices in segments]
    means = np.stack([footage.frame_embeddings[indices].mean(axis=0) for indices in segments])
    return times, means / np.linalg.norm(means, axis=1, keepdims=True)
