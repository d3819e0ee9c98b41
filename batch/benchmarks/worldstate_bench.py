"""WorldState-Bench: pairs of twin cases that look the same, and whose hidden state makes one action end differently."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field, ValidationError

from ...errors import InputError
from ...harness.analysis.bench_case import CASE_ACTION, case_as_world, flatten_paths
from ...harness.analysis.bench_export import SIDES, value_as_text
from ...harness.schema.document import MAX_BYTES, read_document
from ...judge.checklist import UNCLEAR
from ...judge.questionnaires.twin import TwinQuestionnaire
from ...media.files import path_inside, read_json, read_text
from ...state.checklist import YES_NO, Question, Scope
from ...state.state import LedgerValue
from ...state.values import Foreign, explain_validation_error
from ..cases import MAX_CASES, UNCATEGORISED, Case, Check, CheckKind, Dataset, Inputs, Rules
from ..conditions import labelled_name
from ..methods import DIRECT_EDIT, HARNESS, HARNESS_FUTURE_FRAME, LAST_FRAME, Method, TwinPrompt
from ..reports.results import GradedAnswer, Row, status_of
from ..reports.tables import Column, Heading
from ..reports.tallies import Tally, group_by_unit
from ..tasks.judging import JudgeProtocol
from .benchmark import Benchmark, JsonReader
from .official_results import OfficialRow, absent_row, read_official_rows

_PAIR_FOLDER_PATTERNS = ("data/cases/*", "cases/*", "worldstate_bench/data/cases/*", "*")
_MAX_CASE_BYTES = 8 * MAX_BYTES
_CARD_HEADING_MARK = "\u2500\u2500"
_CARD_INPUTS_HEADING = "Inputs to the video model"
_PAIR_METRICS = ("pair_follow", "twin_contrast", "pair_strict")


# The two published probes. Both state the ending by design.


def _rule_only_prompt(case: Case) -> str:
    """Returns the section of the case's card that is meant for the video model, word for word."""
    assert case.card is not None
    lines = []
    in_section = False
    for line in read_text(case.card, "card", MAX_BYTES).splitlines():
        if line.startswith(_CARD_HEADING_MARK):
            in_section = _CARD_INPUTS_HEADING in line
        elif in_section:
            lines.append(line.rstrip())
    prompt = "\n".join(lines).strip()
    if not prompt:
        raise InputError(f"{case.card}: there is no '{_CARD_INPUTS_HEADING}' section, which is the probe's prompt.")
    return prompt


def _rule_and_end_prompt(case: Case) -> str:
    prompt = _rule_only_prompt(case)
    if not case.gold_phrases:
        raise InputError(f"{case.id}: visual_vocab has no phrase for the gold_end_state, which rule+end states.")
    # The benchmark's own wording: changing it would make this a different probe.
    ending = f"The clip must end as: {'; '.join(case.gold_phrases)}. Hold this final state for about the last second."
    return f"{prompt}\n\n{ending}"


RULE_ONLY = Method(
    "rule-only", aliases=("raw",), probe="rule-only", probe_prompt=_rule_only_prompt, official_folder="raw"
)
RULE_AND_END = Method(
    "rule+end",
    aliases=("rule-end", "raw-state"),
    probe="rule+end",
    probe_prompt=_rule_and_end_prompt,
    official_folder="raw_state",
)
_DEFAULT_TWIN_PROMPT: TwinPrompt = "harness"
_METHOD_BY_TWIN_PROMPT: dict[TwinPrompt, Method] = {
    "harness": HARNESS,
    "action": LAST_FRAME,
    "rule-only": RULE_ONLY,
    "rule+end": RULE_AND_END,
}


class WorldStateBench(Benchmark):
    """A folder for each pair, with `case_A.json`, `case_B.json`, their cards and their shared first frame."""

    name = "worldstate-bench"
    title = "WorldState-Bench"
    layout = "data/cases/*/case_A.json"
    detection_order = 2  # It looks into every subfolder.
    methods = (DIRECT_EDIT, LAST_FRAME, HARNESS, HARNESS_FUTURE_FRAME, RULE_ONLY, RULE_AND_END)
    metrics: ClassVar = {
        "end_follow": "EndFollow",
        "pair_follow": "PairFollow",
        "twin_contrast": "TwinContrast",
        "strict": "Strict",
        "cnt_absent": "CntAbsent",
        "pair_strict": "PairStrict",
        "initial": "Initial scene",
        "action": "Action",
    }
    meanings: ClassVar = {
        "end_follow": "The share of clips in which the judge sees the outcome that the rule gives.",
        "pair_follow": "The share of pairs in which both twins pass EndFollow.",
        "twin_contrast": "The share of pairs whose twins the judge gives different outcomes, right or wrong.",
        "strict": "The share of clips that pass both EndFollow and CntAbsent.",
        "cnt_absent": "The share of clips in which the judge says that the forbidden ending never appears.",
        "pair_strict": "The share of pairs in which both twins pass Strict.",
        "initial": "The share of clips whose first frame is as described. It counts towards no other score.",
        "action": "The share of clips in which the action happens. It counts towards no other score.",
    }
    purpose = (
        "WorldState-Bench tests whether a clip follows a rule. The two twins of a pair share a first frame and an "
        "action, and differ in a hidden value that decides how the action ends."
    )
    terms: ClassVar = {
        "Family": "The kind of interaction that a pair is about.",
        "Forbidden ending": "What the counter question asks about. It is usually the other twin's outcome.",
    }
    no_clip_effect = "It fails, and so does its pair. Only Initial scene and Action leave it out."
    metrics_by_kind: ClassVar = {
        "outcome": ("end_follow", "strict", *_PAIR_METRICS),
        "counter": ("cnt_absent", "strict", "pair_strict"),
        "initial": ("initial",),
        "action": ("action",),
    }
    pass_fail_metrics = tuple(metrics)
    protocols = ("balanced", "official")
    official_frame_rate = 3
    questionnaire = TwinQuestionnaire
    category_heading = "Family"
    official_results_file = "metrics.json"

    def load(self, path: Path, read_json: JsonReader) -> Dataset | None:
        """Reads all the pairs under `path`, or the one pair whose folder or case file it is."""
        pair_folders = _find_pair_folders(path)
        if pair_folders is None:
            return None
        if len(pair_folders) * len(SIDES) > MAX_CASES:
            raise InputError(f"{path}: the limit is {MAX_CASES:,} cases.")
        cases = []
        for folder in pair_folders:
            for side in SIDES:
                file = folder / f"case_{side}.json"
                try:
                    cases.append(_read_case(file, side))
                except ValidationError as error:
                    raise InputError(f"{file}: {explain_validation_error(error)}") from error
        return Dataset(self.name, path, tuple(cases))

    def check_run(self, dataset: Dataset, method: Method, protocol: JudgeProtocol) -> None:
        """Refuses the paper's protocol, which is for cases that have a history."""
        if protocol not in self.protocols:
            raise InputError(
                "The paper's protocol shows the judge a history, which twins lack. Use official or balanced."
            )

    def external_prompting(self, twin_prompt: TwinPrompt | None) -> Method:
        """Returns the method that `--twin-prompt` names."""
        return _METHOD_BY_TWIN_PROMPT[twin_prompt or _DEFAULT_TWIN_PROMPT]

    def external_name(self, name: str, twin_prompt: TwinPrompt | None) -> str:
        """Adds the prompt to the name, since most prompts give the ending away."""
        return labelled_name(name, twin_prompt or _DEFAULT_TWIN_PROMPT)

    def tallies(self, rows: Sequence[Row]) -> dict[str, Tally]:
        """Tallies each twin's passes. A pair's own metrics go with its first twin."""
        passes_by_id = {row.id: _twin_passes(row) for row in rows}
        for twins in group_by_unit(rows).values():
            first_id = min(row.id for row in twins)
            passes_by_id[first_id].update(_pair_passes(twins))
        tallies: dict[str, Tally] = {}
        for row_id, passes in passes_by_id.items():
            tallies[row_id] = {metric: (float(passed), 1) for metric, passed in passes.items()}
        return tallies

    def metrics_by_answer(self, row: Row, unit: Sequence[Row]) -> list[tuple[str, ...]]:
        """Leaves out the pair's metrics unless both twins are scored, since no answer can change them then."""
        by_answer = super().metrics_by_answer(row, unit)
        scored_twins = [twin for twin in unit if twin.status == "scored"]
        if len(scored_twins) == len(SIDES):
            return by_answer
        return [tuple(metric for metric in metrics if metric not in _PAIR_METRICS) for metrics in by_answer]

    def read_official_results(self, data: Any, path: Path) -> list[Row] | None:
        """Reads a `metrics.json`. A twin that it leaves out has no clip, if the other twin is there."""
        if not isinstance(data, dict):
            return None
        rows = read_official_rows(data.get("rows"), _MetricsRow, score_keys=("outcome_ok", "error"), path=path)
        if rows is None:
            return None
        return rows + _absent_twins(rows)

    def paper_columns(self, categories: Sequence[str]) -> list[Column]:
        """Returns the paper's six metrics, and then the two checks that it records apart."""
        columns = []
        for metric, heading in self.metrics.items():
            columns.append(Column(Heading(heading), metric, is_primary=metric not in ("initial", "action")))
        return columns


# Scores


def _twin_passes(row: Row) -> dict[str, bool]:
    if row.status == "unscored":
        return {}
    if row.status == "no_clip":
        return {"end_follow": False, "cnt_absent": False, "strict": False}
    ends_right = all(row.passes("outcome"))
    avoids_wrong_ending = all(row.passes("counter"))
    passes = {"end_follow": ends_right, "cnt_absent": avoids_wrong_ending, "strict": ends_right and avoids_wrong_ending}
    for kind in ("initial", "action"):
        if row.passes(kind):
            passes[kind] = all(row.passes(kind))
    return passes


def _pair_passes(twins: Sequence[Row]) -> dict[str, bool]:
    """Returns the metrics of a pair. A twin without a clip fails the pair, whatever became of the other."""
    if len(twins) != len(SIDES):
        return {}
    statuses = {row.status for row in twins}
    if "no_clip" in statuses:
        return {"pair_follow": False, "pair_strict": False, "twin_contrast": False}
    if "unscored" in statuses:
        return {}
    first, second = (_twin_passes(row) for row in twins)
    passes = {
        "pair_follow": first["end_follow"] and second["end_follow"],
        "pair_strict": first["strict"] and second["strict"],
    }
    marks = twins[0].marks + twins[1].marks
    outcomes = [graded.answer for graded in marks if graded.kind == "outcome"]
    if None not in outcomes:
        passes["twin_contrast"] = outcomes[0] != outcomes[1]
    return passes


# The dataset


class _JudgeQuestion(Foreign):
    question: str
    answers: tuple[str, ...] = YES_NO
    expected: str = "yes"

    def to_check(self, kind: CheckKind, scope: Scope) -> Check:
        return Check(kind, Question(text=self.question, options=self.answers, expected=self.expected, scope=scope))


class _Judge(Foreign):
    initial_questions: tuple[_JudgeQuestion, ...] = Field(default=(), max_length=50)
    action_question: _JudgeQuestion | None = None
    outcome_question: _JudgeQuestion


class _Ending(Foreign):
    phrase: str = Field(min_length=1)


class _Endings(Foreign):
    occurs: _Ending | None = None
    not_occurs: _Ending


class _World(Foreign):
    """The whole world that `worldstate twins` adds to a case, so that the harness has the 3D scene too."""

    action: str
    source: dict[str, Any]


class _Twin(Foreign):
    id: str = ""
    interaction_family: str = ""
    genre: str = ""
    shared_action: str = Field(min_length=1)
    initial_state: dict[str, Any]
    gold_end_state: dict[str, LedgerValue] = Field(default_factory=dict)
    visual_vocab: dict[str, dict[str, str]] = Field(default_factory=dict)
    terminal_visual_states: _Endings
    judge: _Judge
    input_image: str = "input.png"
    world: _World | None = None

    def checks(self) -> tuple[Check, ...]:
        wrong_ending = self.terminal_visual_states.not_occurs.phrase.rstrip(".")
        checks = [question.to_check("initial", "start") for question in self.judge.initial_questions]
        if self.judge.action_question:
            checks.append(self.judge.action_question.to_check("action", "clip"))
        checks.append(self.judge.outcome_question.to_check("outcome", "end"))
        counter_question = Question(
            text=f"Is this true at any moment of the video: {wrong_ending}?",
            group="violation",
            options=(*YES_NO, UNCLEAR),
            expected="no",
        )
        return (*checks, Check("counter", counter_question))

    def expected_ending(self) -> str:
        ending = self.terminal_visual_states.occurs
        return ending.phrase if ending else self.judge.outcome_question.expected

    def gold_phrases(self) -> tuple[str, ...]:
        phrases = []
        for variable, value in self.gold_end_state.items():
            phrase = self.visual_vocab.get(variable, {}).get(value_as_text(value))
            if phrase:
                phrases.append(phrase)
        return tuple(phrases)


def _find_pair_folders(path: Path) -> list[Path] | None:
    """Returns the folder of each pair, or None if `path` has no twins."""
    if path.name in ("case_A.json", "case_B.json") and path.is_file():
        return [path.parent]
    if (path / "case_A.json").is_file():
        return [path]
    for pattern in _PAIR_FOLDER_PATTERNS:
        folders = sorted({file.parent for file in path.glob(f"{pattern}/case_[AB].json")})
        if folders:
            return [folder for folder in folders if not folder.name.startswith(".")]
    return None


def _read_case(file: Path, side: str) -> Case:
    folder = file.absolute().parent
    twin = _Twin.model_validate(read_json(file, "case", _MAX_CASE_BYTES))
    checks = twin.checks()
    try:
        image = path_inside(folder, twin.input_image, follow_links=False)
    except InputError as error:
        raise InputError(f"{file}: input_image: {error}") from error
    side_suffix = f"-{side}"
    case_id = twin.id or folder.name + side_suffix
    pair_id = case_id.removesuffix(side_suffix) if case_id.endswith(side_suffix) else folder.name
    return Case(
        id=case_id,
        category=twin.interaction_family or UNCATEGORISED,
        inputs=Inputs(twin.shared_action, image=image, rules=_read_rules(file, twin)),
        checks=checks,
        expected=twin.expected_ending(),
        clip_names=(f"{case_id}.mp4",),
        pair=pair_id,
        gold=twin.gold_end_state,
        card=folder / f"card_{side}.txt",
        gold_phrases=twin.gold_phrases(),
    )


def _read_rules(file: Path, twin: _Twin) -> Rules:
    if twin.world:
        return Rules(
            world=_world_text(twin.world.source), action=twin.world.action, start=flatten_paths(twin.initial_state)
        )
    document = read_document(read_text(file, "case", MAX_BYTES), str(file))
    return Rules(world=_world_text(case_as_world(document, file.parent)), action=CASE_ACTION, start={})


def _world_text(world: dict[str, Any]) -> str:
    """Returns a world as JSON, without its title, which is the case's id, or its pictures, which are local files."""
    world = {key: value for key, value in world.items() if key not in ("title", "image")}
    for section in (world.get("cast"), world.get("places")):
        if not isinstance(section, dict):
            continue
        for entry in section.values():
            if isinstance(entry, dict):
                entry.pop("image", None)
    return json.dumps(world, ensure_ascii=False)


# The official tool's metrics.json


class _MetricsRow(OfficialRow):
    clip_id: str
    case_id: str = ""
    family: str = UNCATEGORISED
    outcome_ok: bool
    counter_ok: bool
    outcome_answer: str | None = None
    counter_answer: str | None = None
    any_unanswered: bool = False

    def to_row(self) -> Row:
        outcome_passed = None if self.any_unanswered else self.outcome_ok
        marks = (
            GradedAnswer(kind="outcome", answer=self.outcome_answer, passed=outcome_passed),
            GradedAnswer(kind="counter", answer=self.counter_answer, passed=self.counter_ok),
        )
        pair_id = self.case_id or self.clip_id.rpartition("-")[0]
        return Row(id=self.clip_id, pair=pair_id, category=self.family, status=status_of(marks), marks=marks)


def _absent_twins(rows: Sequence[Row]) -> list[Row]:
    present_ids = {row.id for row in rows}
    absent = []
    for row in rows:
        twin_ids = [f"{row.pair}-{side}" for side in SIDES]
        if not row.pair or row.id not in twin_ids:
            continue
        for twin_id in twin_ids:
            if twin_id not in present_ids:
                absent.append(absent_row(twin_id, row.category, row.pair))
    return absent


BENCHMARK = WorldStateBench()
