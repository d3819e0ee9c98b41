"""Checklist Judge: asks a VLM each question about frames that it has read once."""

import math
from collections.abc import Sequence

from ..backends.local import reasoner_for
from ..backends.protocols import DEFAULT_THRESHOLD, SILENT, VLM, Monitor, Part, Reasoner, View, choose_all
from ..media.images import Picture
from ..media.marks import is_storyboard
from ..media.store import Store
from ..state.checklist import WHICH, YES_NO, Answer, Checklist, Question, Verdict
from ..state.numbers import numbers_in
from .frame_checks import MAX_COUNTED, FrameChecker, is_frozen
from .opposites import as_frame_question

FRAMES = 8
STORYBOARD = "a draft storyboard is not judged"
NOT_EXPOSED = "the action did not take place"
TOO_MANY = f"a small VLM cannot count above {MAX_COUNTED}"

UNCLEAR = "unclear"
_GROUP_ORDER = ("exposure", "state", "violation")


def asked_order(question: Question) -> int:
    return _GROUP_ORDER.index(question.group)


def judge(
    vlm: VLM,
    store: Store,
    frames: Sequence[Picture],
    checklist: Checklist,
    monitor: Monitor = SILENT,
    *,
    context: Sequence[Part] | None = None,
    balanced: bool = True,
    reasoner: Reasoner | None = None,
) -> Verdict:
    """Exposure goes first. If it fails, the clip never showed the state, so the rest is unscored.

    With `context`, every question is asked about that and nothing more. `balanced` gives each option each position.
    The reasoner is asked only for a small VLM, to turn a question into checks of single frames.
    """
    if is_storyboard(frames[-1]):
        return Verdict.unscored(checklist, STORYBOARD, draft=True)
    whole = vlm.view(context or (["Frames of one video, in time order:", *frames] if frames[1:] else frames), monitor)
    views = dict.fromkeys(("clip", "start", "end"), whole)
    if frames[1:] and not context:
        views |= {"start": vlm.view([frames[0]], monitor), "end": vlm.view([frames[-1]], monitor)}
    checker, threshold = FrameChecker(vlm, frames, monitor), getattr(vlm, "threshold", DEFAULT_THRESHOLD)

    def answer(questions: list[Question]) -> list[Answer]:
        odds: dict[Question, dict[str, float] | None] = {}
        if vlm.small and not context:
            odds |= _frame_by_frame(checker, reasoner_for(vlm, reasoner), questions, monitor)
        for scope, view in views.items():
            asked: dict[Question, list[Part]] = {
                q: [q.text] if context else _parts(q, store) for q in questions if q.scope == scope and q not in odds
            }
            odds |= _ask(view, asked, balanced)
        return [_answer(question, odds[question], threshold) for question in questions]

    ordered = sorted(checklist.questions, key=asked_order)
    gate = sum(question.group == "exposure" for question in ordered)
    monitor.report("Judging", 0, len(ordered))
    answers = answer(ordered[:gate])
    if any(each.status == "fail" for each in answers):
        answers += [Answer(question=question, status="unscored", reason=NOT_EXPOSED) for question in ordered[gate:]]
    else:
        monitor.report("Judging", gate, len(ordered))
        answers += answer(ordered[gate:])
    return Verdict.of(tuple(answers), judge=vlm.name)


def _frame_by_frame(
    checker: FrameChecker, reasoner: Reasoner, questions: Sequence[Question], monitor: Monitor
) -> dict[Question, dict[str, float] | None]:
    """The odds of the options of each question that can be put in pieces, or None if its number is too large."""
    odds: dict[Question, dict[str, float] | None] = {}
    for question in questions:
        if question.text == WHICH and not question.references:
            odds[question] = checker.p_statements(question)
            continue
        if question.glances:
            belief = checker.p_yes(question)
        elif set(question.options) != set(YES_NO) or question.references:
            continue
        elif question.group == "exposure" and question.expected == "yes" and checker.is_frozen:
            belief = 0.0
        elif check := as_frame_question(reasoner, question.text, monitor):
            belief = checker.p_recast(question, check)
        elif any(number > MAX_COUNTED for number in numbers_in(question.text)):
            belief = None
        else:
            continue
        odds[question] = None if belief is None else {"yes": belief, "no": 1 - belief}
    return odds


def judge_challenge(
    vlm: VLM,
    store: Store,
    frames: Sequence[Picture],
    checklist: Checklist,
    monitor: Monitor,
    reasoner: Reasoner | None = None,
) -> Verdict:
    """For a clip in which something must leave and come back. One that never changes has not, whatever a VLM says."""
    if is_frozen(frames) and not is_storyboard(frames[-1]) and any(q.group == "exposure" for q in checklist.questions):
        unscored = Verdict.unscored(checklist, NOT_EXPOSED).answers
        failed = {"status": "fail", "answer": "no", "reason": ""}
        return Verdict.of(tuple(each.but(**failed) if each.question.group == "exposure" else each for each in unscored))
    return judge(vlm, store, frames, checklist, monitor, balanced=False, reasoner=reasoner)


def _ask(view: View, asked: dict[Question, list[Part]], balanced: bool) -> dict[Question, dict[str, float]]:
    """Yes and no are answered as words, so they have no positions to balance."""
    turns = {q: len(q.options) if balanced and set(q.options) != set(YES_NO) else 1 for q in asked}
    orders = [(q, q.options[turn:] + q.options[:turn]) for q in asked for turn in range(turns[q])]
    odds = {question: dict.fromkeys(question.options, 0.0) for question in asked}
    for (question, order), each in zip(
        orders, choose_all(view, [(asked[q], order) for q, order in orders]), strict=True
    ):
        for option, probability in zip(order, each, strict=True):
            odds[question][option] += probability / turns[question]
    return odds


def _parts(question: Question, store: Store) -> list[Part]:
    if not question.references:
        return [question.text]
    pictures = [store.get(frame) for frame in question.references]
    return [
        "\nThe reference picture, for comparison only:",
        *pictures,
        f"\nNow, about what came before it. {question.text}",
    ]


def _answer(question: Question, odds: dict[str, float] | None, threshold: float) -> Answer:
    """The expected answer wins when it has more than `threshold` of what it and its best rival have together."""
    if odds is None:
        return Answer(question=question, status="unscored", reason=TOO_MANY)
    weighed = {option: p * (1 - threshold if option == question.expected else threshold) for option, p in odds.items()}
    best, second = sorted(weighed, key=weighed.__getitem__, reverse=True)[:2]
    # A server that gives only text puts everything on one option, which is no probability.
    probabilities = None if {round(p, 12) for p in odds.values()} == {0, 1} else odds
    if math.isclose(weighed[best], weighed[second]):
        if UNCLEAR not in odds:
            return Answer(question=question, status="unscored", probabilities=odds, reason="the VLM was undecided")
        best = UNCLEAR
    status = "pass" if best == question.expected else "fail"
    return Answer(question=question, status=status, answer=best, probabilities=probabilities)
