"""The result of measuring one dimension of a video."""

from collections.abc import Iterable

import numpy as np

from ..state.values import Value


class DimensionScore(Value):
    """A video's score on one dimension, or the reason why it has none."""

    value: float | None = None
    series: tuple[tuple[float, float], ...] = ()
    """The score over time, as (time, score) pairs. Time runs from 0 to 1."""
    reason: str = ""
    """Why it has no value."""
    lacks: str = ""
    """What was missing, 'model' or 'input', if the dimension could not be computed at all."""

    @classmethod
    def from_series(
        cls, series: Iterable[tuple[float, float]], *, value: float | None = None, reason_if_empty: str = ""
    ) -> "DimensionScore":
        """Returns the score for some (time, score) pairs. Unless `value` is given, it is their mean."""
        points = tuple((float(time), float(score)) for time, score in series)
        if not points:
            return cls(reason=reason_if_empty)
        if value is None:
            value = float(np.mean([score for _, score in points]))
        return cls(value=float(value), series=points)

    def describe(self) -> str:
        """Returns the score out of 100, or the reason why there is none."""
        if self.value is not None:
            return f"{100 * self.value:.1f}"
        if self.lacks:
            return f"not computed. {self.reason}"
        return f"no score. {self.reason}"
