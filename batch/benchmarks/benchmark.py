"""The interface between the evaluator and a benchmark. Nothing outside a benchmark's own file tests its name."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar

from ...backends.protocols import Monitor
from ...errors import InputError
from ...judge.checklist import judge
from ...judge.questionnaires.questionnaire import Questionnaire
from ...media.files import read_json
from ...media.images import Picture
from ...pipeline.loop import Backends
from ...state.checklist import Checklist, Verdict
from ..cases import MAX_DATASET_BYTES, Case, CheckKind, Dataset
from ..methods import LAST_FRAME, Method, TwinPrompt
from ..reports.results import Results, Row
from ..reports.tables import Column, Heading, Mark, Note, Scores, Table, category_table, type_tables
from ..reports.tallies import Tally
from ..tasks.judging import JudgeProtocol

SUBMISSION_FOLDER = "submission"
"""Where a run keeps its clips in the official layout, if its benchmark writes one."""

JsonReader = Callable[[Path], Any]


def read_dataset_json(file: Path) -> Any:
    """Parses one of a dataset's JSON files."""
    return read_json(file, "dataset", MAX_DATASET_BYTES)


class Benchmark(ABC):
    """How one benchmark is recognised, read, judged, scored and tabulated.

    A subclass sets the attributes that have no value here, and writes `load` and `tallies`. The rest has defaults.
    """

    name: ClassVar[str]
    """As saved files have it."""
    layout: ClassVar[str]
    """What its folder holds, for the message about a folder that no benchmark recognises."""
    methods: ClassVar[tuple[Method, ...]]
    """The built-in methods that apply to it."""
    metrics: ClassVar[dict[str, str]]
    """Each metric's heading in tables, by its key in JSON."""
    meanings: ClassVar[dict[str, str]]
    """What each metric measures, in one sentence, by its key."""
    purpose: ClassVar[str]
    """What it tests, for a reader of a report who has never heard of it."""

    title: ClassVar[str] = ""
    """As a paper's caption spells it, if that differs from `name`."""
    lower_is_better: ClassVar[tuple[str, ...]] = ()
    """The metrics that count faults. For all others, higher is better."""
    terms: ClassVar[dict[str, str]] = {}
    """The meanings of the other words that its tables use."""
    no_clip_effect: ClassVar[str] = "It counts as a failure."
    """What a case without a clip does to the scores."""
    metrics_by_kind: ClassVar[dict[CheckKind, tuple[str, ...]]] = {}
    """The metrics that an answer counts towards, by the kind of its question."""

    detection_order: ClassVar[int] = 0
    """Benchmarks are asked to load a path from the lowest number up. One that is less particular has a higher one."""
    protocols: ClassVar[tuple[JudgeProtocol, ...]] = ("balanced",)
    official_frame_rate: ClassVar[int] = 2
    """The frames a second that the judge sees, under the protocols other than the balanced one."""
    questionnaire: ClassVar[type[Questionnaire] | None] = None
    """The form in which those protocols ask all of a case's questions at once."""
    needs_judge: ClassVar[bool] = True
    """Whether its cases have questions for a VLM."""
    measures_video: ClassVar[bool] = False
    """Whether its scores come from measuring the video, so that its cases have `measured`."""
    pass_fail_metrics: ClassVar[tuple[str, ...]] = ()
    """The metrics that each case either passes or fails. Two runs are compared on them by McNemar's test."""
    category_heading: ClassVar[str] = "Category"
    official_results_file: ClassVar[str] = ""
    """The name of the file that its official tool writes, if `read_official_results` can read it."""

    # Loading

    @abstractmethod
    def load(self, path: Path, read_json: JsonReader) -> Dataset | None:
        """Returns the dataset in this file or folder, or None if it is not in this benchmark's format.

        `read_json` remembers what it has parsed, so that a file is parsed once however many benchmarks look at it.
        """

    def with_actions(self, dataset: Dataset, actions: Sequence[str]) -> Dataset:
        """Returns the cases for these camera actions or, if none is named, for the benchmark's own."""
        if actions:
            raise InputError(f"{dataset.source} has no camera actions. Leave out --action.")
        return dataset

    def with_submission(self, dataset: Dataset, folder: Path) -> Dataset:
        """Returns the cases by which a folder of finished clips is judged. By default they are the dataset's own."""
        return dataset

    # Generating

    def check_run(self, dataset: Dataset, method: Method, protocol: JudgeProtocol) -> None:
        """Raises InputError if these cases cannot be made by this method, or judged under this protocol."""
        if protocol in self.protocols:
            return
        if self.protocols == ("balanced",):
            raise InputError(f"{self.name} is judged in one way. Leave out --protocol.")
        raise InputError(f"{self.name} has no {protocol} protocol. Use: {', '.join(self.protocols)}.")

    def external_prompting(self, twin_prompt: TwinPrompt | None) -> Method:
        """Returns the built-in method whose prompt an external model is given."""
        return LAST_FRAME

    def external_name(self, name: str, twin_prompt: TwinPrompt | None) -> str:
        """Returns what a workflow or function of this name is called in the results."""
        return name

    def submit(self, clips: Sequence[tuple[Case, Path]], folder: Path) -> list[Case]:
        """Lays generated clips out in `folder` for other tools, and returns their cases with what those have added."""
        return [case for case, _clip in clips]

    # Judging

    def judge_frames(
        self, frames: Sequence[Picture], checklist: Checklist, backends: Backends, monitor: Monitor
    ) -> Verdict:
        """Judges a clip's frames under the balanced protocol."""
        return judge(backends.reader, backends.cache, frames, checklist, monitor, reasoner=backends.reasoner)

    # Scoring

    @abstractmethod
    def tallies(self, rows: Sequence[Row]) -> dict[str, Tally]:
        """Returns what each row adds to each metric, by the row's id. Every row has an entry, which may be empty."""

    def pooled_tallies(self, rows: Sequence[Row]) -> dict[str, Tally]:
        """Returns the tallies in which each question counts once, rather than each case. By default they are equal."""
        return self.tallies(rows)

    def metrics_by_answer(self, row: Row, unit: Sequence[Row]) -> list[tuple[str, ...]]:
        """Returns the metrics that each of a scored row's answers counts towards. `unit` has the row and its twin."""
        return [self.metrics_by_kind.get(graded.kind, ()) for graded in row.marks]

    def extra_scores(self, rows: Sequence[Row]) -> Scores:
        """Returns further entries for `scores.json`."""
        return {}

    def notes(self, results: Results) -> Sequence[Note | Mark]:
        """Returns what a reader must know before quoting these scores, beyond what holds for every benchmark."""
        return []

    def read_official_results(self, data: Any, path: Path) -> list[Row] | None:
        """Returns the rows in the parsed JSON of the official tool's results, or None if `data` is something else."""
        return None

    # Tables

    def run_tables(self, scores: Scores) -> list[Table]:
        """Returns the tables of one run's scores."""
        main_table = category_table(scores, self.metrics, self.category_heading, is_judged=self.needs_judge)
        return [main_table, *type_tables(scores, self.metrics)]

    def paper_columns(self, categories: Sequence[str]) -> list[Column]:
        """Returns the columns of its paper's table, for runs that have these categories. By default, every metric."""
        return [Column(Heading(heading), metric) for metric, heading in self.metrics.items()]
