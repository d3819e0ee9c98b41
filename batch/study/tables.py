"""Lays a study's scores out as the StateAgent paper's tables 6 and 7, and two tables of agreement."""

from collections.abc import Mapping
from typing import Any

from ..reports.tables import Cell, Number, Table
from .formats import DIMENSIONS
from .scores import ALL, StudyScores

_DIMENSION_HEADINGS = {str(dimension.name): dimension.heading for dimension in DIMENSIONS} | {ALL: "All"}

# Each table's headings, by the key of the column's value in the scores.
_BY_DIMENSION = {
    "judgments": "Judgments",
    "score": "Score",
    "ours_win": "Ours win",
    "baseline_win": "Baseline win",
    "tie": "Tie",
    "win_without_ties": "Win w/o ties",
    "majority_ours": "Maj. ours",
    "majority_agreement": "Maj. agree",
}
_BY_BASELINE = {"judgments": "N", "score": "Score", "ours_win": "Ours win", "baseline_win": "Base win", "tie": "Tie"}
_AMONG_RATERS = {"cells": "Cells", "judgments": "Judgments", "agreement": "Agreement", "alpha": "Krippendorff's alpha"}
_WITH_JUDGE = {
    "judgments": "Judgments",
    "agreement": "Agreement",
    "kappa": "Cohen's kappa",
    "judgments_without_ties": "N w/o ties",
    "agreement_without_ties": "Agreement w/o ties",
    "majorities": "Majorities",
    "agreement_with_majority": "Agreement with maj.",
}
_COEFFICIENTS = ("alpha", "kappa")


def study_tables(scores: StudyScores) -> list[Table]:
    """Returns the tables by dimension and by baseline, and those of agreement among raters and with the judge."""
    ours = scores["ours"]
    by_dimension = Table(
        f"Pairwise human evaluation of {ours}, by dimension, in percent. Score counts a win as 1 and a tie as 0.5",
        ["Dimension", *_BY_DIMENSION.values()],
        _dimension_rows(scores["by_dimension"], _BY_DIMENSION),
        [*scores["notes"], *scores["majority_notes"]],
    )
    by_baseline = Table(
        f"Pairwise human evaluation of {ours}, by baseline, in percent of the judgments on all three dimensions",
        ["Baseline", *_BY_BASELINE.values()],
        [_row(name, values, _BY_BASELINE) for name, values in scores["by_baseline"].items()],
        scores["notes"],
    )
    among_raters = Table(
        "Agreement among raters. Agreement is how often two votes on one pair are the same, in percent",
        ["Dimension", *_AMONG_RATERS.values()],
        _dimension_rows(scores["rater_agreement"], _AMONG_RATERS),
    )
    with_judge = Table(
        "Agreement between the raters and the judge, in percent. The judge is not asked about aesthetic quality",
        ["Dimension", *_WITH_JUDGE.values()],
        _dimension_rows(scores["judge_agreement"], _WITH_JUDGE),
        scores["judge_notes"],
    )
    return [by_dimension, by_baseline, among_raters, with_judge]


def _dimension_rows(section: Mapping[str, Mapping[str, Any]], columns: Mapping[str, str]) -> list[list[Cell]]:
    return [_row(_DIMENSION_HEADINGS[name], values, columns) for name, values in section.items()]


def _row(name: str, values: Mapping[str, Any], columns: Mapping[str, str]) -> list[Cell]:
    cells: list[Cell] = [name]
    for column in columns:
        value = values[column]
        if isinstance(value, int):
            cells.append(value)
        elif column in _COEFFICIENTS:
            cells.append(Number(value, format_spec=".2f"))
        else:
            cells.append(Number(value, interval=values.get(f"{column}_interval")))
    return cells
