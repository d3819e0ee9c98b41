"""A benchmark's cases, with what a method may see kept apart from the answers."""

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
MAX_SHOTS = 16

Benchmark = Literal["statebench", "worldstate-bench", "mbench", "st-bench"]
MEASURED: tuple[Benchmark, ...] = ("mbench", "st-bench")
CheckKind = Literal["exposure", "state", "violation", "initial", "action", "outcome", "counter", "rating"]


class Rules(Value):
    """What the harness runs to find a case's ending."""

    world: str
    """A world file's text."""
    action: str
    start: FrozenMap[LedgerValue]


@dataclass(frozen=True)
class Inputs:
    prompt: str
    history: tuple[tuple[Path, str], ...] = ()
    """Each earlier clip and its prompt, in order."""
    image: Path | None = None
    rules: Rules | None = None


@dataclass(frozen=True)
class Check:
    kind: CheckKind
    question: Question
    references: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Measured:
    """The dimensions on which a case's video is scored."""

    names: tuple[str, ...]
    brief: VideoContext
    geometry: Path | None = None


@dataclass(frozen=True)
class Case:
    id: str
    category: str
    inputs: Inputs
    """The only part that reaches a method, the published probes aside."""
    checks: tuple[Check, ...]
    expected: str
    clip_names: tuple[str, ...]
    """Where the official tools look for a method's clip."""
    pair: str | None = None
    types: dict[str, str] = field(default_factory=dict)
    gold: dict[str, LedgerValue] = field(default_factory=dict)
    card: Path | None = None
    gold_phrases: tuple[str, ...] = ()
    measured: Measured | None = None

    @property
    def alias(self) -> str:
        """A name that says nothing of the answer, as an id often does."""
        return f"case-{digest(self.id)[:12]}"

    @property
    def input_files(self) -> list[Path]:
        return [path for path, _ in self.inputs.history] + ([self.inputs.image] if self.inputs.image else [])

    @property
    def references(self) -> list[Path]:
        return list(dict.fromkeys(path for check in self.checks for path in check.references))

    @property
    def missing(self) -> list[Path]:
        return [path for path in self.input_files + self.references if not path.is_file()]


@dataclass(frozen=True)
class Dataset:
    benchmark: Benchmark
    source: Path
    cases: tuple[Case, ...]

    def __post_init__(self) -> None:
        if not self.cases:
            raise InputError(f"{self.source}: there are no cases.")
        for name, count in Counter(case.id for case in self.cases).items():
            if count > 1:
                raise InputError(f"{self.source}: {count} cases have the id '{name}'. Give each its own.")

    def select(self, ids: Sequence[str] = (), categories: Sequence[str] = (), limit: int | None = None) -> "Dataset":
        """A pair's id means both twins. `limit` takes the categories in turn, and never parts a pair."""
        categories = [category_key(name) for name in categories]
        _require(ids, [name for case in self.cases for name in (case.id, case.pair) if name], "case")
        _require(categories, [category_key(case.category) for case in self.cases], "category")
        cases = [
            case
            for case in self.cases
            if (not ids or case.id in ids or case.pair in ids)
            and (not categories or category_key(case.category) in categories)
        ]
        if not cases:
            raise InputError("No case has both one of those ids and one of those categories.")
        return replace(self, cases=tuple(_first(cases, limit) if limit else cases))


def category_key(name: str) -> str:
    return "_".join(name.lower().replace("-", " ").split())


def _require(wanted: Sequence[str], known: Sequence[str], what: str) -> None:
    names = list(dict.fromkeys(known))
    for name in (name for name in wanted if name not in names):
        close = get_close_matches(name, names, 1)
        hint = (
            f"Did you mean '{close[0]}'?"
            if close
            else f"There are: {', '.join(names[:12])}{', ...' * (len(names) > 12)}"
        )
        raise InputError(f"The dataset has no {what} '{name}'. {hint}")


def _first(cases: list[Case], limit: int) -> list[Case]:
    seen: Counter[str] = Counter()
    turns: dict[str, int] = {}
    for case in cases:
        if (case.pair or case.id) not in turns:
            seen[case.category] += 1
            turns[case.pair or case.id] = seen[case.category]
    ordered = sorted(cases, key=lambda case: turns[case.pair or case.id])
    units = {case.pair or case.id for case in ordered[:limit]}
    return [case for case in cases if (case.pair or case.id) in units]
