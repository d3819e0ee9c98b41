"""The two saved files of a study: the researcher's key, and the ratings that a rater's page saves."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from ...errors import InputError
from ...state.values import Document, FrameHash, FrozenMap, Value

KEY_FILE = "key.json"
PAGES_FOLDER = "send"
RATINGS_FOLDER = "ratings"

Side = Literal["left", "right"]
Choice = Literal["left", "tie", "right"]
DimensionName = Literal["aesthetic", "reveal", "consistency"]


@dataclass(frozen=True)
class Dimension:
    """One of the three things on which raters compare two clips."""

    name: DimensionName
    """As saved files have it."""
    heading: str
    explanation: str
    """The line under the heading, in a rater's page."""


DIMENSIONS = (
    Dimension("aesthetic", "Aesthetic quality", "Which looks better and moves more naturally, whatever happens in it?"),
    Dimension("reveal", "State reveal success", "Which better does what is asked, so that you can see the result?"),
    Dimension("consistency", "State consistency", "In which is that result truer to what happened before?"),
)


class StudyClip(Value):
    """One method's clip for one case."""

    run: str
    """The folder of the run that made it."""
    clip: FrameHash
    draft: bool = False
    judge_scores: FrozenMap[float] = Field(default_factory=dict)
    """The judge's score from 0 to 1, for each dimension that it scored."""


class Pair(Value):
    """Our clip and one baseline's, for one case."""

    case: str
    twins: str | None = None
    """The id of the pair of twins that the case is one of."""
    category: str
    baseline: str
    our_clip: StudyClip
    baseline_clip: StudyClip

    @property
    def unit(self) -> str:
        """Returns the id of what is resampled as a whole: a pair of twins, or else the case."""
        return self.twins or self.case


class Comparison(Value):
    """One showing of a pair to a rater."""

    pair: int = Field(ge=0)
    """An index into the key's pairs."""
    our_side: Side


class Key(Document):
    """What each rater is shown and on which side, which is saved as `key.json` and never sent."""

    format: Literal["worldstate/study@1"] = "worldstate/study@1"
    study: str
    """A hash of all that the raters are shown. Their files carry it."""
    seed: int
    ours: str
    baselines: tuple[str, ...]
    pairs: tuple[Pair, ...]
    raters: FrozenMap[tuple[Comparison, ...]]
    """Each rater's comparisons, in the order of the page."""
    notes: tuple[str, ...] = ()
    """What a reader must know before quoting the study's scores."""
    judge_notes: tuple[str, ...] = ()
    """Who judged the runs, and how."""

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        if any(pair.baseline not in self.baselines for pair in self.pairs):
            raise ValueError("a pair has a baseline that is not among the baselines")
        for rater, comparisons in self.raters.items():
            if any(comparison.pair >= len(self.pairs) for comparison in comparisons):
                raise ValueError(f"{rater} is shown a pair that is not among the pairs")
        return self


class Answer(Value):
    """A rater's choices for one comparison. A dimension that is not yet answered is None."""

    comparison: int = Field(ge=1)
    """Its number in the rater's page."""
    aesthetic: Choice | None = None
    reveal: Choice | None = None
    consistency: Choice | None = None

    @property
    def choices(self) -> dict[DimensionName, Choice]:
        """Returns the choice on each dimension that has one."""
        choices = {dimension.name: getattr(self, dimension.name) for dimension in DIMENSIONS}
        return {name: choice for name, choice in choices.items() if choice is not None}

    @property
    def is_finished(self) -> bool:
        """Returns whether every dimension is answered."""
        return len(self.choices) == len(DIMENSIONS)


class Ratings(Document):
    """The file that a rater's page saves. It has only sides, so it means nothing without the key."""

    format: Literal["worldstate/ratings@1"] = "worldstate/ratings@1"
    study: str
    rater: str
    saved: AwareDatetime
    answers: tuple[Answer, ...]

    @model_validator(mode="after")
    def _check_numbers(self) -> Self:
        if len({answer.comparison for answer in self.answers}) < len(self.answers):
            raise ValueError("a comparison is answered twice")
        return self


def key_file(study: Path) -> Path:
    """Returns the path of a study's key, given that or the study's folder."""
    if not study.is_dir():
        return study
    if not (study / KEY_FILE).is_file():
        raise InputError(f"{study}: there is no {KEY_FILE}. Give the folder that 'bench study make' wrote.")
    return study / KEY_FILE
