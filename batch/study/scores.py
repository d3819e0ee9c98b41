"""Decodes the raters' choices with the key, and works out the paper's scores and the agreement."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import numpy as np

from ...errors import InputError
from ...judge.statistics import crossed_bootstrap_rate, percent, percent_bounds
from ..reports.scores import MIN_TRUSTED_UNITS
from .agreement import cohen_kappa, krippendorff_alpha, pairwise_agreement, share_agreeing
from .formats import DIMENSIONS, RATINGS_FOLDER, Choice, DimensionName, Key, Pair, Side, key_file
from .submissions import Submission, Submissions, read_submissions

Preference = Literal["ours", "tie", "baseline"]
StudyScores = dict[str, Any]
"""What `bench study score --json` prints. Rates are in percent, and one that is undefined is None."""

ALL = "all"
"""The key beside the dimensions' names under which they are taken together."""

_POINTS: dict[Preference, float] = {"ours": 1, "tie": 0.5, "baseline": 0}
_COEFFICIENT_DECIMALS = 6
_MIN_RATERS_FOR_INTERVAL = 5
_MIN_UNIFORM_CHOICES = 15
"""Fewer answers than this can well be all the same from a careful rater."""


@dataclass(frozen=True)
class Cell:
    """All the votes on one pair and one dimension."""

    pair: Pair
    dimension: DimensionName
    votes: dict[str, Preference]
    """By rater."""

    @property
    def majority(self) -> Preference | None:
        """Returns the option that has the most votes, or None if several have as many."""
        counts = Counter(self.votes.values())
        leaders = [option for option, count in counts.items() if count == max(counts.values())]
        return leaders[0] if len(leaders) == 1 else None

    @property
    def majority_share(self) -> float:
        """Returns the share of the votes that the most chosen option has."""
        return max(Counter(self.votes.values()).values()) / len(self.votes)

    @property
    def judge(self) -> Preference | None:
        """Returns the clip that the judge scored higher, or None if it did not score both."""
        ours = self.pair.our_clip.judge_scores.get(self.dimension)
        baseline = self.pair.baseline_clip.judge_scores.get(self.dimension)
        if ours is None or baseline is None:
            return None
        if ours == baseline:
            return "tie"
        return "ours" if ours > baseline else "baseline"


def score_study(study: Path, ratings: Sequence[Path] = (), *, partial: bool = False) -> StudyScores:
    """Scores the files and folders in `ratings`, or else the study's own folder of ratings.

    Only complete submissions count, as in the paper. With `partial`, so do the finished comparisons of the others.
    """
    key_path = key_file(study)
    key = Key.read(key_path)
    paths = ratings or [key_path.parent / RATINGS_FOLDER]
    submissions = read_submissions(key, paths)
    raters = {rater: _describe_rater(rater, key, submissions, partial) for rater in key.raters}
    counted = [submissions.by_rater[rater] for rater, entry in raters.items() if entry["counted"]]
    rater_notes = _rater_notes(raters, len(submissions.unused))
    if not counted:
        places = ", ".join(str(path) for path in paths)
        problem = f"There are no ratings to score in {places}. Put the files that the raters saved there, or name them."
        raise InputError("\n".join([problem, *rater_notes, *submissions.unused]))

    cells = _decode(key, counted)
    groups: dict[str, list[Cell]] = {}
    for dimension in DIMENSIONS:
        groups[dimension.name] = [cell for cell in cells if cell.dimension == dimension.name]
    groups[ALL] = cells
    baselines = {name: [cell for cell in cells if cell.pair.baseline == name] for name in key.baselines}
    by_dimension = {name: _rates(group) | _majorities(group) for name, group in groups.items()}
    by_baseline = {name: _rates(group) for name, group in baselines.items()}
    interval_notes = _interval_notes([*by_dimension.values(), *by_baseline.values()])
    return {
        "study": key.study,
        "ours": key.ours,
        "by_dimension": by_dimension,
        "by_baseline": by_baseline,
        "rater_agreement": {name: _rater_agreement(group) for name, group in groups.items()},
        "judge_agreement": {name: _judge_agreement(group) for name, group in groups.items()},
        "raters": raters,
        "cells": [_describe_cell(cell) for cell in cells],
        "unused_files": submissions.unused,
        "notes": [*rater_notes, *_uniform_rater_notes(raters), *interval_notes, *key.notes],
        "majority_notes": _majority_notes(cells),
        "judge_notes": [*key.judge_notes, *_unjudged_notes(cells)],
    }


def _decode(key: Key, submissions: Sequence[Submission]) -> list[Cell]:
    """Turns each left, tie or right into a vote for a method, and gathers the votes into cells."""
    votes: dict[tuple[int, DimensionName], dict[str, Preference]] = {}
    for submission in submissions:
        rater = submission.ratings.rater
        for answer in submission.finished_answers:
            comparison = key.raters[rater][answer.comparison - 1]
            for dimension, choice in answer.choices.items():
                cell_votes = votes.setdefault((comparison.pair, dimension), {})
                cell_votes[rater] = _preference(choice, comparison.our_side)
    return [Cell(key.pairs[pair], dimension, votes[pair, dimension]) for pair, dimension in sorted(votes)]


def _preference(choice: Choice, our_side: Side) -> Preference:
    if choice == "tie":
        return "tie"
    return "ours" if choice == our_side else "baseline"


def _percent_of(part: float, whole: int) -> float | None:
    return percent(part / whole) if whole else None


def _rounded(coefficient: float | None) -> float | None:
    return None if coefficient is None else round(coefficient, _COEFFICIENT_DECIMALS)


def _rates(cells: Sequence[Cell]) -> dict[str, Any]:
    """Returns the columns in which every vote counts once."""
    counts = Counter(vote for cell in cells for vote in cell.votes.values())
    total = counts.total()
    return {
        "judgments": total,
        "score": _percent_of(sum(_POINTS[vote] * count for vote, count in counts.items()), total),
        "score_interval": _score_interval(cells),
        "ours_win": _percent_of(counts["ours"], total),
        "baseline_win": _percent_of(counts["baseline"], total),
        "tie": _percent_of(counts["tie"], total),
        "win_without_ties": _percent_of(counts["ours"], total - counts["tie"]),
    }


def _score_interval(cells: Sequence[Cell]) -> list[float | None] | None:
    """Returns the score's 95% interval over other cases and other raters, or None if either are too few for one."""
    units = sorted({cell.pair.unit for cell in cells})
    raters = sorted({rater for cell in cells for rater in cell.votes})
    if len(units) < MIN_TRUSTED_UNITS or len(raters) < _MIN_RATERS_FOR_INTERVAL:
        return None
    sums = np.zeros((len(units), len(raters), 2))
    for cell in cells:
        row = units.index(cell.pair.unit)
        for rater, vote in cell.votes.items():
            sums[row, raters.index(rater)] += (_POINTS[vote], 1)
    return percent_bounds(crossed_bootstrap_rate(sums))


def _majorities(cells: Sequence[Cell]) -> dict[str, float | None]:
    """Returns the columns in which every cell counts once, however many votes it has."""
    return {
        "cells": len(cells),
        "majority_ours": _percent_of(sum(cell.majority == "ours" for cell in cells), len(cells)),
        "majority_agreement": percent(fmean(cell.majority_share for cell in cells)),
    }


def _rater_agreement(cells: Sequence[Cell]) -> dict[str, float | None]:
    units = [list(cell.votes.values()) for cell in cells if len(cell.votes) > 1]
    return {
        "cells": len(units),
        "judgments": sum(len(votes) for votes in units),
        "agreement": percent(pairwise_agreement(units)),
        "alpha": _rounded(krippendorff_alpha(units)),
    }


def _judge_agreement(cells: Sequence[Cell]) -> dict[str, float | None]:
    judged_cells = [cell for cell in cells if cell.judge]
    with_votes = [(cell.judge, vote) for cell in judged_cells for vote in cell.votes.values()]
    without_ties = [pair for pair in with_votes if "tie" not in pair]
    with_majorities = [(cell.judge, cell.majority) for cell in judged_cells if cell.majority]
    return {
        "judgments": len(with_votes),
        "agreement": percent(share_agreeing(with_votes)),
        "kappa": _rounded(cohen_kappa(with_votes)),
        "judgments_without_ties": len(without_ties),
        "agreement_without_ties": percent(share_agreeing(without_ties)),
        "majorities": len(with_majorities),
        "agreement_with_majority": percent(share_agreeing(with_majorities)),
    }


def _describe_cell(cell: Cell) -> dict[str, Any]:
    return {
        "case": cell.pair.case,
        "category": cell.pair.category,
        "baseline": cell.pair.baseline,
        "dimension": cell.dimension,
        "votes": cell.votes,
        "majority": cell.majority,
        "judge": cell.judge,
    }


def _describe_rater(rater: str, key: Key, submissions: Submissions, partial: bool) -> dict[str, Any]:
    submission = submissions.by_rater.get(rater)
    finished = len(submission.finished_answers) if submission else 0
    comparisons = len(key.raters[rater])
    return {
        "file": str(submission.path) if submission else None,
        "comparisons": comparisons,
        "finished": finished,
        "counted": finished == comparisons or (partial and finished > 0),
        "choices": dict(Counter(submission.choices.values())) if submission else {},
    }


def _rater_notes(raters: dict[str, dict[str, Any]], unused_count: int) -> list[str]:
    counted = sum(entry["counted"] for entry in raters.values())
    notes = [f"The ratings of {counted} of {len(raters)} raters are counted."]
    if unused_count:
        notes.append(f"Files that were not used: {unused_count}.")
    absent = [rater for rater, entry in raters.items() if entry["file"] is None]
    if absent:
        notes.append(f"There is no file from {', '.join(absent)}.")
    for rater, entry in raters.items():
        if entry["file"] is None or entry["finished"] == entry["comparisons"]:
            continue
        progress = f"{rater} finished {entry['finished']} of {entry['comparisons']} comparisons"
        if entry["counted"]:
            notes.append(f"{progress}, which are counted.")
        elif entry["finished"]:
            notes.append(f"{progress}, and is left out. To count those, give --partial.")
        else:
            notes.append(f"{progress}, and is left out.")
    return notes


def _uniform_rater_notes(raters: dict[str, dict[str, Any]]) -> list[str]:
    """Names the counted raters who pressed one button throughout. The sides are shuffled, so that favours no method."""
    notes = []
    for rater, entry in raters.items():
        if not entry["counted"] or len(entry["choices"]) != 1:
            continue
        ((choice, count),) = entry["choices"].items()
        if count >= _MIN_UNIFORM_CHOICES:
            notes.append(
                f"{rater} answered '{choice}' to all {count} questions, and may not have watched. To leave those "
                "answers out, take the rater's files away."
            )
    return notes


def _interval_notes(rows: Sequence[dict[str, Any]]) -> list[str]:
    notes = []
    if any(row["score_interval"] for row in rows):
        notes.append("In brackets is the score's 95% interval, from a bootstrap of both the cases and the raters.")
    if not all(row["score_interval"] for row in rows):
        notes.append(
            f"A score has no interval unless it is from {MIN_TRUSTED_UNITS} cases and "
            f"{_MIN_RATERS_FOR_INTERVAL} raters or more."
        )
    return notes


def _majority_notes(cells: Sequence[Cell]) -> list[str]:
    notes = []
    single = sum(len(cell.votes) == 1 for cell in cells)
    if single:
        notes.append(f"{single} of {len(cells)} cells have a single vote, which raises Maj. agree.")
    split = sum(cell.majority is None for cell in cells)
    if split:
        notes.append(f"{split} of {len(cells)} cells have no one most chosen option, and count against Maj. ours.")
    return notes


def _unjudged_notes(cells: Sequence[Cell]) -> list[str]:
    state_cells = [cell for cell in cells if cell.dimension != "aesthetic"]
    unjudged = sum(cell.judge is None for cell in state_cells)
    if not unjudged:
        return []
    return [f"{unjudged} of the {len(state_cells)} cells on the state are left out, since a clip was not scored."]
