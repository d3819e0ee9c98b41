"""The memory score of one video, for the node and the command."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from ..backends.protocols import VLM, Monitor, Reasoner
from ..errors import InputError
from ..judge.checklist import FRAMES, judge_challenge
from ..media.store import Store
from ..media.video import spread
from ..state.checklist import Checklist
from ..state.values import Document, FrozenMap
from .dimensions import MBENCH, MEASURES, RATINGS, STORY, SUBSETS, measure, rated, rating, substitutions, trigger
from .footage import Footage, Score, VideoContext

UNLIKE = "These scores cannot be compared with MBench's leaderboard or the papers' tables."
DRAFT = "Draft: this film is an animatic, so its scores say nothing of a model."


class MemoryScore(Document):
    format: Literal["worldstate/memory@1"] = "worldstate/memory@1"
    scores: FrozenMap[Score]
    """At most 1. A cosine can be negative."""
    triggered: bool | None = None
    """Whether anything left and came back. Without that, a high score shows nothing."""
    models: FrozenMap[str] = Field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        said = {
            None: "No VLM checked whether anything leaves and comes back.",
            False: "Nothing leaves and comes back, so the M-Score is 0.",
        }
        return [*filter(None, [said.get(self.triggered)]), *substitutions(self.models), UNLIKE]

    def rows(self) -> list[list[str]]:
        return [
            [
                name,
                f"{100 * score.value:.1f}"
                if score.value is not None
                else f"{'not computed' if score.lacks else 'no score'}. {score.reason}",
            ]
            for name, score in self.scores.items()
        ]

    def describe(self) -> str:
        return "\n".join([*(": ".join(row) for row in self.rows()), *self.notes])


def chosen(names: Sequence[str]) -> list[str]:
    """Dimensions or groups of them. None means all."""
    groups = {**SUBSETS, "story": STORY, **{name: (name,) for name in (*MBENCH, *STORY)}}
    for name in (name for name in names if name not in groups):
        raise InputError(f"There is no dimension '{name}'. Choose from: {', '.join(groups)}.")
    return list(dict.fromkeys(each for name in names or groups for each in groups[name]))


def _subset(names: Sequence[str], brief: VideoContext) -> str:
    """Whose trigger is asked. The causal one is the most general."""
    subsets = [subset for subset, members in SUBSETS.items() if set(members) & set(names)]
    return subsets[0] if len(subsets) == 1 else "object" if brief.subject else "causal"


def score_video(
    footage: Footage,
    names: Sequence[str],
    vlm: VLM | None,
    store: Store,
    monitor: Monitor,
    reasoner: Reasoner | None = None,
) -> MemoryScore:
    scores, brief, triggered = (
        measure(footage, [name for name in names if name in MEASURES], monitor),
        footage.brief,
        None,
    )
    ratings = [name for name in names if name in RATINGS]
    scores |= dict.fromkeys(
        ratings, Score(reason="It needs a VLM, and the prompts that made the video.", lacks="input")
    )
    if vlm:
        ratings = ratings if brief.captions else []
        questions = (
            trigger(_subset(names, brief), brief),
            *(rating(name, brief) for name in ratings),
        )
        frames = [footage.frames[index] for index in spread(range(len(footage.frames)), FRAMES)]
        verdict = judge_challenge(vlm, store, frames, Checklist(questions=questions), monitor, reasoner)
        challenge, *answers = verdict.answers
        triggered = None if challenge.status == "unscored" else challenge.status == "pass"
        for name, answer in zip(ratings, answers, strict=True):
            scores[name] = Score(value=rated(name, answer.answer)) if answer.answer else Score(reason=answer.reason)
    models = {**footage.features.used, **({"vlm": vlm.name} if vlm else {})}
    return MemoryScore(scores={name: scores[name] for name in names}, triggered=triggered, models=models)
