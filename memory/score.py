"""A video's memory score: the document that is saved as memory.json, and the report that is shown to the user."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from ..media.images import Picture
from ..state.values import Document, FrozenMap
from .dimension_score import DimensionScore
from .dimensions import substitution_notes
from .plot import plot_scores

NOT_COMPARABLE_NOTE = "These scores cannot be compared with MBench's leaderboard or the papers' tables."
_DRAFT_NOTE = "Draft: this film is an animatic, so its scores say nothing of a model."


class MemoryScore(Document):
    """One video's scores, and the models that measured them."""

    format: Literal["worldstate/memory@1"] = "worldstate/memory@1"
    scores: FrozenMap[DimensionScore]
    """By dimension. A value is at most 1, and a cosine can be negative."""
    triggered: bool | None = None
    """Whether anything left and came back, or None if no VLM checked. Without that, a high score shows nothing."""
    models: FrozenMap[str] = Field(default_factory=dict)
    """By role."""

    @property
    def notes(self) -> list[str]:
        """Returns the caveats that a reader of these scores needs."""
        notes = []
        if self.triggered is None:
            notes.append("No VLM checked whether anything leaves and comes back.")
        elif not self.triggered:
            notes.append("Nothing leaves and comes back, so the M-Score is 0.")
        return [*notes, *substitution_notes(self.models), NOT_COMPARABLE_NOTE]

    def describe(self) -> str:
        """Returns a line for each dimension, and then the notes."""
        lines = [f"{name}: {score.describe()}" for name, score in self.scores.items()]
        return "\n".join([*lines, *self.notes])


@dataclass(frozen=True)
class MemoryReport:
    """A memory score, with the facts about its video that are needed to present it."""

    score: MemoryScore
    seconds: float
    draft: bool

    @property
    def notes(self) -> list[str]:
        """Returns the score's notes, after a warning if the video is a draft."""
        if self.draft:
            return [_DRAFT_NOTE, *self.score.notes]
        return self.score.notes

    def describe(self) -> str:
        """Returns the score as text, after a warning if the video is a draft."""
        if self.draft:
            return f"{_DRAFT_NOTE}\n{self.score.describe()}"
        return self.score.describe()

    def plot(self) -> Picture:
        """Draws each dimension's score over time."""
        return plot_scores(self.score.scores, self.seconds)
