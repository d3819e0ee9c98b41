"""Checklists, the judge, and the comparison of a still with its frame."""

import numpy as np
import pytest
from PIL import Image, ImageChops

from support.pictures import BLUE, RED, flat, room, with_spot
from support.reasoner import ScriptedReasoner
from support.scripted import ScriptedVLM, reveal
from worldstate.backends.draft import storyboard
from worldstate.backends.protocols import SILENT
from worldstate.errors import InputError
from worldstate.judge.checklist import judge, judge_challenge
from worldstate.judge.checklist_text import read_checklist
from worldstate.judge.registration import register
from worldstate.media.marks import is_storyboard, label_draft
from worldstate.media.video import sample_frames, write_video
from worldstate.state.checklist import WHICH_IS_TRUE, Checklist, Question

FRAMES = [room(seed, (96, 64)) for seed in range(3)]
TYPED = "violation: Empty?\nstate at end: Apple? @reference\nexposure: Opens?"


def verdict_for(cache, **beliefs):
    vlm = ScriptedVLM(belief=lambda _, text: next(p for word, p in beliefs.items() if word in text))
    return judge(vlm, cache, FRAMES, read_checklist(TYPED, [cache.put(flat(RED))])), vlm


def test_exposure_goes_first_and_each_question_gets_its_pictures(cache):
    verdict, vlm = verdict_for(cache, Opens=0.9, Apple=0.8, Empty=0.3)
    assert [pictures for pictures, _ in vlm.asked] == [FRAMES, FRAMES, [FRAMES[-1], flat(RED)]]
    assert verdict.status == "pass"
    assert [answer.probability for answer in verdict.answers] == pytest.approx([0.9, 0.8, 0.7])


def test_without_exposure_the_rest_is_unscored_and_not_asked(cache):
    verdict, vlm = verdict_for(cache, Opens=0.1)
    assert [(a.status, a.probability) for a in verdict.answers] == [
        ("fail", 0.1),
        ("unscored", None),
        ("unscored", None),
    ]
    assert (verdict.status, len(vlm.asked)) == ("fail", 1)


def test_a_violation_fails_and_undecided_is_never_a_pass(cache):
    assert verdict_for(cache, Opens=0.9, Apple=0.8, Empty=0.6)[0].failures == ["Empty?"]
    assert verdict_for(cache, Opens=0.9, Apple=0.5, Empty=0.1)[0].status == "unscored"
    assert judge(ScriptedVLM(), cache, FRAMES, Checklist()).status == "unscored"


@pytest.mark.parametrize("size", [(832, 480), (480, 832), (128, 96)])
def test_a_storyboard_is_not_judged_even_after_resizing_and_encoding(cache, tmp_path, size):
    write_video(tmp_path / "v.mp4", [storyboard(room(size=(640, 400)), "words").resize(size)] * 2, 8)
    verdict = judge(ScriptedVLM(), cache, sample_frames(tmp_path / "v.mp4", 2), read_checklist("Is it?"))
    assert (verdict.status, verdict.draft) == ("unscored", True)
    assert not any(map(is_storyboard, (room(size=size), label_draft(room()), flat((255, 184, 0)), flat((0, 0, 0)))))


def test_typed_checklists():
    text = "\ufeff# mine\r\nIs 1 + 1 = 2?\r\n\r\nSTATE : Which side? [Left | right] = Left\r\nviolation: Fine? = yes"
    found = [(q.group, q.text, q.options, q.expected) for q in read_checklist(text).questions]
    assert found == [
        ("state", "Is 1 + 1 = 2?", ("yes", "no"), "yes"),
        ("state", "Which side?", ("left", "right"), "left"),
        ("violation", "Fine?", ("yes", "no"), "yes"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing", "no questions"),
        ("violaton: Is it?", "line 1: 'violaton' is not a group"),
        ("Which? [a | b]", "which option is expected"),
        ("Which? [a | b] = c", "'c' is not one of a, b"),
        ("Same? @reference", "no reference picture"),
        ("Is it?\n" * 101, "limit is 100"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_checklists(text, message):
    with pytest.raises(InputError, match=message):
        read_checklist(text)


def grainy(image):
    noise = np.random.default_rng(0).normal(2, 5, (image.height, image.width, 3))
    return Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8))


def zoomed(image, by):
    x, y = image.width * by / 2, image.height * by / 2
    return image.resize(image.size, Image.Resampling.BICUBIC, (x, y, image.width - x, image.height - y))


FRAME = room(size=(832, 480))


@pytest.mark.parametrize("edit", [FRAME, grainy(FRAME), ImageChops.offset(FRAME, 6, -4), FRAME.resize((1344, 768))])
def test_grain_or_a_small_shift_is_no_change(edit):
    assert register(FRAME, edit).fault == "the edit changed nothing"


def test_a_small_new_thing_is_a_change():
    assert register(FRAME, grainy(with_spot(FRAME, (255, 255, 255), 10))).fault == ""


@pytest.mark.parametrize("drift", [lambda image: ImageChops.offset(image, 8, 5), lambda image: zoomed(image, 0.03)])
def test_a_small_drift_is_undone(drift):
    wanted = with_spot(FRAME, BLUE, 30)

    def error(image):
        return np.abs(np.asarray(image, float) - np.asarray(wanted)).mean()

    registration = register(FRAME, drift(wanted))
    assert registration.fault == ""
    assert error(registration.image) < error(drift(wanted)) / 5


@pytest.mark.parametrize("edit", [ImageChops.offset(FRAME, 60, 0), zoomed(FRAME, 0.2)])
def test_a_large_drift_fails_unless_the_camera_was_meant_to_move(edit):
    assert "shifted or zoomed" in register(FRAME, edit).fault
    assert register(FRAME, edit, camera_moves=True).fault == ""


def test_a_thing_moving_before_a_bare_wall_is_not_a_shifted_picture(cup):
    first, *later = sample_frames(cup, 8)
    assert [register(first, frame).fault for frame in later] == [""] * 7


def small_verdict(cache, line, recast, agrees, frames=FRAMES):
    """`agrees` gives, for words of a question, the belief in each frame."""

    def belief(pictures, question):
        beliefs = next((beliefs for words, beliefs in agrees.items() if words in question), [0.3] * len(frames))
        return beliefs[frames.index(pictures[0])]

    vlm = ScriptedVLM(belief=belief, small=True, script={"": {"opposites": recast}})
    (answer,) = judge(vlm, cache, frames, read_checklist(line)).answers
    assert all(len(pictures) == 1 for pictures, _ in vlm.asked)
    return answer


@pytest.mark.parametrize(
    ("line", "when", "status"),
    [
        ("state: Is there a cat?", "any time", "pass"),
        ("state: Is there a cat to begin with?", "at the start", "pass"),
        ("state: Is the cat still there?", "at the end", "fail"),
        ("state: Is the cat always there?", "all the time", "fail"),
        ("state at end: Is there a cat?", "any time", "fail"),
    ],
)
def test_a_small_vlm_is_asked_about_the_frames_that_a_line_means(cache, line, when, status):
    recast = f"When: {when}\nYes: There is a cat.\nInstead: There is no cat."
    assert small_verdict(cache, line, recast, {"is a cat": [0.9, 0.9, 0.4]}).status == status


def test_a_statement_must_beat_its_opposite_and_a_denial_is_never_put(cache):
    agrees = {"sitting": [0.7] * 3, "standing": [0.9] * 3, "no man": [0.99] * 3}
    sits = "When: at the end\nYes: The man is sitting.\nInstead: The man is standing."
    assert small_verdict(cache, "Is he sitting?", sits, agrees).status == "fail"
    gone = "When: at the end\nYes: There is no man.\nInstead: The man is standing."
    assert small_verdict(cache, "Has he gone?", gone, agrees).status == "fail"


@pytest.mark.parametrize(
    ("count", "seen", "status"),
    [(3, "three", "pass"), (3, "two", "fail"), (3, "four", "fail"), (12, "four", "fail"), (12, "twelve", "unscored")],
)
def test_a_count_is_compared_with_other_counts_and_a_large_one_never_passes_unchecked(cache, count, seen, status):
    agrees = {"visible": [0.9] * 3, f"exactly {seen}": [0.8] * 3}
    answer = small_verdict(cache, f"Are there {count} cups?", f"When: any time\nExactly: {count} cups", agrees)
    assert answer.status == status
    assert ("cannot count" in answer.reason) == (status == "unscored")


@pytest.mark.parametrize(
    ("sees_apple", "frames", "status"), [(0.9, FRAMES, "pass"), (0.1, FRAMES, "fail"), (0.9, FRAMES[:1] * 3, "fail")]
)
def test_motion_alone_does_not_pass_exposure(cache, sees_apple, frames, status):
    def belief(pictures, question):
        return sees_apple if "apple" in question else 0.9 if "closed or open" in question else 0.1

    verdict = judge(ScriptedVLM(belief=belief, small=True), cache, frames, reveal(cache).checklist())
    assert (verdict.answers[0].question.group, verdict.answers[0].status) == ("exposure", status)


def test_a_large_count_is_unscored_even_if_the_reasoner_cannot_reword_it(cache):
    same_twice = "When: any time\nYes: There are cups.\nInstead: There are cups."
    answer = small_verdict(cache, "Are there twelve cups?", same_twice, {"cups": [0.9] * 3})
    assert answer.status == "unscored" and "cannot count" in answer.reason


def test_a_second_thing_is_a_count(cache):
    recast = "When: any time\nYes: There is a second boat.\nInstead: There is no second boat."
    line, sees = "violation: Is there ever a second boat?", {"visible": [0.9] * 3, "second": [0.9] * 3}
    assert small_verdict(cache, line, recast, sees).status == "pass"
    assert small_verdict(cache, line, recast, {**sees, "exactly two boats": [0.1, 0.9, 0.1]}).status == "fail"


def test_statements_that_are_options_are_put_one_by_one_and_a_failure_names_the_fact(cache):
    question = Question(
        text=WHICH_IS_TRUE, scope="end", options=("the door is open", "the door is shut"), expected="the door is open"
    )
    vlm = ScriptedVLM(belief=lambda _, text: 0.9 if "is shut" in text or "shut or" in text else 0.1, small=True)
    assert judge(vlm, cache, FRAMES, Checklist(questions=(question,))).failures == [
        "Is this true of the image: the door is open?"
    ]


def test_a_named_reasoner_rewords_a_challenge_for_a_small_vlm(cache):
    vlm, named = ScriptedVLM(belief=lambda *_: 0.9, small=True), ScriptedReasoner()
    checklist = read_checklist("exposure: Does the cat come back?")
    judge_challenge(vlm, cache, FRAMES, checklist, SILENT, named)
    assert named.questions("opposites") == ["Does the cat come back?"] and not vlm.reasoner.asked
