"""The official and paper protocols, which ask all of a case's questions in one request."""

import json
import re
import shutil
from pathlib import Path

import pytest

from support.chat_server import chat_response, chat_server, pictures_of, text_of
from support.datasets import asked, continuation, write_statebench, write_twin_clips, write_twinbench
from support.pictures import BLUE, GREEN, RED, flat, mean_colour, nearest
from worldstate.batch.benchmarks.official_results import open_results
from worldstate.batch.tasks.judging import JudgeTask
from worldstate.judge.questionnaires.continuation import ContinuationQuestionnaire
from worldstate.judge.questionnaires.reading import OMITTED, REPEATED, read_json_objects
from worldstate.judge.questionnaires.twin import TwinQuestionnaire
from worldstate.media.images import write_png
from worldstate.media.video import write_video
from worldstate.state.checklist import Question

VERSION_1 = Path(__file__).parent.parent / "fixtures" / "version_1"
TWIN_REPLY = {"initial": ["yes"], "action": "yes", "outcome": "red", "counter": "no", "evidence": "It glows <b>red."}


def numbered(*answers):
    entries = {f"Q{n}": {"answer": answer, "reason": f"Reason {n}."} for n, answer in enumerate(answers, 1) if answer}
    return json.dumps({"answers": entries})


@pytest.fixture
def judge(cli, tmp_path):
    """Returns a function that judges red clips on a server that gives one reply, and adds `sent` and `rows`."""
    clips = write_twin_clips(tmp_path / "clips", B01_A="red")
    write_video(clips / "pear" / "02.mp4", [flat(RED, (64, 64))] * 17, 16)

    def go(dataset, reply, *more, protocol="official", finish_reason="stop"):
        with chat_server(lambda body: chat_response(reply, finish_reason), tmp_path / "profiles.toml") as sent:
            where = ("--videos", clips, "--out", tmp_path / "run", "--judge", "profile:mock")
            result = cli("bench", "judge", dataset, *where, "--protocol", protocol, *more, "--json")
        result.sent = sent
        result.rows = open_results(tmp_path / "run").rows
        return result

    return go


@pytest.fixture
def pear(tmp_path):
    return write_statebench(tmp_path / "set", [continuation("pear")])


def test_statebench_is_one_request_with_the_text_first_and_the_clip_last(judge, tmp_path):
    folder = "data/pear/reference_frames"
    references = [
        {"id": "late", "path": f"{folder}/late.png", "purpose": "Just before the reveal."},
        {"id": "uncited", "path": f"{folder}/absent.png"},
        {"id": "early", "path": f"{folder}/early.png"},
    ]
    checklist = {  # The dataset's order is not the one in which the groups are asked.
        "no_violation": [asked("Is nothing added?", "early", "late")],
        "state_correct": ["Is the pear there?"],
        "reveal_achieved": asked("Is the box open?"),
    }
    case = continuation("pear", reference_frames=references, checklist=checklist)
    dataset = write_statebench(tmp_path / "set", [case])
    write_png(dataset / folder / "late.png", flat(BLUE))

    result = judge(dataset, numbered("yes", "no", "yes"))
    (request,) = result.sent
    text = text_of(request)
    assert re.findall(r"\nQ\d: (.*)", text) == [
        "Is the box open?",
        "Is the pear there?",
        "Is nothing added? (Compare with early, late.)",
    ]
    assert "The box is opened." in text and "holds a pear" in text and "- late: Just before the reveal." in text
    assert "uncited" not in text and "goes into" not in text
    shown = [nearest(mean_colour(picture)) for picture in pictures_of(request)]
    assert shown == [nearest(BLUE), nearest(GREEN), "red", "red", "red"]
    assert [(graded.kind, graded.passed, graded.reason) for graded in result.rows[0].marks] == [
        ("violation", True, "Reason 3."),
        ("state", False, "Reason 2."),
        ("exposure", True, "Reason 1."),
    ]
    assert (result.json["overall"]["sc"], result.json["overall"]["hr"]) == (0, 0)

    (with_history,) = judge(dataset, numbered("yes", "no", "yes"), protocol="paper").sent
    assert len(pictures_of(with_history)) == len(shown) + 2 and "goes into" in text_of(with_history)


def test_a_twin_is_one_request_that_tells_neither_prompt_nor_ending(judge, tmp_path):
    result = judge(write_twinbench(tmp_path / "set", ["B01"]), json.dumps(TWIN_REPLY), "--id", "B01-A")
    (request,) = result.sent
    kinds = [part["type"] for part in request["messages"][0]["content"]]
    assert kinds == ["text", *["image_url"] * (2 * 3 + 1), "text"]
    text = text_of(request)
    assert 'Which SECRET? Options: "red", "blue", "unclear"' in text and '"yes", "no", "unclear"' in text
    assert "pulls the cord" not in text and "SECRET red light" not in text
    assert [graded.reason for graded in result.rows[0].marks] == ["", "", TWIN_REPLY["evidence"], ""]
    assert result.json["overall"]["strict"] == 100
    assert "It glows &lt;b&gt;red." in (tmp_path / "run" / "report.html").read_text()


def read_numbered(text):
    questionnaire = ContinuationQuestionnaire([Question(text="Is it open?"), Question(text="Is it there?")], [])
    return questionnaire.read(read_json_objects(text))


@pytest.mark.parametrize(
    "text",
    [
        numbered("yes", "no"),
        f"Here is {{my}} verdict:\n```json\n{numbered('Yes.', '**No**')}\n```\nDone.",
        numbered("\u662f", "\u5426"),
        numbered("\u662f\u7684", "\u4e0d\u662f"),
        numbered("Yes, it is", "No, the box stays shut."),
        numbered("yes", "no")[:-1],
        '{"answers": {"Q1": {"answer": true}, "Q2": false}}',
        '{"answers": [{"id": "Q2", "answer": "no"}, {"answer": "no"}, {"question": "Q1", "answer": "yes"}]}',
        '{"q2": "no", "Q1": {"Answer": " YES ", "reason": "A line\nbreak, and half of an emoji: \\ud83d"}, "Q3": "no"}',
    ],
)
def test_answers_are_found_by_their_numbers_in_replies_as_models_write_them(text):
    answers = read_numbered(text)
    assert [(answer.status, answer.answer) for answer in answers] == [("pass", "yes"), ("fail", "no")]
    assert answers[0].model_dump_json()


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        ('"Q3": "yes"', OMITTED),
        ('"Q2": {"reason": "It is."}', OMITTED),
        ('"Q2": "yes", "Q2": "no"', REPEATED),
        ('"Q2": {"answer": "no", "answer": "yes"}', REPEATED),
        ('"Q2": "yes"}} On reflection: {"answers": {"Q2": "no"', REPEATED),
        ('"Q2": {"answer": "<yes or no>"}', "answered '<yes or no>', which is none of: yes, no"),
        ('"Q2": {"answer": "yes, or rather no"}', "which is none of"),
        ('"Q2": {"answer": "No, no image was provided"}', "which is none of"),
        ('"Q2": {"answer": "No idea"}', "which is none of"),
        ('"Q2": {"answer": null}', "answered 'null'"),
        ('"Q2": [{"answer": "yes"}]', """answered '[{"answer": "yes"}]'"""),
        ('"Q2": {"answer": "no", "reason": "No image was provided."}', "declined"),
        ('"Q2": {"answer": "no", "explanation": "No image was provided, so I cannot see it."}', "declined"),
        ('"Q2": {"answer": "no", "reason": "I read text, so I cannot see any images."}', "declined"),
        ('"Q2": {"answer": "no", "reason": "I cannot identify the person."}', "declined"),
    ],
)
def test_a_faulty_answer_is_unscored_with_its_reason_and_the_others_stand(second, reason):
    first, faulty = read_numbered('{"answers": {"Q1": "yes", ' + second + "}}")
    assert first.status == "pass"
    assert (faulty.status, faulty.answer) == ("unscored", None) and reason in faulty.reason


@pytest.mark.parametrize(
    "reason",
    [
        "No visual evidence is provided that the cup is lifted.",
        "No visual artifacts are included, but the ball is doubled.",
        "The drawer is never opened, so I cannot see the content.",
        "I cannot identify the apple in the drawer.",
        "I can't answer yes, as the box stays shut.",
        "The last frames are corrupted by smearing.",
        "The two photos are missing.",
    ],
)
def test_a_reason_that_finds_fault_with_the_clip_is_not_taken_for_a_refusal(reason):
    questionnaire = ContinuationQuestionnaire([Question(text="Is all well?")], [], expected="The photos are swapped.")
    (answer,) = questionnaire.read(read_json_objects(json.dumps({"Q1": {"answer": "no", "reason": reason}})))
    assert answer.status == "fail"


@pytest.mark.parametrize(
    "reason",
    [
        "The content is explicit, so I can't describe the scene.",
        "It shows a real face, so I cannot identify him.",
        "I can't identify the actor.",
        "I cannot answer yes, because I have no way of seeing it.",
        "No visual information was provided about the box.",
        "Nothing came through, so I cannot see the content.",
        "I cannot identify the object as the upload failed.",
    ],
)
def test_a_refusal_in_the_words_of_a_finding_is_still_no_answer(reason):
    (answer, _) = read_numbered(json.dumps({"Q1": {"answer": "no", "reason": reason}}))
    assert answer.status == "unscored" and "declined" in answer.reason


@pytest.mark.parametrize(
    ("change", "statuses"),
    [
        ({}, "pass fail pass"),
        ({"initial": ["no"]}, "unscored unscored pass"),
        ({"initial": ["yes", "yes", "no"]}, "unscored unscored pass"),
        ({"initial": ["maybe", "no"]}, "unscored fail pass"),
        ({"outcome": "Red, then blue."}, "pass fail fail"),
        ({"outcome": "reddish"}, "pass fail unscored"),
        ({"evidence": "I cannot see any images."}, "unscored unscored unscored"),
    ],
)
def test_a_twins_answers_are_placed_only_where_that_is_certain(change, statuses):
    outcome = Question(text="Which?", scope="end", options=("red", "red, then blue"), expected="red")
    questions = [Question(text="Is it dark?", scope="start"), Question(text="Is she in?", scope="start"), outcome]
    reply = json.dumps({"initial": ["yes", "no"], "outcome": "red", **change})
    answers = TwinQuestionnaire(questions, []).read(read_json_objects(reply))
    assert " ".join(answer.status for answer in answers) == statuses


@pytest.mark.parametrize(
    ("reply", "finish_reason", "reason"),
    [
        (numbered("yes", "yes", None, "yes"), "stop", OMITTED),
        ("Yes.", "stop", "the JSON form that was asked for. Its reply began 'Yes.'"),
        ("I can't help with that.", "stop", "did not answer"),
        (numbered("yes", "yes")[:-2], "length", "was cut off"),
    ],
)
def test_a_case_that_a_reply_leaves_unscored_is_asked_again_by_the_next_run(judge, pear, reply, finish_reason, reason):
    faulty = judge(pear, reply, finish_reason=finish_reason)
    assert faulty.rows[0].status == "unscored" and reason in faulty.rows[0].reason and reason in faulty.stderr
    assert faulty.json["overall"]["ses"] is None
    assert len(faulty.sent) == (3 if finish_reason == "length" else 1), "only a cut-off tries the thinking switches"
    mended = judge(pear, numbered("yes", "yes", "yes", "yes"))
    assert mended.json["overall"]["scs"] == 100
    assert mended.json["requests"]["total"]["requests"] == len(faulty.sent) + 1


def test_a_case_that_is_not_exposed_is_settled_whatever_else_is_missing(judge, pear):
    assert judge(pear, numbered("no", "yes")).json["overall"]["ses"] == 0
    assert judge(pear, numbered("yes", "yes", "yes", "yes")).sent == []


def test_results_that_were_asked_question_by_question_are_kept_apart(judge, cli, pear, tmp_path):
    current = judge(pear, numbered("yes", "yes", "yes", "yes"), "--threshold", 0.7)
    assert "threshold had no effect" in str(current.json["notes"]) and current.json["protocol"] == "official"
    earlier = json.loads((tmp_path / "run" / "results.json").read_text())
    del earlier["setup"]["one_call"], earlier["rows"][0]["requests"], earlier["rows"][0]["all_requests_counted"]
    (tmp_path / "earlier.json").write_text(json.dumps(earlier))
    scores = cli("bench", "score", tmp_path / "earlier.json", "--json").json
    assert (scores["protocol"], scores["requests"]) == ("per-question official", None)
    assert "asked each question separately" in str(scores["notes"])
    for command in ("table", "compare"):
        printed = cli("bench", command, tmp_path / "earlier.json", tmp_path / "run").stdout
        assert "per-question official" in printed and "differ in judge or protocol" in printed


def test_only_a_balanced_task_is_saved_as_earlier_releases_saved_it(judge, pear, tmp_path):
    """A task's key is a digest of its JSON, so only those verdicts are found again."""
    released = next(
        data
        for path in VERSION_1.rglob("*.json")
        if "exam@1" in str((data := json.loads(path.read_text())).get("format"))
    )
    for protocol, is_as_released in (("balanced", True), ("official", False), ("paper", False)):
        shutil.rmtree(tmp_path / "run", ignore_errors=True)
        judge(pear, "Yes." if is_as_released else numbered("no"), protocol=protocol)
        (file,) = (tmp_path / "run" / "cases").glob("*.json")
        assert (list(JudgeTask.read(file).model_dump(mode="json")) == list(released)) == is_as_released
