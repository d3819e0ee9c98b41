"""The Checklist Judge, which asks a VLM each question of a checklist about a still or a clip and gives a verdict."""

import math
from collections.abc import Sequence

from ..backends.local import reasoner_for
from ..backends.protocols import SILENT, VLM, Monitor, Part, Reasoner, View, choose_all, threshold_of
from ..media.images import Picture
from ..media.marks import is_storyboard
from ..media.store import Store
from ..state.checklist import WHICH_IS_TRUE, YES_NO, Answer, Checklist, Question, Scope, Verdict
from ..state.numbers import numbers_in
from .frame_checks import MAX_COUNTED, FrameChecker
from .frame_questions import as_frame_question
from .motion import is_frozen

DEFAULT_JUDGE_FRAMES = 8
"""How many frames of a clip the VLM is shown by default."""

# The reasons for which a question is left unscored.
STORYBOARD = "a draft storyboard is not judged"
NOT_EXPOSED = "the action did not take place"
TOO_MANY = f"a small VLM cannot count above {MAX_COUNTED}"
UNDECIDED = "the VLM was undecided"

UNCLEAR = "unclear"
"""The option that a tie goes to, in a question that offers it."""

_GROUP_ORDER = ("exposure", "state", "violation")

Probabilities = dict[str, float]
"""The probability of each option of one question."""


def question_order(question: Question) -> int:
    """Returns a sort key that puts questions in the order in which they are asked and answered."""
    return _GROUP_ORDER.index(question.group)


def judge(
    vlm: VLM,
    store: Store,
    frames: Sequence[Picture],
    checklist: Checklist,
    monitor: Monitor = SILENT,
    *,
    balanced: bool = True,
    reasoner: Reasoner | None = None,
) -> Verdict:
    """Returns the verdict on frames of unknown origin. A storyboard is unscored; see `ask_checklist` for the rest."""
    if is_storyboard(frames[-1]):
        return Verdict.unscored(checklist, STORYBOARD, draft=True)
    return ask_checklist(vlm, store, frames, checklist, monitor, balanced=balanced, reasoner=reasoner)


def judge_challenge(
    vlm: VLM,
    store: Store,
    frames: Sequence[Picture],
    checklist: Checklist,
    monitor: Monitor,
    reasoner: Reasoner | None = None,
) -> Verdict:
    """Returns the verdict on a clip in which something must leave and come back.

    In a clip that never changes that has not happened, whatever a VLM says, so it fails its exposure questions unasked.
    """
    if is_storyboard(frames[-1]):
        return Verdict.unscored(checklist, STORYBOARD, draft=True)
    asks_exposure = any(question.group == "exposure" for question in checklist.questions)
    if asks_exposure and is_frozen(frames):
        return Verdict.of(tuple(_answer_for_frozen_clip(question) for question in checklist.questions))
    return ask_checklist(vlm, store, frames, checklist, monitor, balanced=False, reasoner=reasoner)


def _answer_for_frozen_clip(question: Question) -> Answer:
    if question.group == "exposure":
        return Answer(question=question, status="fail", answer="no")
    return Answer(question=question, status="unscored", reason=NOT_EXPOSED)


def ask_checklist(
    vlm: VLM,
    store: Store,
    frames: Sequence[Picture],
    checklist: Checklist,
    monitor: Monitor = SILENT,
    *,
    balanced: bool = True,
    reasoner: Reasoner | None = None,
) -> Verdict:
    """Asks the VLM every question about frames that are known not to be a storyboard, and returns the verdict.

    The exposure questions, which ask whether the action happened, go first. If one fails, the clip never showed the
    state, so the rest are unscored.

    `balanced` asks a question once with each option in each position. The reasoner is used only for a small VLM, to
    turn a question into checks of single frames.
    """
    questioner = _Questioner(vlm, store, frames, monitor, balanced, reasoner)
    questions = sorted(checklist.questions, key=question_order)
    exposure_questions = [question for question in questions if question.group == "exposure"]
    other_questions = [question for question in questions if question.group != "exposure"]

    monitor.report("Judging", 0, len(questions))
    answers = questioner.answer(exposure_questions)
    if any(answer.status == "fail" for answer in answers):
        answers += [Answer(question=question, status="unscored", reason=NOT_EXPOSED) for question in other_questions]
    else:
        monitor.report("Judging", len(exposure_questions), len(questions))
        answers += questioner.answer(other_questions)
    return Verdict.of(tuple(answers), judge=vlm.name)


class _Questioner:
    """Puts questions about one still or clip to a VLM, in the form that suits its size."""

    def __init__(
        self,
        vlm: VLM,
        store: Store,
        frames: Sequence[Picture],
        monitor: Monitor,
        balanced: bool,
        reasoner: Reasoner | None,
    ) -> None:
        self._vlm = vlm
        self._store = store
        self._monitor = monitor
        self._balanced = balanced
        self._reasoner = reasoner
        self._views = _views_by_scope(vlm, frames, monitor)
        self._checker = FrameChecker(vlm, frames, monitor)

    def answer(self, questions: list[Question]) -> list[Answer]:
        """Returns an answer to each question, in order."""
        probabilities: dict[Question, Probabilities | None] = {}
        if self._vlm.small:
            probabilities.update(self._ask_frame_by_frame(questions))
        for scope, view in self._views.items():
            remaining = [
                question for question in questions if question.scope == scope and question not in probabilities
            ]
            probabilities.update(self._ask_whole(view, remaining))
        threshold = threshold_of(self._vlm)
        return [_grade(question, probabilities[question], threshold) for question in questions]

    def _ask_frame_by_frame(self, questions: list[Question]) -> dict[Question, Probabilities | None]:
        """Answers the questions that can be split into checks of single frames, and leaves the others out.

        A question gets None if its number is too large for a small VLM.
        """
        reasoner = reasoner_for(self._vlm, self._reasoner)
        checker = self._checker
        probabilities: dict[Question, Probabilities | None] = {}
        for question in questions:
            if question.text == WHICH_IS_TRUE and not question.references:
                probabilities[question] = checker.p_statements(question)
            elif question.glances:
                probabilities[question] = _yes_or_no(checker.p_yes(question))
            elif not _is_yes_or_no(question) or question.references:
                continue
            elif question.group == "exposure" and question.expected == "yes" and checker.is_frozen:
                probabilities[question] = _yes_or_no(0.0)
            else:
                reworded = as_frame_question(reasoner, question.text, self._monitor)
                if reworded:
                    probabilities[question] = _yes_or_no(checker.p_reworded(question, reworded))
                elif any(number > MAX_COUNTED for number in numbers_in(question.text)):
                    probabilities[question] = None
        return probabilities

    def _ask_whole(self, view: View, questions: list[Question]) -> dict[Question, Probabilities]:
        """Asks the questions as they are written, in one batch, and averages over the orders of their options."""
        messages = {question: self._message(question) for question in questions}
        orders = {question: self._option_orders(question) for question in messages}
        batch: list[tuple[Question, tuple[str, ...]]] = []
        for question in messages:
            batch += [(question, options) for options in orders[question]]

        replies = choose_all(view, [(messages[question], options) for question, options in batch])
        averages = {question: dict.fromkeys(question.options, 0.0) for question in messages}
        for (question, options), reply in zip(batch, replies, strict=True):
            for option, probability in zip(options, reply, strict=True):
                averages[question][option] += probability / len(orders[question])
        return averages

    def _option_orders(self, question: Question) -> list[tuple[str, ...]]:
        """Returns every rotation of the options. Yes and no are answered as words, so they have no positions."""
        options = question.options
        if not self._balanced or _is_yes_or_no(question):
            return [options]
        return [options[shift:] + options[:shift] for shift in range(len(options))]

    def _message(self, question: Question) -> list[Part]:
        if not question.references:
            return [question.text]
        pictures = [self._store.get(frame) for frame in question.references]
        return [
            "\nThe reference picture, for comparison only:",
            *pictures,
            f"\nNow, about what came before it. {question.text}",
        ]


def _views_by_scope(vlm: VLM, frames: Sequence[Picture], monitor: Monitor) -> dict[Scope, View]:
    """Returns what the VLM looks at for a question about the whole clip, its first frame and its last frame."""
    if len(frames) == 1:
        view = vlm.view(frames, monitor)
        return {"clip": view, "start": view, "end": view}
    return {
        "clip": vlm.view(["Frames of one video, in time order:", *frames], monitor),
        "start": vlm.view([frames[0]], monitor),
        "end": vlm.view([frames[-1]], monitor),
    }


def _is_yes_or_no(question: Question) -> bool:
    return set(question.options) == set(YES_NO)


def _yes_or_no(probability_of_yes: float | None) -> Probabilities | None:
    if probability_of_yes is None:
        return None
    return {"yes": probability_of_yes, "no": 1 - probability_of_yes}


def _grade(question: Question, probabilities: Probabilities | None, threshold: float) -> Answer:
    """Picks the answer. The expected one wins with more than `threshold` of what it and its best rival share."""
    if probabilities is None:
        return Answer(question=question, status="unscored", reason=TOO_MANY)

    scores = {}
    for option, probability in probabilities.items():
        weight = 1 - threshold if option == question.expected else threshold
        scores[option] = probability * weight
    best, runner_up = sorted(scores, key=lambda option: scores[option], reverse=True)[:2]
    if math.isclose(scores[best], scores[runner_up]):
        if UNCLEAR not in probabilities:
            return Answer(question=question, status="unscored", probabilities=probabilities, reason=UNDECIDED)
        best = UNCLEAR

    # A server that gives only text puts everything on one option, which is no probability.
    is_text_only = {round(probability, 12) for probability in probabilities.values()} == {0, 1}
    return Answer(
        question=question,
        status="pass" if best == question.expected else "fail",
        answer=best,
        probabilities=None if is_text_only else probabilities,
    )
