"""Checklist Judge: asks a VLM each question about frames that it has read once."""

from collections.abc import Sequence

from ..backends.protocols import SILENT, VLM, Monitor, Part, View
from ..media.images import Picture
from ..media.marks import is_storyboard
from ..media.store import Store
from ..state.checklist import YES_NO, Answer, Checklist, Question, Verdict

FRAMES = 8
STORYBOARD = "a draft storyboard is not judged"
NOT_EXPOSED = "the action did not take place"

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
    balanced: bool = False,
) -> Verdict:
    """Exposure goes first. If it fails, the clip never showed the state, so the rest is unscored.

    With `context`, every question is asked about that and nothing more. `balanced` gives each option each position.
    """
    if is_storyboard(frames[-1]):
        return Verdict.unscored(checklist, STORYBOARD, draft=True)
    whole = vlm.view(context or (["Frames of one video, in time order:", *frames] if frames[1:] else frames), monitor)
    views = dict.fromkeys(("clip", "start", "end"), whole)
    if frames[1:] and not context:
        views |= {"start": vlm.view([frames[0]], monitor), "end": vlm.view([frames[-1]], monitor)}
    answers: list[Answer] = []
    for question in sorted(checklist.questions, key=asked_order):
        if question.group != "exposure" and any(a.question.group == "exposure" and a.status == "fail" for a in answers):
            answers.append(Answer(question=question, status="unscored", reason=NOT_EXPOSED))
            continue
        monitor.report("Judging", len(answers), len(checklist.questions))
        parts = [question.text] if context else _parts(question, store)
        answers.append(_answer(question, _ask(views[question.scope], parts, question.options, balanced)))
    return Verdict.of(tuple(answers), judge=vlm.name)


def _ask(view: View, parts: Sequence[Part], options: tuple[str, ...], balanced: bool) -> dict[str, float]:
    """Yes and no are answered as words, so they have no positions to balance."""
    turns = len(options) if balanced and set(options) != set(YES_NO) else 1
    orders = [options[turn:] + options[:turn] for turn in range(turns)]
    odds = [dict(zip(order, view.choose(parts, order), strict=True)) for order in orders]
    return {option: sum(each[option] for each in odds) / turns for option in options}


def _parts(question: Question, store: Store) -> list[Part]:
    if not question.references:
        return [question.text]
    pictures = [store.get(frame) for frame in question.references]
    return [
        "\nThe reference picture, for comparison only:",
        *pictures,
        f"\nNow, about what came before it. {question.text}",
    ]


def _answer(question: Question, odds: dict[str, float]) -> Answer:
    best, second = sorted(odds, key=odds.__getitem__, reverse=True)[:2]
    # A server that gives only text puts everything on one option, which is no probability.
    probabilities = None if set(odds.values()) == {0, 1} else odds
    if odds[best] == odds[second]:
        if UNCLEAR not in odds:
            return Answer(question=question, status="unscored", probabilities=odds, reason="the VLM was undecided")
        best = UNCLEAR
    status = "pass" if best == question.expected else "fail"
    return Answer(question=question, status=status, answer=best, probabilities=probabilities)
