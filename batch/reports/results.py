"""The saved results of a run: how it was set up, and for each case what the judge answered."""

from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from ...backends.vlm.request_count import RequestCount
from ...memory.geometry import PoseConvention
from ...pipeline.record import Settings
from ...state.values import Document, FrameHash, FrozenMap, Value
from ..benchmarks.registry import BenchmarkName, find_benchmark
from ..cases import DECIDING_KINDS, CheckKind, can_be_scored
from ..conditions import UNKNOWN, Condition, labelled_name, unlabelled_condition
from ..exchange.clips import UnusedClips
from ..methods import conditions_of
from ..preflight.judge import JudgeStanding
from ..tasks.generation import HistoryClip
from ..tasks.judging import JudgeProtocol, asks_in_one_call

RESULTS_FILE = "results.json"
SETUP_FILE = "run.json"
CASES_FOLDER = "cases"

CaseStatus = Literal["scored", "no_clip", "unscored"]
FailedStage = Literal["input", "parse", "update", "edit", "render"]


class Generation(Value):
    """Everything that makes two runs' clips differ."""

    method: str
    probe: str = ""
    """The published probe that was sent, which states the ending."""
    models: FrozenMap[str] = Field(default_factory=dict)
    """The models as they were asked for, by role."""
    settings: Settings | None = None
    """None where the loop does not make the clips."""
    seed: int | None = None
    """The seed that a workflow or function was given, or that a folder's clips were made with."""
    self_check: bool = False
    trust_history: bool = False
    condition: Condition = UNKNOWN
    """What the video model was told."""
    exported_by: str = ""
    """The built-in method from whose exported inputs the clips were made elsewhere. `models` are then its models."""


class Setup(Document):
    """The settings of a run, which are saved as `run.json`."""

    format: Literal["worldstate/run@1"] = "worldstate/run@1"
    benchmark: BenchmarkName
    dataset: str = ""
    generation: Generation
    judge: str = ""
    protocol: JudgeProtocol = "official"
    judge_frames: int | None = None
    poses: PoseConvention | None = None
    one_call: bool = False
    """Whether the judge was asked all of a case's questions in one request."""

    @property
    def has_earlier_protocol(self) -> bool:
        """Returns whether an earlier release asked each question separately, where this one would make one call."""
        return asks_in_one_call(self.protocol) and not self.one_call

    @property
    def protocol_name(self) -> str:
        """Returns the protocol as reports name it. Runs were judged alike only if this is the same."""
        return f"per-question {self.protocol}" if self.has_earlier_protocol else self.protocol

    @field_validator("generation")
    @classmethod
    def _with_condition(cls, generation: Generation, info: ValidationInfo) -> Generation:
        """Fills in the condition of a setup that was saved without one."""
        if "condition" in generation.model_fields_set or "benchmark" not in info.data:
            return generation
        return generation.but(condition=_infer_condition(generation, info.data["benchmark"]))


def _infer_condition(generation: Generation, benchmark_name: str) -> Condition:
    """Returns the condition that a method's name implies, which is all that earlier releases saved of it."""
    methods = find_benchmark(benchmark_name).methods
    is_built_in = generation.settings is not None
    for method in methods:
        is_labelled = generation.method.endswith(labelled_name("", method.condition.name))
        if is_labelled or (is_built_in and generation.method == method.name):
            return method.condition
    return unlabelled_condition(conditions_of(methods))


class GradedAnswer(Value):
    """The judge's answer to one question, and whether it was the expected one."""

    kind: CheckKind
    question: str = ""
    expected: str = ""
    answer: str | None = None
    passed: bool | None
    """None where it was not scored."""
    probability: float | None = None
    reason: str = ""
    """Why it was not scored, or else the reason that the judge gave."""


class Row(Value):
    """What became of one case."""

    id: str
    category: str
    pair: str | None = None
    types: FrozenMap[str] = Field(default_factory=dict)
    status: CaseStatus
    reason: str = ""
    """Why it has no clip, or is unscored."""
    failed_stage: FailedStage | None = None
    marks: tuple[GradedAnswer, ...] = ()
    rates: FrozenMap[float] = Field(default_factory=dict)
    """The scores, from 0 to 1, that are not worked out from `marks`."""
    dimensions: tuple[str, ...] = ()
    """The dimensions that it could be measured on. One that has no rate found nothing to measure."""
    lacking: FrozenMap[str] = Field(default_factory=dict)
    """The dimensions that were not computed, each with the remedy."""
    gated: bool | None = None
    """For a measured case, whether its rates count as reliable only if its trigger happened."""
    camera_control: bool | None = None
    """For a camera action that the loop filmed, whether the renderer was given its path as well as its prompt."""
    clip_seconds: float | None = None
    """For a camera action, how long its video lasts."""
    plot: FrameHash | None = None
    prompt: str = ""
    expected: str = ""
    draft: bool = False
    history: tuple[HistoryClip, ...] = ()
    image: FrameHash | None = None
    clip: FrameHash | None = None
    job: FrameHash | None = None
    """The name of its generation task's file in the run's `cases` folder."""
    seconds: FrozenMap[float] = Field(default_factory=dict)
    """The time that each stage took."""
    requests: FrozenMap[RequestCount] = Field(default_factory=dict)
    """The requests that were made for it, by role. Where cases share their work, the first of them has these."""
    all_requests_counted: bool = False

    def passes(self, *kinds: CheckKind) -> list[bool]:
        """Returns, for each scored question of these kinds, whether it passed."""
        return [graded.passed for graded in self.marks if graded.kind in kinds and graded.passed is not None]

    @property
    def unit(self) -> str:
        """Returns the id of what is resampled as a whole: the pair of a twin, or else the case itself."""
        return self.pair or self.id

    @property
    def failed(self) -> bool:
        """Returns whether the case has no clip, or was scored and failed a deciding question."""
        if self.status == "scored":
            return not all(self.passes(*DECIDING_KINDS))
        return self.status == "no_clip"


class Results(Document):
    """A run's setup and a row for each of its cases, which are saved as `results.json`."""

    format: Literal["worldstate/results@1"] = "worldstate/results@1"
    setup: Setup
    models: FrozenMap[str] = Field(default_factory=dict)
    """The models that ran, by role."""
    versions: FrozenMap[str] = Field(default_factory=dict)
    judge_chose: bool = False
    """Whether the judge is also the model that chose among attempts."""
    rows: tuple[Row, ...]
    unused_clips: UnusedClips = UnusedClips()
    """Where the clips came from a folder, its other videos."""
    judge_standing: JudgeStanding | None = None
    """None if no case has questions, or if the results come from an official tool or a release that did not say."""

    @property
    def judge(self) -> str:
        """Returns the judge's name, as reports give it."""
        if self.models.get("judge"):
            return self.models["judge"]
        return self.setup.judge or "the official tool's"

    @property
    def condition(self) -> Condition:
        """Returns what the video model was told: the prompt's name, and whether it states the ending."""
        return self.setup.generation.condition

    @property
    def seed(self) -> int | None:
        """Returns the seed that the clips were made with, or None if nothing says what it was."""
        generation = self.setup.generation
        return generation.settings.seed if generation.settings else generation.seed

    @property
    def has_only_errors(self) -> bool:
        """Returns whether an error stopped every case before it had any answer or measurement."""
        return all(row.reason and not row.marks and not row.rates for row in self.rows)


def status_of(marks: tuple[GradedAnswer, ...]) -> CaseStatus:
    """Returns whether these answers are enough to score a case."""
    passes = [(graded.kind, graded.passed) for graded in marks]
    return "scored" if can_be_scored(passes) else "unscored"
