"""Checklist Judge: asks a VLM each question about frames that it has read once."""

from collections.abc import Sequence

from ..backends.protocols import SILENT, VLM, Monitor, Part
from ..media.images import Picture
from ..media.marks import is_storyboard
from ..media.store import Store
from ..state.checklist import Answer, Checklist, Question, Verdict

FRAMES = 8
STORYBOARD = "a draft storyboard is not judged"
NOT_EXPOSED = "the action did not take place"

_GROUP_ORDER = ("exposure", "state", "violation")


def judge(
    vlm: VLM, store: Store, frames: Sequence[Picture], checklist: Checklist, monitor: Monitor = SILENT
) -> Verdict:
    """Exposure goes first. If it fails, the clip never showed the state, so the rest is unscored."""
    if is_storyboard(frames[-1]):
        return Verdict.unscored(checklist, STORYBOARD, draft=True)
    views = {"end": vlm.view([frames[-1]], monitor)}
    views["clip"] = vlm.view(["Frames of one video, in time order:", *frames], monitor) if frames[1:] else views["end"]
    answers: list[Answer] = []
    for question in sorted(checklist.questions, key=lambda q: _GROUP_ORDER.index(q.group)):
        if question.group != "exposure" and any(a.question.group == "exposure" and a.status == "fail" for a in answers):
            answers.append(Answer(question=question, status="unscored", reason=NOT_EXPOSED))
            continue
        monitor.report("Judging", len(answers), len(checklist.questions))
        answers.append(_answer(question, views[question.scope].choose(_parts(question, store), question.options)))
    return Verdict.of(tuple(answers), judge=vlm.name)


def _parts(question: Question, store: Store) -> list[Part]:
    if not question.references:
        return [question.text]
    pictures = [store.get(frame) for frame in question.references]
    return [
        "\nThe reference picture, for comparison only:",
        *pictures,
        f"\nNow, about what came before it. {question.text}",
    ]


def _answer(question: Question, probabilities: list[float]) -> Answer:
    ranked = sorted(zip(probabilities, question.options, strict=True), reverse=True)
    by_option = dict(zip(question.options, probabilities, strict=True))
    if ranked[0][0] == ranked[1][0]:
        return Answer(question=question, status="unscored", probabilities=by_option, reason="the VLM was undecided")
    status = "pass" if ranked[0][1] == question.expected else "fail"
    return Answer(question=question, status=status, answer=ranked[0][1], probabilities=by_option)
