"""Made-up results of runs, saved as a run would save them, for the tests of tables and comparisons."""

from worldstate.batch.benchmarks.registry import find_benchmark
from worldstate.batch.conditions import ACTION
from worldstate.batch.reports.results import RESULTS_FILE, Generation, GradedAnswer, Results, Row, Setup
from worldstate.batch.tasks.judging import asks_in_one_call


def answers(kind, *passes):
    return tuple(GradedAnswer(kind=kind, passed=bool(passed)) for passed in passes)


def continuation_row(number, exposed=1, state=(1,), violation=(1,), category="past_visible", **fields):
    """A StateBench case, from whether each of its questions passed."""
    marks = answers("exposure", exposed) + answers("state", *state) + answers("violation", *violation)
    return Row(**{"id": f"case-{number}", "category": category, "status": "scored", "marks": marks, **fields})


def exposed_rows(exposed_count, count=10, **fields):
    """StateBench cases, of which the first few are exposed."""
    return [continuation_row(number, number < exposed_count, **fields) for number in range(count)]


def twin_rows(pairs):
    """WorldState-Bench cases, from whether each twin of each pair ended as it should."""
    rows = []
    for number, pair in enumerate(pairs):
        for side, passed in zip("AB", pair, strict=True):
            outcome = GradedAnswer(kind="outcome", answer=side if passed else "unclear", passed=bool(passed))
            marks = (outcome, *answers("counter", True))
            rows.append(Row(id=f"{number}-{side}", pair=str(number), category="lamp", status="scored", marks=marks))
    return rows


def measured_rows(benchmark, values):
    """MBench or ST-Bench cases, each of which has one value on every dimension."""
    dimensions = tuple(find_benchmark(benchmark).metrics)
    rows = []
    for number, value in enumerate(values):
        rates = dict.fromkeys(dimensions, value)
        rows.append(Row(id=str(number), category="all", status="scored", dimensions=dimensions, rates=rates))
    return rows


def save_run(folder, rows, benchmark="statebench", judge="examiner", protocol="official", **generation):
    """Saves the rows as a run's results, and returns the folder. `generation` has fields of `Generation`."""
    generation = Generation(**{"method": "mine", "condition": ACTION, **generation})
    setup = Setup(
        benchmark=benchmark, generation=generation, judge=judge, protocol=protocol, one_call=asks_in_one_call(protocol)
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / RESULTS_FILE).write_text(Results(setup=setup, rows=tuple(rows)).model_dump_json(), "utf-8")
    return folder
