"""`bench table`, on made-up results: names, seeds, bold, conditions, and each format."""

import csv
import io
import json
import statistics
from pathlib import Path

import pytest

from support.latex import compile_latex
from support.saved_runs import continuation_row, exposed_rows, measured_rows, save_run, twin_rows
from worldstate.batch.benchmarks.official_results import open_results
from worldstate.batch.benchmarks.registry import all_benchmarks
from worldstate.batch.conditions import ACTION, HARNESS_PROMPT, UNKNOWN
from worldstate.batch.exchange.clips import UnusedClips
from worldstate.batch.preflight.judge import JudgeStanding
from worldstate.batch.reports.comparison.named_runs import parse_argument
from worldstate.batch.reports.results import Row
from worldstate.pipeline.record import Settings

TWINS = "worldstate-bench"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_seeds(name, exposed_counts, **fields):
    paths = [Path(f"runs/{name}-{seed}") for seed in range(len(exposed_counts))]
    for seed, (path, count) in enumerate(zip(paths, exposed_counts, strict=True)):
        save_run(path, exposed_rows(count), seed=seed, **fields)
    return paths


def methods(cli, *arguments):
    result = cli("bench", "table", *arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return {method["name"]: method for method in result.json["methods"]}


def best(cli, heading, *arguments):
    return [name for name, method in methods(cli, *arguments).items() if method["scores"][heading]["best"]]


def read_csv(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def read_markdown(result):
    """Returns the rows of the first table."""
    lines = result.stdout.split("\n\n")[1].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


# Names and paths


@pytest.mark.parametrize(
    ("argument", "name", "paths"),
    [
        ("runs/lr=1", None, ["runs/lr=1"]),
        ("runs/lr=*", None, ["runs/lr=1", "runs/lr=2"]),
        ("Ours=runs/lr=1", "Ours", ["runs/lr=1"]),
        ("Ours (cfg=7)=runs/lr=*", "Ours (cfg=7)", ["runs/lr=1", "runs/lr=2"]),
        ("w/o state=runs/[a]", "w/o state", ["runs/[a]"]),
        ("Home=~/runs/lr=2", "Home", ["runs/lr=2"]),
        (f"{'long ' * 80}name=runs/lr=1", f"{'long ' * 80}name", ["runs/lr=1"]),
    ],
)
def test_a_name_is_told_from_a_path(argument, name, paths, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    for folder in ("lr=1", "lr=2", "[a]", "a"):
        Path("runs", folder).mkdir(parents=True)
    Path("runs/lr=1.log").touch()
    found_name, found_paths = parse_argument(argument)
    assert (found_name, [path.resolve() for path in found_paths]) == (name, [Path(path).resolve() for path in paths])


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("Ours=runs/typo-*", "'Ours=runs/typo-*': no such run"),
        ("Ours=", "no such run"),
        ("=runs/ours-0", "has no name"),
        ("Ours=runs/ours-*", "let it finish"),
    ],
)
def test_an_argument_that_leads_to_no_results_is_refused(cli, argument, message):
    save_seeds("ours", [5])
    Path("runs/ours-unfinished").mkdir()
    result = cli("bench", "table", argument)
    assert result.exit_code == 2 and message in result.stderr


# Seeds


def test_runs_that_share_a_name_are_a_mean_and_a_sample_standard_deviation(cli):
    save_seeds("ours", [6, 7, 10])
    first, second = save_seeds("base", [2, 4])
    arguments = [f"Base={first}", "Ours=runs/ours-*", f"Base={second}"]
    rows = read_markdown(cli("bench", "table", *arguments))
    assert [(row["Method"], row["SES"], row["Cases"], row["Seeds"]) for row in rows] == [
        ("Base", "30.0 ± 14.1", "10", "2"),
        ("Ours", "**76.7** ± 20.8", "10", "3"),
    ]
    ours = read_csv(cli("bench", "table", *arguments, "--format", "csv"))[1]
    expected = [statistics.mean([60, 70, 100]), statistics.stdev([60, 70, 100])]
    assert [float(ours["SES"]), float(ours["SES SD"])] == pytest.approx(expected)
    assert float(ours["SES low"]) < float(ours["SES"]) < float(ours["SES high"])
    document = cli("bench", "table", *arguments, "--json").json
    assert [run["overall"]["ses"] for run in document["runs"]] == [20, 60, 70, 100, 40]


def test_repeating_the_same_answers_under_more_seeds_does_not_narrow_the_interval(cli):
    paths = save_seeds("ours", [6, 6, 6])
    found = methods(cli, f"One={paths[0]}", "Three=runs/ours-*")
    (alone,) = cli("bench", "table", paths[0], "--json").json["runs"]
    expected = alone["intervals"]["overall"]["ses"]
    assert found["One"]["scores"]["SES"]["ci"] == found["Three"]["scores"]["SES"]["ci"] == expected


def test_unnamed_runs_are_one_row_only_if_they_differ_in_nothing_but_the_seed(cli):
    rows = exposed_rows(5)
    seeds = [save_run(Path(f"s{seed}"), rows, settings=Settings(seed=seed)) for seed in (0, 1)]
    others = [
        save_run(Path("wide"), rows, settings=Settings(seed=2, width=64)),
        save_run(Path("model"), rows, settings=Settings(seed=3), models={"renderer": "other"}),
        save_run(Path("judge"), rows, settings=Settings(seed=4), judge="other"),
        save_run(Path("told"), rows, settings=Settings(seed=5), condition=HARNESS_PROMPT),
        save_run(Path("few"), rows[:5], settings=Settings(seed=6)),
        save_run(Path("again"), rows, settings=Settings(seed=0)),
        save_run(Path("unseeded-1"), rows),
        save_run(Path("unseeded-2"), rows),
    ]
    assert methods(cli, *seeds)["mine"]["seeds"] == [0, 1]
    assert "taken for its seeds: s0, s1." in cli("bench", "table", *seeds).stdout
    assert list(methods(cli, *seeds, *others)) == [f"mine ({path})" for path in (seeds[0], *others)]


def test_a_run_that_is_given_twice_counts_once(cli):
    save_seeds("ours", [2, 8])
    result = cli("bench", "table", "Ours=runs/ours-*", "Ours=runs/../runs/ours-0/results.json")
    assert read_markdown(result)[0]["SES"] == "50.0 ± 42.4"
    assert "more than once, and counts once" in result.stdout


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"seed": 0}, "both seed 0 of Ours"),
        ({"judge": "other"}, "differ in judge (examiner, other)"),
        ({"protocol": "paper"}, "differ in protocol (official, paper)"),
        ({"condition": HARNESS_PROMPT}, "differ in condition (action, harness)"),
        ({"rows": exposed_rows(5, count=9)}, "only one has case-9"),
        ({"rows": twin_rows([(1, 1)]), "benchmark": TWINS}, "different benchmarks"),
    ],
)
def test_runs_whose_mean_would_mislead_are_refused(cli, fields, message):
    save_seeds("ours", [5])
    save_run(Path("runs/ours-odd"), **{"rows": exposed_rows(5), "seed": 1, **fields})
    result = cli("bench", "table", "Ours=runs/ours-*")
    assert result.exit_code == 2 and message in result.stderr and "ours-odd" in result.stderr


@pytest.mark.parametrize(
    ("fields", "note"),
    [
        ({"models": {"renderer": "other"}}, "Ours: Its seeds differ in renderer (wan, other)."),
        ({"models": {"renderer": "other"}, "seed": 0}, "Ours: Its runs repeat a seed: 0, 0."),
        ({"seed": None}, "Ours: No seed is recorded for 1 of its 2 runs."),
        ({}, "Ours: Different seeds have identical clips, so the seed may have had no effect."),
    ],
)
def test_what_is_odd_about_a_rows_seeds_is_noted(cli, fields, note):
    usual = {"rows": exposed_rows(5, clip="a" * 32), "models": {"renderer": "wan"}}
    save_run(Path("a"), **usual, seed=0)
    save_run(Path("b"), **{**usual, "seed": 1, **fields})
    assert note in cli("bench", "table", "Ours=a", "Ours=b", "--json").json["notes"]


@pytest.mark.parametrize(("second_name", "is_noted"), [("wan2-100", False), ("wan3-100", True)])
def test_folders_of_clips_that_are_named_after_their_seeds_are_one_method(cli, second_name, is_noted):
    save_run(Path("a"), exposed_rows(5), method="wan2-000", seed=0)
    save_run(Path("b"), exposed_rows(5), method=second_name, seed=100)
    assert ("Its seeds differ in method" in cli("bench", "table", "Ours=a", "Ours=b").stdout) == is_noted


def test_a_score_that_one_seed_lacks_is_the_mean_of_the_others_and_says_so(cli):
    save_seeds("ours", [0, 5, 10])
    result = cli("bench", "table", "Ours=runs/ours-*")
    (row,) = read_markdown(result)
    assert (row["SES"], row["SCS"]) == ("50.0 ± 50.0", "100.0 ± 0.0 (n=2)")
    assert "undefined for some seeds" in result.stdout
    assert read_csv(cli("bench", "table", "Ours=runs/ours-*", "--format", "csv"))[0]["SCS n"] == "2"


def test_results_of_the_official_tool_can_be_seeds(cli):
    for seed, exposed in enumerate([(1, 0), (1, 1)]):
        rows = [{"id": str(number), "ses": passed} for number, passed in enumerate(exposed)]
        Path(f"eval-{seed}.json").write_text(json.dumps(rows))
    assert methods(cli, "Theirs=eval-*")["Theirs"]["scores"]["SES"]["mean"] == 75


# Bold


def test_the_lowest_hallucination_rate_is_best_and_an_undefined_one_never_is(cli):
    save_run(Path("clean"), exposed_rows(5, violation=(1, 1)), method="clean")
    save_run(Path("wild"), exposed_rows(9, violation=(0, 1)), method="wild")
    save_run(Path("shut"), exposed_rows(0), method="shut")
    rows = read_markdown(cli("bench", "table", "clean", "wild", "shut"))
    assert [row["past_visible HR"] for row in rows] == ["**0.0**", "50.0", "n/a"]
    assert [row["SES"] for row in rows] == ["50.0", "**90.0**", "0.0"]
    assert [row["Cases"] for row in rows] == ["10"] * 3
    assert best(cli, "SCS", "clean", "shut") == []


def test_scores_that_print_alike_are_both_best(cli):
    for name, value in {"a": 0.5004, "b": 0.4996, "c": 0.4994}.items():
        save_run(Path(name), measured_rows("st-bench", [value]), "st-bench", method=name)
    assert best(cli, "Aesthetic", "a", "b", "c") == ["a", "b"]


def test_a_row_competes_only_with_rows_that_were_told_as_much_and_judged_alike(cli):
    runs = {
        "weak": (1, {}),
        "strong": (2, {}),
        "told": (3, {"condition": HARNESS_PROMPT}),
        "told-better": (4, {"condition": HARNESS_PROMPT.but(name="rule+end")}),
        "unknown": (5, {"condition": UNKNOWN}),
        "flattered": (5, {"judge": "kind"}),
    }
    for name, (count, fields) in runs.items():
        save_run(Path(name), twin_rows([(pair < count, 1) for pair in range(5)]), TWINS, method=name, **fields)
    assert best(cli, "EndFollow", *runs) == ["strong", "told-better"]
    latex = cli("bench", "table", *runs, "--format", "latex").stdout
    assert "flattered: Scored with judge (kind)." in latex
    sections = latex.split(r"\bottomrule")[0].split(r"\midrule")[1:]
    assert [section.count(r"\\") for section in sections] == [2, 2, 1, 1]
    assert "PairStrict" in latex and "Initial scene" not in latex


# Conditions and other caveats


@pytest.fixture
def mixed():
    rows = twin_rows([(1, 0), (1, 1)])
    drafts = [row.but(draft=True) for row in rows[:3]] + [rows[3].but(status="unscored", marks=())]
    return [
        save_run(Path("plain"), rows, TWINS, method="plain", condition=ACTION),
        save_run(Path("told"), drafts, TWINS, method="told", condition=HARNESS_PROMPT),
        save_run(Path("lost"), rows, TWINS, method="lost", condition=UNKNOWN),
    ]


@pytest.mark.parametrize("table_format", ["markdown", "latex", "csv"])
def test_no_format_loses_a_caveat(cli, mixed, table_format):
    text = cli("bench", "table", *mixed, "--format", table_format).stdout
    for caveat in [
        "The prompt states the ending.",
        "It is not known whether the prompt states the ending.",
        "(plain: action; told: harness; lost: unknown)",
        "these clips are animatics",
        "0 with no clip and 1 unscored, of 4.",
        "too narrow to trust",
        "Judged by examiner",
    ]:
        assert caveat in text


def test_each_format_marks_the_rows_that_a_caveat_is_about(cli, mixed):
    rows = read_markdown(cli("bench", "table", *mixed))
    assert [(row["Method"], row["Prompt"]) for row in rows] == [
        ("plain", "action"),
        ("told †§", "harness"),
        ("lost ‡", "unknown"),
    ]
    latex = cli("bench", "table", *mixed, "--format", "latex").stdout
    assert "plain & action" in latex
    assert r"told\textsuperscript{\ensuremath{\dagger}\ensuremath{\mathsection}} & harness" in latex
    for flags in (["--csv"], ["--format", "csv"]):
        rows = read_csv(cli("bench", "table", *mixed, *flags))
        assert [(row["Method"], row["States ending"], "Draft" in row["Notes"]) for row in rows] == [
            ("plain", "no", False),
            ("told", "yes", True),
            ("lost", "unknown", False),
        ]


def test_a_camera_row_is_marked_with_what_its_renderer_had(cli):
    for seed, (name, has_path) in enumerate({"path": True, "words": False}.items()):
        rows = [row.but(camera_control=has_path) for row in measured_rows("mbench", [0.5])]
        save_run(Path(name), rows, "mbench", method=name, seed=seed)
    result = cli("bench", "table", "path", "words")
    assert [row["Method"] for row in read_markdown(result)] == ["path ¶", "words ‖"]
    assert "¶ The renderer was given the camera's path" in result.stdout
    assert "differ in camera input (path, prompt only)" in cli("bench", "table", "A=path", "A=words").stderr


# Formats


def test_latex_has_the_findings_for_a_reader_and_stderr_has_the_advice(cli):
    for path in save_seeds("ours", [4, 6], judge="big (profile lab)"):
        results = open_results(path).but(
            judge_standing=JudgeStanding(small=True, threshold_source="default"),
            unused_clips=UnusedClips(unmatched=("stray.mp4",)),
        )
        (path / "results.json").write_text(results.model_dump_json())
    result = cli("bench", "table", "Ours=runs/ours-*", "--out", "main results.tex")
    for finding in ("StateBench metrics on 10 cases", "Judged by big, under", "small model", "is uncalibrated"):
        assert finding in result.stdout
    assert r"\label{tab:main-results}" in result.stdout
    for advice in ("give --judge", "worldstate calibrate", "stray.mp4", "profile lab"):
        assert advice in result.stderr and advice.split()[0] not in result.stdout


def test_the_csv_flag_keeps_a_line_for_each_unnamed_run(cli):
    paths = save_seeds("ours", [4, 6])
    assert [row["SES"] for row in read_csv(cli("bench", "table", *paths, "--csv"))] == ["40.0", "60.0"]
    assert [row["SES"] for row in read_csv(cli("bench", "table", "Ours=runs/*", "--csv"))] == ["50.0 ± 14.1"]


def test_a_script_finds_a_comparisons_notes_on_stderr(cli):
    save_run(Path("a"), exposed_rows(4))
    save_run(Path("b"), exposed_rows(6), judge="other")
    assert "These runs differ in judge or protocol." in cli("bench", "compare", "a", "b").stderr


def test_a_table_is_not_saved_over_a_json_file(cli):
    (path,) = save_seeds("ours", [4])
    assert cli("bench", "table", path, "--out", path / "results.json").exit_code == 2
    assert open_results(path).seed == 0


def test_the_csv_flag_keeps_its_columns_and_their_text(cli):
    run = save_run(Path("run"), measured_rows("st-bench", [0.5, 0.5]), "st-bench")
    header, row = csv.reader(io.StringIO(cli("bench", "table", run, "--csv").stdout))
    assert header[:7] == ["Method", "Aesthetic", "Prompt following", "Consistency", "Cases", "No clip", "Unscored"]
    assert row[:7] == ["mine", *["50.0 [50.0, 50.0]"] * 3, "2", "0", "0"]
    assert cli("bench", "table", run, "--csv", "--format", "latex").exit_code == 2


@pytest.mark.parametrize(("file", "start"), [("t.tex", "% Needs"), ("t.CSV", "Method,"), ("t.md", "By category")])
def test_a_files_name_chooses_its_format(cli, file, start):
    save_seeds("ours", [5])
    result = cli("bench", "table", "模型=runs/ours-0", "--out", f"paper/{file}")
    assert Path("paper", file).read_text("utf-8") == result.stdout
    assert result.stdout.startswith(start)
    assert ("cannot print 模 型" in result.stderr) == (file == "t.tex")
    chosen = cli("bench", "table", "runs/ours-0", "--format", "markdown", "--out", f"paper/{file}")
    assert chosen.stdout.startswith("By category")


def made_up_rows(benchmark, level):
    if benchmark == TWINS:
        return twin_rows([(pair <= level, 1) for pair in range(6)])
    if benchmark != "statebench":
        return measured_rows(benchmark, [level / 7 - 0.1, 0.05])
    rows = [Row(id="absent", category="past_visible", status="no_clip")]
    for category in ("past_visible", "occluded_process", "complex_transition", "50%_mine"):
        for case in range(6):
            passes = (case <= level, case % 2)
            rows.append(continuation_row(f"{category}{case}", case <= level + 1, passes, passes, category))
    return rows


def test_every_benchmarks_table_and_comparison_compile_and_fit_the_page(cli, tmp_path):
    texts = []
    for benchmark in all_benchmarks():
        for level in range(4):
            save_run(Path(benchmark, str(level)), made_up_rows(benchmark, level), benchmark, seed=level)
        sides = [f"[x]={benchmark}/[01]", rf"my_model & 50% #1 ~^\ <é> 模型={benchmark}/[23]"]
        for command in ("table", "compare"):
            result = cli("bench", command, *sides, "--format", "latex")
            assert result.exit_code == 0 and r"\toprule" in result.stdout, result.stderr
            texts.append(result.stdout)
    compile_latex("\n".join(texts), tmp_path / "paper")
