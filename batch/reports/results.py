"""A run's results: how it was set up, and for each case what the judge answered."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from ...memory.dimensions import substitutions
from ...memory.geometry import Poses
from ...memory.score import UNLIKE
from ...pipeline.record import Settings
from ...state.values import Document, FrameHash, FrozenMap, Value
from ..cases import MEASURED, Benchmark, CheckKind
from ..tasks.generation import HistoryClip
from ..tasks.judging import Protocol

FILE = "results.json"
FEW = 20
Status = Literal["scored", "no_clip", "unscored"]
Blame = Literal["input", "parse", "update", "edit", "render"]

DECIDING: tuple[CheckKind, ...] = ("exposure", "state", "violation", "outcome", "counter")
"""The other checks are recorded beside the scores."""


class Generation(Value):
    """What makes two runs' clips differ."""

    method: str
    probe: str = ""
    """The published probe that was sent, which states the ending."""
    models: FrozenMap[str] = Field(default_factory=dict)
    """As they were asked for, by role."""
    settings: Settings | None = None
    """None where the loop does not make the clips."""
    seed: int | None = None
    self_check: bool = False
    trust_history: bool = False


class Setup(Document):
    format: Literal["worldstate/run@1"] = "worldstate/run@1"
    benchmark: Benchmark
    dataset: str = ""
    generation: Generation
    judge: str = ""
    protocol: Protocol = "official"
    judge_frames: int | None = None
    poses: Poses | None = None


class GradedAnswer(Value):
    kind: CheckKind
    question: str = ""
    expected: str = ""
    answer: str | None = None
    passed: bool | None
    """None where it was not scored."""
    probability: float | None = None
    reason: str = ""


class Row(Value):
    id: str
    category: str
    pair: str | None = None
    types: FrozenMap[str] = Field(default_factory=dict)
    status: Status
    reason: str = ""
    """Why it has no clip, or is unscored."""
    failed_stage: Blame | None = None
    marks: tuple[GradedAnswer, ...] = ()
    rates: FrozenMap[float] = Field(default_factory=dict)
    """From 0 to 1, where they are not worked out from marks."""
    dimensions: tuple[str, ...] = ()
    """Those that it could be measured on. One that has no rate found nothing to measure."""
    lacking: FrozenMap[str] = Field(default_factory=dict)
    """Those that were not computed, and the remedy."""
    plot: FrameHash | None = None
    prompt: str = ""
    expected: str = ""
    draft: bool = False
    history: tuple[HistoryClip, ...] = ()
    image: FrameHash | None = None
    clip: FrameHash | None = None
    job: FrameHash | None = None
    """Its file in the run's `cases` folder."""
    seconds: FrozenMap[float] = Field(default_factory=dict)

    def passes(self, *kinds: CheckKind) -> Iterator[bool]:
        return (mark.passed for mark in self.marks if mark.kind in kinds and mark.passed is not None)

    @property
    def failed(self) -> bool:
        return self.status == "no_clip" or (self.status == "scored" and not all(self.passes(*DECIDING)))


class Results(Document):
    format: Literal["worldstate/results@1"] = "worldstate/results@1"
    setup: Setup
    models: FrozenMap[str] = Field(default_factory=dict)
    """Those that ran, by role."""
    versions: FrozenMap[str] = Field(default_factory=dict)
    judge_chose: bool = False
    """Whether the judge is also the model that chose among attempts."""
    rows: tuple[Row, ...]

    @property
    def judge(self) -> str:
        return self.models.get("judge") or self.setup.judge or "the official tool's"

    @property
    def notes(self) -> list[str]:
        """What a reader must know before quoting the scores."""
        notes = {
            "Draft: these clips are animatics, not a video model's.": any(row.draft for row in self.rows),
            "The judge is also the model that chose among attempts, which flatters the scores.": self.judge_chose,
            f"The {self.setup.generation.probe} probe states the ending in its prompt.": self.setup.generation.probe,
        }
        if (count := len({row.pair or row.id for row in self.rows if row.status != "unscored"})) in range(1, FEW):
            notes[f"With {count} to draw from, the bootstrap intervals are too narrow to trust."] = True
        if self.setup.benchmark in MEASURED:
            lacking = {name: reason for row in self.rows for name, reason in row.lacking.items()}
            counted = Counter(name for row in self.rows for name in row.lacking)
            said = [f"{name} was not computed for {counted[name]} cases. {reason}" for name, reason in lacking.items()]
            said += [f"Extrinsics were read as {self.setup.poses}."] * (self.setup.benchmark == "mbench")
            notes |= dict.fromkeys([*said, *substitutions(self.models), UNLIKE], True)
        return [note for note, holds in notes.items() if holds]


def status_of(marks: tuple[GradedAnswer, ...]) -> Status:
    """A failed exposure settles a case. Otherwise every deciding question needs its answer."""
    if any(mark.kind == "exposure" and mark.passed is False for mark in marks):
        return "scored"
    return "scored" if marks and all(mark.passed is not None for mark in marks if mark.kind in DECIDING) else "unscored"
