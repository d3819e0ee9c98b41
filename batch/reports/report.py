"""A run's files for people: the page, the scores as JSON and Markdown, and the cases as CSV."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...media.files import copy_file, file_digest, replacing, write_json, write_text
from ...media.images import shrink
from ...media.store import Store
from ...media.video import sample_frames
from ...pipeline.reports.pages import write_page
from ..run import CASES
from ..tasks.generation import GenerationTask
from ..tasks.judging import PROTOCOLS
from ..tasks.task import STAGES
from .results import FILE, Results, Row
from .scores import METRICS, score, units
from .tables import cases_csv, markdown, run_tables

FILES = {"results": FILE, "scores": "scores.json", "table": "scores.md", "cases": "cases.csv", "report": "report.html"}
_POSTER_SIDE = 400


def outcome(row: Row) -> str:
    """What the page can be filtered by."""
    return row.failed_stage or ("unscored" if row.status == "unscored" else "passed")


def set_aside(folder: Path, results: Results) -> Path | None:
    """Keep the folder's results under another name, if these would not take their place."""
    with suppress(InputError):
        old = Results.read(folder / FILE)
        if old.setup != results.setup or {row.id for row in old.rows} - {row.id for row in results.rows}:
            kept = folder / f"results-{file_digest(folder / FILE)[:8]}.json"
            copy_file(folder / FILE, kept)
            return kept
    return None


def write_run_report(results: Results, folder: Path) -> dict[str, Any]:
    """Returns the scores."""
    scores = score(results)
    tables = run_tables(scores)
    results.save(folder / FILES["results"], Store(folder))
    write_json(folder / FILES["scores"], scores)
    write_text(folder / FILES["table"], markdown(tables, results.notes) + "\n")
    write_text(folder / FILES["cases"], cases_csv(results))

    def job_of(row: Row) -> GenerationTask | None:
        path = folder / CASES / f"{row.job}.json"
        return GenerationTask.read(path) if path.is_file() else None

    def poster(clip: str) -> str:
        """Its last frame, so that a page of many clips need open none of them."""
        path = folder / CASES / "posters" / f"{clip}.jpg"
        with suppress(InputError):
            if not path.is_file():
                frame = shrink(sample_frames(Store(folder / CASES).clip_path(clip), 1)[-1], _POSTER_SIDE)
                with replacing(path) as scratch:
                    frame.save(scratch)
        return f"posters/{path.name}" if path.is_file() else ""

    times = {stage: [row.seconds[stage] for row in results.rows if stage in row.seconds] for stage in STAGES}
    write_page(
        folder / FILES["report"],
        Path(__file__).with_name("bench.html"),
        media=f"{CASES}/",
        results=results,
        scores=scores,
        metrics=METRICS[results.setup.benchmark],
        tables=tables,
        protocol=PROTOCOLS[results.setup.protocol],
        units=units(results.rows),
        outcome=outcome,
        outcomes=Counter(map(outcome, results.rows)),
        job_of=job_of,
        poster=poster,
        times={stage: seconds for stage, seconds in times.items() if seconds},
    )
    return scores
