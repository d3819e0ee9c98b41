"""What the benchmarks share whose long videos are measured on several dimensions, rather than passed or failed."""

from collections import Counter
from collections.abc import Sequence
from typing import ClassVar

from ...memory.dimensions import RATINGS, substitution_notes
from ...memory.score import NOT_COMPARABLE_NOTE
from ..methods import STORY, Method
from ..reports.results import Results, Row
from ..reports.tables import Mark, Note, WorkingNote
from ..reports.tallies import Tally, coverage_key
from .benchmark import Benchmark


def all_videos_key(dimension: str) -> str:
    """Returns the key under which a dimension is tallied over all videos, whether or not their trigger happened."""
    return f"{dimension} score"


class MeasuredBenchmark(Benchmark):
    """The base of a benchmark whose metrics are the dimensions of `memory.dimensions`."""

    methods: ClassVar[tuple[Method, ...]] = (STORY,)
    measures_video = True
    no_clip_effect = "It scores 0."

    def is_gated(self, row: Row) -> bool:
        """Returns whether a row's measurements count as reliable only if its trigger happened."""
        return bool(row.gated)

    def setup_notes(self, results: Results) -> Sequence[Note | Mark]:
        """Returns the notes about settings that affect this benchmark's measurements."""
        return []

    def tallies(self, rows: Sequence[Row]) -> dict[str, Tally]:
        """Tallies each dimension. One that could be computed for no clip is not counted against missing clips."""
        uncomputed: set[str] = set()
        computed: set[str] = set()
        for row in rows:
            uncomputed.update(row.lacking)
            if row.clip:
                computed.update(row.dimensions)
        never_computed = uncomputed - computed
        return {row.id: self._tally(row, never_computed) for row in rows}

    def metrics_by_answer(self, row: Row, unit: Sequence[Row]) -> list[tuple[str, ...]]:
        """The trigger counts towards each of the row's dimensions, and a rating towards the one that it rates."""
        rated_dimensions = (name for name in row.dimensions if name in RATINGS)
        return [(next(rated_dimensions),) if graded.kind == "rating" else row.dimensions for graded in row.marks]

    def notes(self, results: Results) -> Sequence[Note | Mark]:
        """Says which dimensions were not computed, and how the measures differ from the published ones."""
        reasons: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for row in results.rows:
            reasons.update(row.lacking)
            counts.update(row.lacking.keys())
        uncomputed = [
            WorkingNote(
                f"{name} was not computed for {counts[name]} cases. {reason}",
                in_paper=f"{self.metrics[name]} was not computed for {counts[name]} of the cases.",
            )
            for name, reason in reasons.items()
        ]
        return [*uncomputed, *self.setup_notes(results), *substitution_notes(results.models), NOT_COMPARABLE_NOTE]

    def _tally(self, row: Row, skipped_dimensions: set[str]) -> Tally:
        """Coverage is over the gated cases. Reliability is over those whose trigger happened, and the ungated."""
        if row.status == "unscored":
            return {}
        gated = self.is_gated(row)
        triggered = row.status == "scored" and all(row.passes("exposure"))
        tally: Tally = {}
        for dimension in row.dimensions:
            if dimension in skipped_dimensions:
                continue
            if gated:
                tally[coverage_key(dimension)] = (float(triggered), 1)
            value = row.rates.get(dimension)
            if row.status == "no_clip" and not gated:
                value = 0.0
            if value is None:
                continue
            tally[all_videos_key(dimension)] = (value, 1)
            if triggered or not gated:
                tally[dimension] = (value, 1)
        return tally
