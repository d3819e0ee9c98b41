"""The list of dimensions: which function measures each one, or what a VLM is asked for it, and how they are grouped."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from ..backends.catalogue import catalogue
from ..backends.features import MissingRequirement
from ..backends.protocols import SILENT, Monitor
from ..errors import InputError
from ..state.checklist import Question
from .dimension_score import DimensionScore
from .footage import Footage, VideoContext
from .measures import camera, entities, environment, semantic

MEASURES: dict[str, Callable[[Footage], DimensionScore]] = {
    "human_identity_consistency": entities.human_identity,
    "human_appearance_consistency": entities.human_appearance,
    "object_texture_consistency": entities.object_texture,
    "object_geometry_consistency": entities.object_geometry,
    "spatial_epipolar": environment.spatial_epipolar,
    "spatial_reprojection": environment.spatial_reprojection,
    "rendering_lighting": environment.rendering_lighting,
    "rendering_style": environment.rendering_style,
    "prompt_interaction": semantic.prompt_interaction,
    "camera_interaction": camera.camera_interaction,
    "aesthetic": semantic.aesthetic,
    "prompt_following": semantic.prompt_following,
    "consistency": semantic.consistency,
}
"""The dimensions that are computed from the frames, each with its function."""

RATINGS = {
    "state_progress": "How fully does the change that it describes take place, from 1 (not at all) to 5 (fully)?",
    "progress_correctness": "How physically plausible is the change, from 1 (impossible) to 5 (wholly plausible)?",
}
"""The dimensions that a VLM rates, each with its question."""

SUBSETS = {
    "human": ("human_identity_consistency", "human_appearance_consistency"),
    "object": ("object_texture_consistency", "object_geometry_consistency"),
    "environment": ("spatial_epipolar", "spatial_reprojection", "rendering_lighting", "rendering_style"),
    "causal": (*RATINGS, "prompt_interaction", "camera_interaction"),
}
"""MBench's four subsets, each with its dimensions."""

MBENCH_DIMENSIONS = tuple(chain.from_iterable(SUBSETS.values()))
GEOMETRY_DIMENSIONS = ("object_geometry_consistency", "spatial_epipolar", "spatial_reprojection", "camera_interaction")
"""The dimensions that need depth and camera poses."""
STORY_DIMENSIONS = ("aesthetic", "prompt_following", "consistency")

_TRIGGER_EVENTS = {
    "human": "a person goes out of sight and later comes back",
    "object": "the {subject} goes out of sight and later comes back",
    "environment": "the camera leaves a view and later returns to it",
    "causal": "something is hidden or out of view for a while, and is then seen again",
}
_MAX_CAPTION_CHARACTERS = 1700


def select_dimensions(names: Sequence[str]) -> list[str]:
    """Returns the dimensions that `names` asks for, singly or by group. No names means all of them."""
    choices: dict[str, Sequence[str]] = {**SUBSETS, "story": STORY_DIMENSIONS}
    for dimension in (*MBENCH_DIMENSIONS, *STORY_DIMENSIONS):
        choices[dimension] = [dimension]
    dimensions: list[str] = []
    for name in names or choices:
        if name not in choices:
            raise InputError(f"There is no dimension '{name}'. Choose from: {', '.join(choices)}.")
        dimensions += choices[name]
    return list(dict.fromkeys(dimensions))


def measure_dimensions(footage: Footage, names: Iterable[str], monitor: Monitor = SILENT) -> dict[str, DimensionScore]:
    """Measures dimensions from MEASURES. One whose model or input is missing gets a reason in place of a value."""
    scores = {}
    for name in names:
        monitor.report(f"Measuring {name}")
        try:
            scores[name] = MEASURES[name](footage)
        except MissingRequirement as missing:
            scores[name] = DimensionScore(reason=str(missing), lacks=missing.kind)
    return scores


def trigger_question(subset: str, context: VideoContext) -> Question:
    """Returns the question of whether a video tests memory at all: whether anything leaves and comes back."""
    event = _TRIGGER_EVENTS[subset].format(subject=context.subject or "main object")
    return Question(text=f"Does this happen in the video: {event}?", group="exposure")


def rating_question(name: str, context: VideoContext) -> Question:
    """Returns the question that has a VLM rate one of RATINGS from 1 to 5."""
    captions = " ".join(context.captions)[:_MAX_CAPTION_CHARACTERS]
    text = f'The video was to show this: "{captions}"\n{RATINGS[name]}'
    return Question(text=text, options=("1", "2", "3", "4", "5"), expected="5")


def rating_to_score(name: str, answer: str) -> float:
    """Converts a rating from 1 to 5 into a score. Progress runs from 0 to 1, and correctness from 0.2 to 1."""
    if name == "state_progress":
        return (int(answer) - 1) / 4
    return int(answer) / 5


def m_score(coverage: np.ndarray, reliability: np.ndarray) -> np.ndarray:
    """Returns MBench's M-Score: the harmonic mean of coverage and reliability, or 0 unless both are positive."""
    both_positive = (coverage > 0) & (reliability > 0)
    safe_sum = np.where(both_positive, coverage + reliability, 1)
    return np.where(both_positive, 2 * coverage * reliability / safe_sum, 0.0)


def substitution_notes(models: Mapping[str, str]) -> list[str]:
    """Returns a note that names each model, by role, that is not the published one. If all are, the list is empty."""
    replaced = []
    for role, entry in catalogue().measures.items():
        if role in models and models[role] != entry.same:
            replaced.append(f"{models[role]} for {entry.official}")
    if not replaced:
        return []
    return [f"Other models than the published ones: {'; '.join(replaced)}."]
