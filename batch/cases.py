"""The cases of a dataset, in one form for every benchmark. What a method may see is kept apart from the answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

from ..errors import InputError
from ..media.files import digest
from ..memory.footage import VideoContext
from ..state.checklist import Question
from ..state.state import LedgerValue
from ..state.values import FrozenMap, Value

MAX_CASES = 20_000
MAX_DATASET_BYTES = 64 << 20
UNCATEGORISED = "uncategorised"
_MAX_NAMES_IN_HINT = 12

CheckKind = Literal["exposure", "state", "violation", "initial", "action", "outcome", "counter", "rating"]

DECIDING_KINDS: tuple[CheckKind, ...] = ("exposure", "state", "violation", "outcome", "counter")
"""The checks that decide whether a case passes. The others are only recorded beside the scores."""


class Rules(Value):
    """The world, action and starting values that the harness runs to find a case's ending."""

    world: str
    """A world file's text."""
    action: str
    start: FrozenMap[LedgerValue]


class CameraAction(Value):
    """A camera command, and the caption of the scene that it is to be filmed in."""

    command: str
    caption: str


@dataclass(frozen=True)
class Inputs:
    """The part of a case that a method is allowed to see."""

    prompt: str
    history: tuple[tuple[Path, str], ...] = ()
    """Each earlier clip and its prompt, in order."""
    image: Path | None = None
    rules: Rules | None = None
    camera: CameraAction | None = None
    """What the prompt was worded from, if it asks for a camera action."""


@dataclass(frozen=True)
class Check:
    """A question that the judge is asked about a case's clip, with the reference frames that it cites."""

    kind: CheckKind
    question: Question
    references: tuple[Path, ...] = ()
    reference_ids: tuple[str, ...] = ()
    """What the dataset calls each of them."""


@dataclass(frozen=True)
class ReferenceFrame:
    """A frame of a case's history that the judge is shown for comparison."""

    id: str
    path: Path
    purpose: str = ""
    """What the dataset says that it shows."""


@dataclass(frozen=True)
class MeasurementSpec:
    """The dimensions on which a case's video is measured, and what the measures need to know about it."""

    names: tuple[str, ...]
    brief: VideoContext
    geometry: Path | None = None
    """A file of depth maps and camera poses."""
    gated: bool = False
    """Whether the measurements count as reliable only if the judge saw the trigger event happen."""


@dataclass(frozen=True)
class Case:
    """One clip to be generated, and the answers by which it is judged."""

    id: str
    category: str
    inputs: Inputs
    """The only part that reaches a method, the published probes aside."""
    checks: tuple[Check, ...]
    expected: str
    """The end state, in words."""
    clip_names: tuple[str, ...]
    """Where the official tools look for a method's clip."""
    pair: str | None = None
    """The id that this case shares with its twin."""
    types: dict[str, str] = field(default_factory=dict)
    """Further labels by which the scores are broken down."""
    gold: dict[str, LedgerValue] = field(default_factory=dict)
    """The values that the case's rule should end with."""
    card: Path | None = None
    """The file that has the prompt of the published probes."""
    gold_phrases: tuple[str, ...] = ()
    """How the gold values look, in the dataset's words."""
    measured: MeasurementSpec | None = None
    reference_frames: tuple[ReferenceFrame, ...] = ()
    """Those that its questions cite, in the dataset's order."""
    sample: str | None = None
    """The id that this case shares with those that film the same scene under other conditions."""

    @property
    def alias(self) -> str:
        """Returns a name that says nothing of the answer, as an id often does."""
        return f"case-{digest(self.id)[:12]}"

    @property
    def unit(self) -> str:
        """Returns the id of what is selected as a whole: the pair of a twin, or else the case itself."""
        return self.pair or self.id

    @property
    def selectable_ids(self) -> list[str]:
        """Returns the ids that select it: its own, its pair's and its sample's."""
        return [name for name in (self.id, self.pair, self.sample) if name]

    @property
    def input_files(self) -> list[Path]:
        """Returns the history clips and the first frame."""
        files = [path for path, _prompt in self.inputs.history]
        if self.inputs.image:
            files.append(self.inputs.image)
        return files

    @property
    def references(self) -> list[Path]:
        """Returns each reference frame that a question cites, once."""
        paths = [path for check in self.checks for path in check.references]
        return list(dict.fromkeys(paths))

    @property
    def missing(self) -> list[Path]:
        """Returns the input files and reference frames that are not on disk."""
        return [path for path in self.input_files + self.references if not path.is_file()]


@dataclass(frozen=True)
class Dataset:
    """The cases that were read from one path. There is at least one, and each has an id of its own."""

    benchmark: str
    """A name in the benchmark registry."""
    source: Path
    cases: tuple[Case, ...]
    left_out: tuple[Case, ...] = ()
    """The path's other cases, where only some were selected."""

    def __post_init__(self) -> None:
        if not self.cases:
            raise InputError(f"{self.source}: there are no cases.")
        for case_id, count in Counter(case.id for case in self.cases).items():
            if count > 1:
                raise InputError(f"{self.source}: {count} cases have the id '{case_id}'. Give each its own.")

    def select(self, ids: Sequence[str] = (), categories: Sequence[str] = (), limit: int | None = None) -> "Dataset":
        """Returns the cases that have one of these ids and one of these categories. An empty list allows all.

        A pair's or a sample's id means all its cases. `limit` takes the categories in turn, and never parts a pair.
        """
        category_keys = [category_key(name) for name in categories]
        _require_known(ids, [name for case in self.cases for name in case.selectable_ids], "case")
        _require_known(category_keys, [category_key(case.category) for case in self.cases], "category")

        cases = list(self.cases)
        if ids:
            cases = [case for case in cases if any(name in ids for name in case.selectable_ids)]
        if category_keys:
            cases = [case for case in cases if category_key(case.category) in category_keys]
        if not cases:
            raise InputError("No case has both one of those ids and one of those categories.")
        if limit:
            cases = _take_from_categories_in_turn(cases, limit)
        return replace(self, cases=tuple(cases))


def can_be_scored(passes: Sequence[tuple[CheckKind, bool | None]]) -> bool:
    """Returns whether a case has answers enough, given each check's kind and whether it passed, or None if unscored.

    A failed exposure settles it. Otherwise every deciding question needs its answer.
    """
    if ("exposure", False) in passes:
        return True
    return bool(passes) and all(passed is not None for kind, passed in passes if kind in DECIDING_KINDS)


def category_key(name: str) -> str:
    """Returns a category's name in lower case, with underscores between its words."""
    words = name.lower().replace("-", " ").split()
    return "_".join(words)


def _require_known(requested: Sequence[str], known: Sequence[str], noun: str) -> None:
    known_names = list(dict.fromkeys(known))
    for name in requested:
        if name not in known_names:
            raise InputError(f"The dataset has no {noun} '{name}'. {_hint(name, known_names)}")


def _hint(name: str, known_names: list[str]) -> str:
    close_matches = get_close_matches(name, known_names, n=1)
    if close_matches:
        return f"Did you mean '{close_matches[0]}'?"
    listing = ", ".join(known_names[:_MAX_NAMES_IN_HINT])
    if len(known_names) > _MAX_NAMES_IN_HINT:
        listing += ", ..."
    return f"There are: {listing}"


def _take_from_categories_in_turn(cases: list[Case], limit: int) -> list[Case]:
    """Returns `limit` cases in their own order, and one more where that completes a pair."""
    units_per_category: Counter[str] = Counter()
    rank_in_category: dict[str, int] = {}
    for case in cases:
        if case.unit not in rank_in_category:
            units_per_category[case.category] += 1
            rank_in_category[case.unit] = units_per_category[case.category]
    interleaved = sorted(cases, key=lambda case: rank_in_category[case.unit])
    chosen_units = {case.unit for case in interleaved[:limit]}
    return [case for case in cases if case.unit in chosen_units]
