"""Scoring and reporting 2,000 cases against 200. The target is at most about 10 times as long."""

import random
import statistics
import tempfile
import time
from pathlib import Path

from worldstate.batch.reports.report import write_run_report
from worldstate.batch.reports.results import Generation, GradedAnswer, Results, Row, Setup
from worldstate.batch.run import CASES
from worldstate.batch.tasks.generation import GenerationTask
from worldstate.media.files import digest
from worldstate.media.sample import sample_clip
from worldstate.media.store import Store
from worldstate.pipeline.record import Record

ROUNDS = 3


def seconds(count: int) -> float:
    """Each case has its own saved job, and its own clip to take a poster from."""
    chance, frame = random.Random(count), next(sample_clip()).resize((208, 120))
    with tempfile.TemporaryDirectory() as scratch:
        store, rows = Store(Path(scratch) / CASES), []
        job = GenerationTask(planner="prompt", prompt="The box opens.", image=store.put(frame))
        job = job.but(record=Record(transition=job.plan(store)))
        clip = store.clip_path(store.put_clip([frame] * 5, 16)[0]).read_bytes()
        for number in range(count):
            key, kinds = digest(number), ("exposure", "state", "state", "state", "violation", "violation")
            job.save(store.root / f"{key}.json", store)
            store.clip_path(key).write_bytes(clip)
            marks = tuple(GradedAnswer(kind=kind, question="Is it so?", passed=chance.random() < 0.8) for kind in kinds)
            rows.append(Row(id=key, category=str(number % 3), status="scored", marks=marks, job=key, clip=key))
        results = Results(setup=Setup(benchmark="statebench", generation=Generation(method="any")), rows=tuple(rows))
        began = time.perf_counter()
        write_run_report(results, Path(scratch))
        return time.perf_counter() - began


if __name__ == "__main__":
    seconds(20)
    small, large = (statistics.median(seconds(count) for _ in range(ROUNDS)) for count in (200, 2000))
    print(f"200 cases: {small:.2f} s; 2,000 cases: {large:.2f} s; {large / small:.1f} times")
