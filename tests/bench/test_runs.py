"""Whole runs in this process."""

import csv
import json
import os
import subprocess
import sys
import time
from itertools import groupby

import pytest

from support.chat_server import answer_by_colour, chat_server, pictures_of, text_of
from support.datasets import continuation, write_statebench, write_twin_clips, write_twinbench
from support.pictures import GREEN, flat
from worldstate.batch.benchmarks.official_results import open_results
from worldstate.media.images import image_hash


@pytest.fixture
def run(cli, tmp_path):
    def go(dataset, method, *more, out="run"):
        result = cli("bench", "run", dataset, "--method", method, "--out", tmp_path / out, *more, "--json")
        if (tmp_path / out / "results.json").exists():
            result.rows = {row.id: row for row in open_results(tmp_path / out).rows}
        return result

    return go


def cases(root, count):
    return write_statebench(root, [continuation(f"SECRET_{number}") for number in range(count)])


@pytest.mark.parametrize(
    ("method", "twins", "roles", "future", "told"),
    [
        ("stateagent", False, "vlm editor vlm renderer judge", True, "pear"),
        ("state-prompt", False, "vlm renderer judge", False, "pear"),
        ("direct-edit", False, "editor renderer judge", True, ""),
        ("last-frame", False, "renderer judge", False, ""),
        ("harness", True, "renderer judge", False, "glows red"),
        ("harness-future-frame", True, "editor vlm renderer judge", True, "glows red"),
    ],
)
def test_each_method_uses_its_models_and_is_shown_no_answer(run, tmp_path, models, method, twins, roles, future, told):
    dataset = write_twinbench(tmp_path / "set", ["SECRET"]) if twins else cases(tmp_path / "set", 2)
    assert run(dataset, method, "--edit-attempts", 2).json["counts"]["scored"] == 2
    assert " ".join(role for role, _ in groupby(models.calls)).replace("editor vlm editor", "editor") == roles
    first = models.renderer.requests[0]
    assert (first.last is not None) == future
    assert told in first.prompt if told else first.prompt == "The box is opened."
    edits, renders = models.editor.requests, models.renderer.requests
    texts = (
        [text for _, text in models.vlm.asked]
        + [e.instruction + e.caption for e in edits]
        + [r.prompt for r in renders]
    )
    pictures = [picture for shown, _ in models.vlm.asked for picture in shown] + [
        p for e in edits for p in e.references
    ]
    jobs = [file.read_text() for file in (tmp_path / "run" / "cases").glob("*.json") if "job@1" in file.read_text()]
    assert len(jobs) == 2 and not any("SECRET" in text for text in texts + jobs)
    assert image_hash(flat(GREEN)) not in map(image_hash, pictures)
    assert all("SECRET" in text for _, text in models.judge.asked)


def test_the_probes_are_sent_as_published_and_labelled(run, tmp_path, models):
    dataset = write_twinbench(tmp_path / "set", ["B01"])
    assert "probe states the ending" in run(dataset, "rule-only", out="a").json["notes"][0]
    run(dataset, "rule+end", out="b")
    card, prompts = "side: B\nrule: as told", [request.prompt for request in models.renderer.requests]
    assert prompts[1] == card
    assert prompts[3].startswith(f"{card}\n\nThe clip must end as: the lamp glows blue. ")


@pytest.mark.parametrize("count", [3, 30])
def test_models_switch_once_a_pass_and_no_stage_runs_twice(run, tmp_path, models, count):
    corner_colours = {}

    def belief(pictures, question):
        """Half the cases fail every check. They are told apart by their colours."""
        wrong = corner_colours.setdefault(pictures[0].getpixel((2, 2)), len(corner_colours)) % 2
        return 0.1 if wrong or "nothing" in question or "more" in question else 0.9

    models.vlm.belief, dataset = belief, cases(tmp_path / "set", count)
    first = run(dataset, "stateagent", "--edit-attempts", 2, "--render-attempts", 2)
    passes = [role for role, _ in groupby(models.calls)]
    assert passes == ["vlm", *["editor", "vlm"] * 2, *["renderer", "vlm"] * 2, "judge"]
    for requests in (models.editor.requests, models.renderer.requests):
        seeds = [request.seed for request in requests]
        assert seeds.count(0) == count and 0 < seeds.count(1) <= count
    assert models.calls.count("judge") == count
    models.calls.clear()
    assert run(dataset, "stateagent", "--edit-attempts", 2, "--render-attempts", 2).json == first.json
    assert models.calls == []


def test_the_report_says_when_the_judge_chose_among_attempts(run, tmp_path, models):
    dataset = cases(tmp_path / "set", 1)
    assert "chose" not in str(run(dataset, "stateagent", out="other").json["notes"])
    models.judge.name = models.vlm.name
    assert "also the model that chose" in run(dataset, "stateagent", out="same").json["notes"][0]
    assert "chose" not in str(run(dataset, "stateagent", "--no-self-check", out="unchecked").json["notes"])


def test_bad_cases_do_not_stop_the_rest_and_are_tried_again(run, tmp_path, models):
    dataset = cases(tmp_path / "set", 5)
    (dataset / "data" / "SECRET_0" / "shot1.mp4").unlink()
    (dataset / "data" / "SECRET_1" / "shot1.mp4").write_text("not a video")
    (dataset / "data" / "SECRET_2" / "reference_frames" / "early.png").unlink()
    models.renderer.end = lambda request: request.last if len(models.renderer.requests) != 2 else 1 / 0
    result = run(dataset, "stateagent")
    assert [(row.status, row.failed_stage) for row in result.rows.values()] == [
        ("no_clip", "input"),
        ("no_clip", "input"),
        ("unscored", None),
        ("no_clip", "render"),
        ("scored", None),
    ]
    assert (result.exit_code, result.json["overall"]["ses"]) == (0, 25)
    assert result.stderr.index("SECRET_0") < result.stderr.index("Stage parse")
    assert run(dataset, "stateagent").rows["SECRET_3"].status == "scored"
    assert len(models.renderer.requests) == 4


@pytest.mark.parametrize("stage", ["parse", "update", "edit", "render"])
def test_a_wrong_clip_is_put_down_to_the_stage_that_lost_the_state(run, tmp_path, models, stage):
    if stage == "parse":
        models.vlm.reading = {"events": models.vlm.reading["events"][:1], "sightings": []}
    if stage == "update":
        models.vlm.reasoner.script.clear()
    models.judge.belief = lambda pictures, text: (
        0.9 if "open" in text or (len(pictures) == 1 and stage != "edit") else 0.1
    )
    assert run(cases(tmp_path / "set", 1), "stateagent").rows["SECRET_0"].failed_stage == stage


def test_with_no_media_at_all_nothing_is_loaded(run, tmp_path, models):
    result = run(write_statebench(tmp_path / "set", [continuation("a")], media=False), "stateagent")
    assert result.exit_code == 2 and "shot1.mp4" in result.json["error"]
    assert models.calls == [] and not (tmp_path / "run").exists()


def test_a_folder_keeps_one_way_of_generating_but_can_be_judged_anew(run, tmp_path, models):
    dataset = cases(tmp_path / "set", 1)
    run(dataset, "last-frame")
    assert "whose seed is 0" in run(dataset, "last-frame", "--seed", 1).json["error"]
    models.calls.clear()
    run(dataset, "last-frame", "--protocol", "paper")
    assert models.calls == ["judge"]
    (earlier,) = (tmp_path / "run").glob("results-*.json")
    assert open_results(earlier).setup.protocol == "balanced"


def test_a_function_gets_only_inputs_and_a_change_to_it_runs_again(run, tmp_path, models):
    dataset, file = cases(tmp_path / "set", 1), tmp_path / "mine.py"
    file.write_text(
        "def make(case):\n    assert 'SECRET' not in repr(case) and case.history[0].is_file()\n    return 5\n"
    )
    failed = run(dataset, f"{file}:make")
    assert failed.exit_code == 1 and "returned int" in failed.rows["SECRET_0"].reason
    file.write_text(file.read_text().replace("5", "[case.first_frame] * 5"))
    assert run(dataset, f"{file}:make").json["overall"]["ses"] == 100
    file.write_text("import sys\ndef make(case):\n    sys.exit(3)\n")
    assert (
        run(dataset, f"{file}:make").rows["SECRET_0"].reason == "mine.py:make failed: SystemExit: 3 (mine.py, line 3)"
    )
    assert "has no function 'mak'" in run(dataset, f"{file}:mak").json["error"]


def test_the_balanced_protocol_puts_each_option_in_each_position(cli, tmp_path):
    twins = write_twinbench(tmp_path / "twins", ["B01"])
    clips = write_twin_clips(tmp_path / "clips", B01_A="red", B01_B="red")
    with chat_server(answer_by_colour, tmp_path / "profiles.toml", concurrency=1) as seen:
        where = ("--videos", clips, "--out", tmp_path / "run")
        scores = cli("bench", "judge", twins, *where, "--judge", "profile:mock", "--json").json["overall"]
    assert [scores[name] for name in ("end_follow", "cnt_absent", "pair_follow", "twin_contrast")] == [50, 50, 0, 0]
    outcome_requests = [body for body in seen if "Which" in text_of(body)]
    assert {(len(pictures_of(body)), text_of(body).split("\n")[1]) for body in outcome_requests} == {
        (1, f"A. {option}") for option in ("red", "blue", "unclear")
    }


def test_a_replaced_clip_is_judged_again_and_a_missing_one_fails(cli, tmp_path):
    dataset, clips = write_twinbench(tmp_path / "set"), tmp_path / "model" / "raw"

    def follow(**colours):
        write_twin_clips(clips, **colours)
        where = ("--videos", clips, "--out", tmp_path / "run", "--judge", "profile:mock")
        scores = cli("bench", "judge", dataset, *where, "--json").json
        return scores["overall"]["end_follow"], scores["counts"]["no_clip"], scores["method"]

    with chat_server(answer_by_colour, tmp_path / "profiles.toml"):
        assert follow(B01_A="red", B01_B="red", B02_A="red") == (50, 1, "model (rule-only prompt)")
        assert follow(B01_B="blue")[0] == 75


@pytest.mark.slow
def test_kill_9_loses_only_the_stage_in_flight(cli, tmp_path):
    cli("twins", "conjuror", "--out", tmp_path / "set")
    environment = os.environ | {"WORLDSTATE_PROFILES": str(tmp_path / "profiles.toml")}

    def start(out):
        words = ["bench", "run", "set", "--method", "harness", "--out", out, "--cache", f"{out}-cache", "--json"]
        command = [
            sys.executable,
            "-m",
            "worldstate.cli",
            *words,
            "--vlm",
            "profile:mock",
            "--length",
            "17",
            "--width",
            "320",
        ]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE)

    def saved():
        return sorted(file.stat().st_mtime_ns for file in (tmp_path / "killed" / "cases").glob("[!.]*.json"))

    with chat_server(answer_by_colour, tmp_path / "profiles.toml", concurrency=1) as seen:
        whole = json.loads(start("whole").communicate()[0])
        needed, kills = len(seen), 0
        seen.clear()
        for ready in (
            lambda: saved(),
            lambda: list((tmp_path / "killed").glob("cases/clips/[!.]*")),
            lambda: len(seen) > 3,
        ):
            process = start("killed")
            while process.poll() is None and not ready():
                time.sleep(0.002)
            process.kill()
            kills += process.wait() != 0
        resumed = json.loads(start("killed").communicate()[0])
    assert kills == 3 and needed <= len(seen) <= needed + 1
    assert whole.pop("requests")["total"]["requests"] == needed
    # A request is counted just before it is sent, and a kill may fall between the two.
    assert resumed.pop("requests")["total"]["requests"] - len(seen) in (0, 1)
    assert {**resumed, "files": None} == {**whole, "files": None} and whole["counts"]["scored"] == 2


def test_the_report_in_chromium(run, tmp_path, models, browser):
    markup = "=<img src=x onerror=alert(1)>"
    dataset = write_twinbench(tmp_path / "set", ["B01", "B02", "B03"])
    for file in dataset.glob("data/cases/B02/case_*.json"):
        file.write_text(file.read_text().replace('"interaction_family": "lamp"', f'"interaction_family": "{markup}"'))
    (dataset / "data" / "cases" / "B03" / "input.png").unlink()
    sees_red = {"initial": ["yes"], "action": "yes", "outcome": "red", "counter": "no", "evidence": markup}
    models.judge.replies = [sees_red] * 4
    run(dataset, "harness-future-frame", "--protocol", "official")
    (tmp_path / "run").rename(tmp_path / "moved")
    page, asked = browser.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto((tmp_path / "moved" / "report.html").as_uri())
    assert markup in page.inner_text("table") and page.locator("svg rect").count() == 8
    a, b = (page.locator(".unit").first.locator(".case").nth(side).bounding_box() for side in (0, 1))
    assert a["y"] == b["y"] and a["x"] + a["width"] < b["x"]
    picture, video = page.get_by_alt_text("Future frame").first, page.locator("video").first
    picture.scroll_into_view_if_needed()
    assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") == 96
    assert video.evaluate("video => video.play().then(() => video.videoWidth)") == 96
    page.get_by_text("failed in input (2)").click()
    assert [heading.split()[0] for heading in page.locator(".unit:visible .case > h3").all_text_contents()] == [
        "B03-A",
        "B03-B",
    ]
    assert all(url.startswith(("file:", "data:")) for url in asked)
    rows = list(csv.DictReader((tmp_path / "moved" / "cases.csv").read_text().splitlines()))
    assert rows[2]["category"] == f"'{markup}" and [row["end_follow"] for row in rows[:2]] == ["1.0", "0.0"]


@pytest.mark.slow
def test_ray_workers_run_a_function_in_processes_of_their_own(run, tmp_path):
    note = f"open(r'{tmp_path}/pid-' + str(os.getpid()), 'w').close(); time.sleep(0.3)"
    (tmp_path / "mine.py").write_text(f"import os, time\ndef make(case):\n {note}\n return [case.first_frame] * 3")
    with chat_server(answer_by_colour, tmp_path / "profiles.toml"):
        where = ("--ray", "local", "--workers", 2, "--judge", "profile:mock")
        result = run(cases(tmp_path / "set", 4), f"{tmp_path / 'mine.py'}:make", *where)
    pids = {file.name for file in tmp_path.glob("pid-*")}
    assert result.json["counts"]["scored"] == 4 and len(pids - {f"pid-{os.getpid()}"}) == 2
