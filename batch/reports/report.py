"""Writes a finished run's files: its results, its scores as JSON and Markdown, its cases as CSV, and its HTML page."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ...errors import InputError
from ...media.files import atomic_write, write_json, write_text
from ...media.images import shrink
from ...media.store import Store
from ...media.video import sample_frames
from ...memory.dimensions import MEASURES
from ...pipeline.earlier_results import keep_copy
from ...pipeline.reports.pages import write_page
from ...pipeline.scheduling.scheduler import STAGES
from ..benchmarks.registry import find_benchmark
from ..tasks.camera import read_generation_task
from ..tasks.generation import GenerationTask
from .answers import group_answers
from .legend import direction, legend_markdown, terms
from .outcomes import OUTCOMES, Outcome, outcomes_of
from .request_totals import request_tables
from .results import CASES_FOLDER, RESULTS_FILE, Results, Row
from .scores import score_results
from .tables import Scores, format_number, markdown, to_csv
from .tallies import Tally, group_by_unit

REPORT_FILES = {
    "results": RESULTS_FILE,
    "scores": "scores.json",
    "table": "scores.md",
    "cases": "cases.csv",
    "report": "report.html",
}
_POSTER_SIDE = 400


def keep_earlier_results(folder: Path, results: Results) -> Path | None:
    """Copies the folder's results to another name if the new ones do not supersede them, and returns the copy."""
    results_file = folder / RESULTS_FILE
    if not results_file.is_file():
        return None
    with suppress(InputError):  # Results that cannot be read are worth keeping.
        if _supersedes(results, Results.read(results_file)):
            return None
    return keep_copy(results_file)


def _supersedes(results: Results, earlier: Results) -> bool:
    """Returns whether the results have every case, clip and answer of the earlier ones, from the same judge."""
    if earlier.setup != results.setup:
        return False
    rows_by_id = {row.id: row for row in results.rows}
    for old in earlier.rows:
        new = rows_by_id.get(old.id)
        if new is None or old.clip not in (None, new.clip):
            return False
        was_judged = bool(old.marks or old.rates)
        if was_judged and (old.marks, old.rates, earlier.judge) != (new.marks, new.rates, results.judge):
            return False
    return True


def write_run_report(results: Results, folder: Path) -> Scores:
    """Writes each of `REPORT_FILES` into the run's folder, and returns the scores."""
    scores = score_results(results)
    results.save(folder / REPORT_FILES["results"], Store(folder))
    write_json(folder / REPORT_FILES["scores"], scores)
    write_text(folder / REPORT_FILES["table"], scores_markdown(results, scores) + "\n")
    write_text(folder / REPORT_FILES["cases"], _cases_csv(results))
    _write_html(results, scores, folder)
    return scores


def scores_markdown(results: Results, scores: Scores) -> str:
    """Returns a run's tables, its notes, and what its metrics and terms mean, as Markdown."""
    tables = [*find_benchmark(scores["benchmark"]).run_tables(scores), *request_tables(scores)]
    return f"{markdown(tables, scores['notes'])}\n\n{legend_markdown(results)}"


def _cases_csv(results: Results) -> str:
    benchmark = find_benchmark(results.setup.benchmark)
    tallies = benchmark.tallies(results.rows)
    lines: list[list[object]] = [["id", "category", "status", "failed_stage", *benchmark.metrics, "seconds", "reason"]]
    for row in results.rows:
        rates = [_case_rate(tallies[row.id], metric) for metric in benchmark.metrics]
        seconds = round(sum(row.seconds.values()), 2)
        lines.append([row.id, row.category, row.status, row.failed_stage, *rates, seconds, row.reason])
    return to_csv(lines)


def _case_rate(tally: Tally, metric: str) -> float | None:
    if metric not in tally:
        return None
    numerator, denominator = tally[metric]
    return round(numerator / denominator, 6)


def _write_html(results: Results, scores: Scores, folder: Path) -> None:
    benchmark = find_benchmark(results.setup.benchmark)
    cases_folder = folder / CASES_FOLDER
    outcomes = {row.id: outcomes_of(row, benchmark) for row in results.rows}
    write_page(
        folder / REPORT_FILES["report"],
        Path(__file__).with_name("bench.html"),
        media=f"{CASES_FOLDER}/",
        benchmark=benchmark,
        results=results,
        scores=scores,
        tables=benchmark.run_tables(scores),
        request_tables=request_tables(scores),
        terms=terms(results),
        direction=partial(direction, benchmark),
        number=format_number,
        units=group_by_unit(results.rows),
        outcomes=outcomes,
        outcome_counts=_count_outcomes(outcomes.values()),
        seconds_by_stage=_seconds_by_stage(results.rows),
        group_answers=partial(group_answers, benchmark=benchmark),
        has_probabilities=any(graded.probability is not None for row in results.rows for graded in row.marks),
        has_plot=_has_plot,
        generation_task_of=partial(_read_generation_task, cases_folder),
        poster=partial(_make_poster, cases_folder),
    )


def _count_outcomes(outcomes_by_case: Iterable[list[Outcome]]) -> dict[Outcome, int]:
    """Returns how many cases have each of the labels that occur."""
    counts = Counter(outcome for outcomes in outcomes_by_case for outcome in outcomes)
    return {outcome: counts[outcome] for outcome in OUTCOMES if outcome in counts}


def _has_plot(row: Row) -> bool:
    """Returns whether a case's plot has anything in it. The judge's ratings are not plotted."""
    return row.plot is not None and any(dimension in MEASURES for dimension in row.rates)


def _seconds_by_stage(rows: Sequence[Row]) -> dict[str, list[float]]:
    """Returns each case's time in each stage that ran."""
    seconds_by_stage = {}
    for stage in STAGES:
        seconds = [row.seconds[stage] for row in rows if stage in row.seconds]
        if seconds:
            seconds_by_stage[stage] = seconds
    return seconds_by_stage


def _read_generation_task(cases_folder: Path, row: Row) -> GenerationTask | None:
    path = cases_folder / f"{row.job}.json"
    return read_generation_task(path) if path.is_file() else None


def _make_poster(cases_folder: Path, clip: str) -> str:
    """Saves a clip's last frame, so that a page of many clips need open none of them.

    Returns the poster's path within the cases folder, or an empty text if the clip cannot be read.
    """
    relative_path = f"posters/{clip}.jpg"
    path = cases_folder / relative_path
    if not path.is_file():
        try:
            last_frame = sample_frames(Store(cases_folder).get_clip(clip), 1)[-1]
            with atomic_write(path) as scratch:
                shrink(last_frame, _POSTER_SIDE).save(scratch)
        except InputError:
            return ""
    return relative_path
