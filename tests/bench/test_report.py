"""What a run's report says about its metrics, its terms and its answers."""

import json
from itertools import product

import pytest

from worldstate.batch.benchmarks.registry import all_benchmarks, find_benchmark
from worldstate.batch.conditions import HARNESS_PROMPT
from worldstate.batch.exchange.clips import UnusedClips
from worldstate.batch.reports.answers import group_answers
from worldstate.batch.reports.outcomes import outcomes_of
from worldstate.batch.reports.report import write_run_report
from worldstate.batch.reports.results import Generation, GradedAnswer, Results, Row, Setup, status_of


def row_of(name, pair=None, **passed_by_kind):
    marks = tuple(
        GradedAnswer(
            kind=kind,
            question=f"The {kind} question?",
            expected=f"right for {name}",
            answer=None if passed is None else f"right for {name}" if passed else "wrong",
            passed=passed,
        )
        for kind, passed in passed_by_kind.items()
    )
    row = Row(id=name, category="all", pair=pair, status=status_of(marks), marks=marks)
    return row.but(failed_stage="render") if row.failed else row


def rated_row(name, rating, triggered=True):
    marks = [GradedAnswer(kind="exposure", question="Back?", answer="yes" if triggered else "no", passed=triggered)]
    rates = {"prompt_interaction": 0.3}
    if triggered:
        answer = GradedAnswer(kind="rating", question="How?", expected="5", answer=str(rating), passed=rating == 5)
        marks += [answer, answer]
        rates |= {"state_progress": (rating - 1) / 4, "progress_correctness": rating / 5}
    dimensions = ("state_progress", "progress_correctness", "prompt_interaction")
    return Row(id=name, category="causal", status="scored", marks=marks, rates=rates, dimensions=dimensions, gated=True)


def results_of(benchmark, *rows):
    setup = Setup(benchmark=benchmark, generation=Generation(method="mine"), judge="examiner", protocol="balanced")
    return Results(setup=setup, rows=rows)


def grouped(benchmark, row, *others):
    groups = group_answers(row, [row, *others], find_benchmark(benchmark))
    return [(group.decides, [(answer.graded.kind, answer.metrics) for answer in group.answers]) for group in groups]


@pytest.mark.parametrize("name", all_benchmarks())
def test_each_metric_and_term_is_explained_wherever_the_scores_appear(cli, tmp_path, name):
    benchmark = find_benchmark(name)
    rows = [
        Row(id=status, category="all", status=status, all_requests_counted=True) for status in ("no_clip", "unscored")
    ]
    write_run_report(results_of(name, *rows), tmp_path)
    printed = cli("bench", "score", tmp_path).stdout
    assert printed == (tmp_path / "scores.md").read_text()
    page = (tmp_path / "report.html").read_text().replace("&#39;", "'")
    for metric, heading in benchmark.metrics.items():
        better = "lower" if metric == "hr" else "higher"
        assert f"- {heading} ({better} is better). {benchmark.meanings[metric]}" in printed
        assert f"{heading}</b><small>{better} is better" in page and benchmark.meanings[metric] in page
    for text in (printed, page):
        assert benchmark.no_clip_effect in text and "neither a pass nor a zero" in text and "bootstrap draws" in text
        assert ("The balanced one is" in text) == (name in ("statebench", "worldstate-bench"))
        assert ("Requests and tokens" in text) == ("examiner" in text) == benchmark.needs_judge
        assert "leave out 1 of 2 cases as unscored" in text


def test_a_report_explains_nothing_that_it_does_not_hold(tmp_path):
    write_run_report(results_of("statebench", row_of("a", exposure=True, state=True)), tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "<dt>Interval" in page
    assert not [text for text in ("<dt>No clip", "<dt>Unscored", "p(expected)") if text in page]


def test_the_page_gives_the_condition_the_seed_and_every_unused_clip(tmp_path):
    results = results_of("worldstate-bench", row_of("P-A", "P", outcome=True, counter=True))
    generation = Generation(method="mine", seed=7, condition=HARNESS_PROMPT)
    unused = UnusedClips(unmatched=[f"<stray {number}>.mp4" for number in range(40)])
    write_run_report(results.but(setup=results.setup.but(generation=generation), unused_clips=unused), tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "the harness prompt, which tells the video model the ending" in page and "Seed:</b> 7." in page
    assert "<li>&lt;stray 39&gt;.mp4</li>" in page


def test_answers_from_an_official_tool_are_not_said_to_be_asked_by_worldstate(cli, tmp_path):
    (tmp_path / "eval.json").write_text(json.dumps([{"id": "a", "ses": 1, "scs": 1}]))
    printed = cli("bench", "score", tmp_path).stdout
    assert "come from the benchmark's own tool" in printed and "WorldState" not in printed


@pytest.mark.parametrize(
    ("name", "kinds", "twin"),
    [
        ("statebench", ("exposure", "state", "violation"), None),
        (
            "worldstate-bench",
            ("initial", "action", "outcome", "counter"),
            row_of("B", "P", outcome=False, counter=True),
        ),
        ("worldstate-bench", ("initial", "action", "outcome", "counter"), row_of("B", "P", outcome=True, counter=True)),
        ("worldstate-bench", ("outcome", "counter"), row_of("B", "P", outcome=None, counter=True)),
        ("worldstate-bench", ("outcome", "counter"), Row(id="B", pair="P", category="all", status="no_clip")),
    ],
)
def test_an_answer_names_every_metric_that_it_can_change_and_decides_only_if_it_can(name, kinds, twin):
    benchmark = find_benchmark(name)
    others = [twin] if twin else []

    def tally(row):
        return benchmark.tallies([row, *others])["A"]

    for passes in product([True, False], repeat=len(kinds)):
        answers = dict(zip(kinds, passes, strict=True))
        row = row_of("A", "P" if twin else None, **answers)
        for decides, explained in grouped(name, row, *others):
            for kind, headings in explained:
                flipped = row_of("A", row.pair, **{**answers, kind: not answers[kind]})
                before, after = tally(row), tally(flipped)
                changed = {benchmark.metrics[key] for key in before.keys() & after.keys() if before[key] != after[key]}
                assert changed <= set(headings) and bool(changed) == bool(headings)
                assert decides or flipped.failed == row.failed


def test_a_twin_counts_towards_its_pair_only_when_the_other_is_scored():
    row = row_of("A", "P", initial=False, outcome=True, counter=True)
    assert grouped("worldstate-bench", row, row_of("B", "P", outcome=None, counter=True)) == [
        (True, [("outcome", ("EndFollow", "Strict")), ("counter", ("Strict", "CntAbsent"))]),
        (False, [("initial", ("Initial scene",))]),
    ]


def test_no_answer_counts_after_a_failed_exposure_or_in_an_unscored_case():
    assert grouped("statebench", row_of("a", exposure=False, state=True, violation=None)) == [
        (True, [("exposure", ("SES", "SCS-All"))]),
        (False, [("state", ()), ("violation", ())]),
    ]
    assert grouped("statebench", row_of("a", exposure=True, state=False, violation=None)) == [
        (False, [("exposure", ()), ("state", ()), ("violation", ())])
    ]


def test_a_rating_feeds_its_dimension_and_a_measured_clip_neither_passes_nor_fails():
    assert grouped("mbench", rated_row("a", 4)) == [
        (True, [("exposure", ("State progress", "Progress correctness", "Prompt interaction"))]),
        (False, [("rating", ("State progress",)), ("rating", ("Progress correctness",))]),
    ]
    rows = (rated_row("a", 4), rated_row("b", 4, triggered=False))
    labels = [outcome.label for row in rows for outcome in outcomes_of(row, find_benchmark("mbench"))]
    assert labels == ["measured", "no trigger"]


def test_a_passed_twin_shows_no_failure_and_the_page_fits_a_phone(tmp_path, browser):
    passed = row_of("P-A", "P", initial=False, action=False, outcome=True, counter=True)
    failed = row_of("P-B", "P", initial=True, action=True, outcome=False, counter=True)
    write_run_report(results_of("worldstate-bench", passed, failed), tmp_path)
    page = browser.new_page(viewport={"width": 380, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    first, second = page.locator(".case").all()
    assert first.locator(".tag").all_text_contents() == ["passed", "pass", "pass"]
    assert second.locator(".tag").all_text_contents() == ["failed in render", "fail", "pass"]
    assert "The outcome question?" in first.locator("tr").nth(1).text_content()
    assert "Counts only towards Initial scene" in first.locator(".aside").text_content()
    second.scroll_into_view_if_needed()
    assert second.bounding_box()["x"] == first.bounding_box()["x"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.close()
