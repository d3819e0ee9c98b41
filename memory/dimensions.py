"""Every dimension, how it is measured, and what a VLM is asked for the rest."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from ..backends.catalogue import catalogue
from ..backends.features import Lacking
from ..backends.protocols import SILENT, Monitor
from ..state.checklist import Question
from . import entities, environment
from . import prompt_following as following
from .footage import Footage, Score, VideoContext

MEASURES: dict[str, Callable[[Footage], Score]] = {
    "human_identity_consistency": entities.human_identity,
    "human_appearance_consistency": entities.human_appearance,
    "object_texture_consistency": entities.object_texture,
    "object_geometry_consistency": entities.object_geometry,
    "spatial_epipolar": environment.spatial_epipolar,
    "spatial_reprojection": environment.spatial_reprojection,
    "rendering_lighting": environment.rendering_lighting,
    "rendering_style": environment.rendering_style,
    "prompt_interaction": following.prompt_interaction,
    "camera_interaction": following.camera_interaction,
    "aesthetic": following.aesthetic,
    "prompt_following": following.prompt_following,
    "consistency": following.consistency,
}
RATINGS = {
    "state_progress": "How fully does the change that it describes take place, from 1 (not at all) to 5 (fully)?",
    "progress_correctness": "How physically plausible is the change, from 1 (impossible) to 5 (wholly plausible)?",
}
SUBSETS = {
    "human": ("human_identity_consistency", "human_appearance_consistency"),
    "object": ("object_texture_consistency", "object_geometry_consistency"),
    "environment": ("spatial_epipolar", "spatial_reprojection", "rendering_lighting", "rendering_style"),
    "causal": (*RATINGS, "prompt_interaction", "camera_interaction"),
}
MBENCH = tuple(name for names in SUBSETS.values() for name in names)
STORY = ("aesthetic", "prompt_following", "consistency")

_CHALLENGES = {
    "human": "a person goes out of sight and later comes back",
    "object": "the {subject} goes out of sight and later comes back",
    "environment": "the camera leaves a view and later returns to it",
    "causal": "something is hidden or out of view for a while, and is then seen again",
}


def measure(footage: Footage, names: Iterable[str], monitor: Monitor = SILENT) -> dict[str, Score]:
    scores = {}
    for name in names:
        monitor.report(f"Measuring {name}")
        try:
            scores[name] = MEASURES[name](footage)
        except Lacking as lack:
            scores[name] = Score(reason=str(lack), lacks="model" if lack.model else "input")
    return scores


def trigger(subset: str, brief: VideoContext) -> Question:
    challenge = _CHALLENGES[subset].format(subject=brief.subject or "main object")
    return Question(text=f"Does this happen in the video: {challenge}?", group="exposure")


def rating(name: str, brief: VideoContext) -> Question:
    told = " ".join(brief.captions)[:1700]
    return Question(text=f'The video was to show this: "{told}"\n{RATINGS[name]}', options=tuple("12345"), expected="5")


def rated(name: str, answer: str) -> float:
    return (int(answer) - 1) / 4 if name == "state_progress" else int(answer) / 5


def m_score(coverage: np.ndarray, reliability: np.ndarray) -> np.ndarray:
    """Their harmonic mean, and 0 unless both are positive."""
    both = (coverage > 0) & (reliability > 0)
    return np.where(both, 2 * coverage * reliability / np.where(both, coverage + reliability, 1), 0.0)


def substitutions(used: Mapping[str, str]) -> list[str]:
    """Where a model that ran is not the published one."""
    roles = catalogue().measures
    swapped = [
        f"{used[role]} for {roles[role].official}" for role in roles if role in used and used[role] != roles[role].same
    ]
    return [f"Other models than the published ones: {'; '.join(swapped)}."] if swapped else []
