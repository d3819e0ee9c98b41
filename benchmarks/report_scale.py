"""Times the scoring and reporting of 2,000 cases against 200. The target is at most about 10 times as long."""

import random
import statistics
import tempfile
import time
from pathlib import Path

from worldstate.batch.reports.report import write_run_report
from worldstate.batch.reports.results import CASES_FOLDER, Generation, GradedAnswer, Results, Row, Setup
from worldstate.batch.tasks.generation import GenerationTask
from worldstate.media.files import digest
from worldstate.media.sample import FPS, sample_clip
from worldstate.media.store import Store
from worldstate.pipeline.record import Record

ROUNDS = 3
WARM_UP_CASES = 20
CATEGORY_COUNT = 3
PASS_RATE = 0.8
FRAME_SIZE = (208, 120)
CLIP_LENGTH = 5
CHECK_KINDS = ("exposure", "state", "state", "state", "violation", "violation")


def make_run(case_count: int, folder: Path) -> Results:
    """Writes a made-up run, in which each case has its own saved task and its own clip to take a poster from."""
    rng = random.Random(case_count)
    store = Store(folder / CASES_FOLDER)
    frame = next(sample_clip()).resize(FRAME_SIZE)
    task = GenerationTask(planner="prompt", prompt="The box opens.", image=store.put(frame))
    task = task.but(record=Record(transition=task.plan(store)))
    clip_hash = store.put_clip([frame] * CLIP_LENGTH, FPS)[0]
    clip_bytes = store.clip_path(clip_hash).read_bytes()

    rows = []
    for number in range(case_count):
        key = digest(number)
        task.save(store.root / f"{key}.json", store)
        store.clip_path(key).write_bytes(clip_bytes)
        marks = [GradedAnswer(kind=kind, question="Is it so?", passed=rng.random() < PASS_RATE) for kind in CHECK_KINDS]
        category = str(number % CATEGORY_COUNT)
        rows.append(Row(id=key, category=category, status="scored", marks=tuple(marks), job=key, clip=key))
    setup = Setup(benchmark="statebench", generation=Generation(method="any"))
    return Results(setup=setup, rows=tuple(rows))


def time_report(case_count: int) -> float:
    """Returns the seconds that it takes to write the report of a run of this size."""
    with tempfile.TemporaryDirectory() as scratch:
        results = make_run(case_count, Path(scratch))
        start = time.perf_counter()
        write_run_report(results, Path(scratch))
        return time.perf_counter() - start


def main() -> None:
    """Prints the median time for each size, and their ratio."""
    time_report(WARM_UP_CASES)
    small = statistics.median(time_report(200) for _ in range(ROUNDS))
    large = statistics.median(time_report(2000) for _ in range(ROUNDS))
    print(f"200 cases: {small:.2f} s; 2,000 cases: {large:.2f} s; {large / small:.1f} times")


if __name__ == "__main__":
    main()
