"""The count of requests, images and tokens, against what a server really received."""

import json
import pickle
import shutil

import pytest
import torch

from support.chat_server import chat_response, chat_server, error_response, pictures_of
from support.datasets import continuation, write_statebench, write_twinbench
from support.pictures import room
from support.tiny_vlms import save_qwen
from worldstate.backends.prompts import Prompt
from worldstate.backends.protocols import Monitor, choose_all
from worldstate.backends.remote.profiles import load_profile
from worldstate.backends.remote.server import RemoteVLM
from worldstate.backends.vlm.local_vlm import TransformersVLM
from worldstate.backends.vlm.request_count import RequestCount, RequestCounter
from worldstate.batch.benchmarks.official_results import open_results
from worldstate.batch.tasks.generation import GenerationTask
from worldstate.batch.workers.archive import pack_task
from worldstate.batch.workers.ray_worker import _Actor
from worldstate.errors import ModelError
from worldstate.judge.questionnaires.continuation import ContinuationQuestionnaire
from worldstate.judge.questionnaires.questionnaire import ask_questionnaire
from worldstate.judge.questionnaires.twin import TwinQuestionnaire
from worldstate.media.video import write_video
from worldstate.state.checklist import YES_NO, Question

TOKENS = {"prompt_tokens": 900, "completion_tokens": 40}
ALL_YES = json.dumps({"answers": {f"Q{number}": {"answer": "yes"} for number in range(1, 5)}})


def replying(*first_responses, usage=TOKENS):
    """Returns a server's behaviour: these responses in turn, and from then on yes to every question."""
    responses = list(first_responses)
    return lambda body: responses.pop(0) if responses else chat_response(ALL_YES, usage=usage)


@pytest.fixture
def judge(cli, tmp_path):
    """Returns a function that judges two cases on a server, and adds what that was `sent` and the run's `total`."""
    dataset = write_statebench(tmp_path / "set", [continuation("a"), continuation("b")])
    for number, name in enumerate("ab"):
        write_video(tmp_path / "clips" / name / "02.mp4", [room(number, (64, 64))] * 3, 16)

    def go(answer, out="run"):
        with chat_server(answer, tmp_path / "profiles.toml", concurrency=1, retries=1) as sent:
            where = ("--videos", tmp_path / "clips", "--out", tmp_path / out, "--judge", "profile:mock")
            result = cli("bench", "judge", dataset, *where, "--protocol", "official", "--json")
        result.sent = sent
        result.total = (result.json.get("requests") or {}).get("total")
        return result

    return go


def table_row(text, label):
    line = next(line for line in text.splitlines() if line.startswith(f"| {label} "))
    return [cell.strip() for cell in line.split("|")[2:-1]]


def test_every_report_has_the_servers_figures_and_a_resume_keeps_them(judge, cli, tmp_path):
    first = judge(replying())
    count = {"requests": 2, "images": 6, "prompt_tokens": 1800, "completion_tokens": 80, "requests_with_tokens": 2}
    assert sum(len(pictures_of(body)) for body in first.sent) == count["images"]
    assert first.json["requests"] == {"total": count, "by_role": {"judge": count}, "complete": True}
    assert [row.requests["judge"].prompt_tokens for row in open_results(tmp_path / "run").rows] == [900, 900]
    for text in ((tmp_path / "run" / "scores.md").read_text(), cli("bench", "score", tmp_path / "run").stdout):
        assert table_row(text, "The judge") == ["2", "6", "1,800", "80"]
    assert "1,800" in (tmp_path / "run" / "report.html").read_text()

    resumed = judge(replying())
    assert resumed.sent == [] and resumed.total == count

    shutil.rmtree(tmp_path / "run" / "cases" / "requests")  # An earlier release's folder has none.
    assert judge(replying()).json["requests"] is None


def test_a_cached_answer_costs_nothing(cli, tmp_path):
    dataset = write_statebench(tmp_path / "set", [continuation("a")])
    write_video(tmp_path / "clips" / "a" / "02.mp4", [room(0, (64, 64))] * 3, 16)
    with chat_server(replying(), tmp_path / "profiles.toml") as sent:
        options = ("--videos", tmp_path / "clips", "--judge", "profile:mock", "--protocol", "official", "--json")
        runs = [cli("bench", "judge", dataset, *options, "--out", tmp_path / out).json for out in ("one", "two")]
    assert [run["requests"]["total"]["requests"] for run in runs] == [len(sent), 0] == [1, 0]
    assert runs[0]["overall"] == runs[1]["overall"]


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 0, "completion_tokens": 0}])
def test_tokens_that_a_server_does_not_report_are_unknown(judge, tmp_path, usage):
    total = judge(replying(usage=usage)).total
    assert (total["requests"], total["prompt_tokens"], total["completion_tokens"]) == (2, None, None)
    assert table_row((tmp_path / "run" / "scores.md").read_text(), "The judge")[2:] == ["unknown", "unknown"]


def test_retries_refused_forms_and_checks_of_the_context_all_count(judge, tmp_path):
    busy = (*error_response(429, "Slow down."), ("Retry-After", "0"))
    no_schema = error_response(400, "response_format is not supported.")
    suspect = chat_response(ALL_YES, usage={"prompt_tokens": 2048, "completion_tokens": 40})
    padded = chat_response("{", usage={"prompt_tokens": 2088, "completion_tokens": 1})
    result = judge(replying(busy, no_schema, suspect, padded))
    assert result.json["counts"]["scored"] == 2
    assert [row.requests["judge"].requests for row in open_results(tmp_path / "run").rows] == [4, 1]
    assert result.total["images"] == sum(len(pictures_of(body)) for body in result.sent)
    assert table_row((tmp_path / "run" / "scores.md").read_text(), "The judge")[2] == "at least 5,036"


def test_a_count_that_never_changes_is_not_taken_for_a_full_context(judge):
    result = judge(replying(usage={"prompt_tokens": 1024, "completion_tokens": 40}))
    assert result.json["counts"]["scored"] == 2
    assert [len(pictures_of(body)) for body in result.sent] == [3, 3, 0, 3] and result.total["images"] == 9


def test_the_requests_of_a_run_that_was_stopped_count_when_it_goes_on(judge):
    stopped = judge(replying(chat_response(ALL_YES, usage=TOKENS), error_response(401, "The key has run out.")))
    assert "Check its key" in stopped.json["error"]
    resumed = judge(replying())
    assert (len(stopped.sent), len(resumed.sent), resumed.total["requests"]) == (2, 1, 3)


def test_each_role_has_its_own_count_and_twins_that_share_a_clip_pay_for_it_once(cli, tmp_path, models, monkeypatch):
    def counting_edit(request, monitor):
        """Stands for a stage that asks a VLM."""
        monitor.count_request("vlm", RequestCount.sent())
        return request.frame

    reply = {"initial": ["yes"], "action": "yes", "outcome": "red", "counter": "no"}
    models.editor.edit = counting_edit
    monkeypatch.setenv("WORLDSTATE_PROFILES", str(tmp_path / "profiles.toml"))

    def answer(body):
        return chat_response(json.dumps(reply) if "response_format" in body else "B")

    with chat_server(answer, tmp_path / "profiles.toml") as sent:
        models.judge = RemoteVLM(load_profile("mock"))
        dataset = write_twinbench(tmp_path / "set", ["B01"])
        cli("bench", "run", dataset, "--method", "direct-edit", "--protocol", "official", "--out", tmp_path / "run")
    rows = open_results(tmp_path / "run").rows
    assert [{role: count.requests for role, count in row.requests.items()} for row in rows] == [
        {"vlm": 1, "judge": 1},
        {"judge": 1, "attribution": 1},
    ]
    assert len(sent) == 3 and rows[1].failed_stage == "render"


def test_a_failed_case_counts_although_its_future_frame_gets_no_answer(cli, tmp_path, models, monkeypatch):
    reply = {"initial": ["yes"], "action": "yes", "outcome": "red", "counter": "no"}
    monkeypatch.setenv("WORLDSTATE_PROFILES", str(tmp_path / "profiles.toml"))

    def answer(body):
        return chat_response(json.dumps(reply) if "response_format" in body else "I can't help with that.")

    with chat_server(answer, tmp_path / "profiles.toml"):
        models.judge = RemoteVLM(load_profile("mock"))
        options = ("--method", "direct-edit", "--protocol", "official", "--out", tmp_path / "run", "--json")
        result = cli("bench", "run", write_twinbench(tmp_path / "set", ["B01"]), *options)
    assert result.json["overall"]["end_follow"] == 50 and "future frame could not be checked" in result.stderr
    failed = open_results(tmp_path / "run").rows[1]
    assert (failed.failed, failed.failed_stage) == (True, None)


def test_a_server_counts_what_it_reads_as_the_vlm_and_what_it_reasons_as_the_reasoner(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDSTATE_PROFILES", str(tmp_path / "profiles.toml"))
    counter = RequestCounter()
    monitor = Monitor(count_request=counter.add)
    with chat_server(lambda body: chat_response("Yes.", usage=TOKENS), tmp_path / "profiles.toml"):
        vlm = RemoteVLM(load_profile("mock"))
        vlm.view([room(0, (64, 64))], monitor).choose(["Is it open?"], YES_NO)
        vlm.as_reasoner().write(Prompt("Answer."), "Is it open?", ".*", monitor)
    assert {role: (count.requests, count.images) for role, count in counter.by_role.items()} == {
        "vlm": (1, 1),
        "reasoner": (1, 0),
    }


def test_a_local_vlm_is_held_to_the_form_and_counts_its_own_tokens(tmp_path):
    vlm = TransformersVLM(save_qwen(tmp_path, "qwen3-vl"), device=torch.device("cpu"))
    outcome = Question(text="Which?", scope="end", options=("rot", "gr\u00fcn"), expected="rot")
    questionnaire = TwinQuestionnaire([Question(text="Is it dark?", scope="start"), outcome], [room(0, (64, 64))] * 2)
    counter = RequestCounter()
    verdict = ask_questionnaire(vlm, questionnaire, Monitor(count_request=counter.add))
    assert all(answer.answer in answer.question.options for answer in verdict.answers)

    text = str(vlm.reader.processor.image_token).join(vlm.reader.layout(questionnaire.message()))
    whole_chat = vlm.reader.processor(text=text, images=list(questionnaire.frames), add_special_tokens=False)
    count = counter.by_role["vlm"]
    assert (count.requests, count.images, count.prompt_tokens) == (1, 2, len(whole_chat["input_ids"][0]))

    numbered = ContinuationQuestionnaire([Question(text="Is it open?")], [])
    whole_entry = '{"answers": {"Q1": {"answer": "no", "reason": "It is shut."'
    for ending, is_allowed in (("}}}", True), (', "more"', False), ('}, "Q2"', False), ('}}, "more"', False)):
        tokens = vlm.reader.tokens(whole_entry + ending)
        allowed_count = vlm.matcher(numbered.schema().model_json_schema()).validate_tokens(tokens)
        assert (allowed_count == len(tokens)) == is_allowed, ending

    view = vlm.view(questionnaire.frames, Monitor(count_request=counter.add).counting_as("batch"))
    choose_all(view, [(["Is it open?"], YES_NO), (["Is it shut?"], YES_NO)])
    assert (counter.by_role["batch"].requests, counter.by_role["batch"].images) == (2, 4)


def test_a_ray_actor_hands_back_the_requests_of_a_stage_that_failed(cache):
    class FailingWorker:
        def run(self, task, store, monitor):
            monitor.count_request("reasoner", RequestCount.sent())
            raise ModelError("It refused.")

    archive = pack_task(GenerationTask(planner="prompt", prompt="A cat."), cache)
    error, requests, _ = pickle.loads(pickle.dumps(_Actor(FailingWorker).run(archive)))
    assert (str(error), requests) == ("It refused.", {"reasoner": RequestCount.sent()})
