"""The task that judges one case's clip, and the three protocols under which it can do so."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import SerializerFunctionWrapHandler, model_serializer

from ...backends.protocols import Announcement, Monitor
from ...errors import ModelError, Unavailable
from ...judge.checklist import DEFAULT_JUDGE_FRAMES, UNCLEAR, judge, question_order
from ...judge.questionnaires.questionnaire import EarlierShot, LabelledFrame, Questionnaire, ask_questionnaire
from ...media.images import Picture, read_image
from ...media.store import Store
from ...media.video import duration, read_header, sample_frames
from ...pipeline.loop import Backends
from ...pipeline.model_selection import Role
from ...state.checklist import YES_NO, Answer, Checklist, Question, Verdict
from ...state.values import FrameHash, Value
from ...state.words import as_sentence
from ..benchmarks.registry import BenchmarkName, find_benchmark
from ..cases import DECIDING_KINDS, Case, CheckKind, can_be_scored
from .generation import HistoryClip, store_history
from .task import Task

JudgeProtocol = Literal["balanced", "official", "paper"]

_MAX_OFFICIAL_FRAMES = 32
# Together these keep a question that quotes the expected state within a question's greatest length.
_MAX_EXPECTED_CHARACTERS = 500
_MAX_QUESTION_CHARACTERS = 1400


def asks_in_one_call(protocol: JudgeProtocol) -> bool:
    """Returns whether a protocol puts all of a case's questions to the judge in one request."""
    return protocol != "balanced"


class JudgeItem(Value):
    """One of a case's checks, with its reference frames in the store."""

    kind: CheckKind
    question: Question


class JudgeReference(Value):
    """A reference frame in the store, with what the dataset calls it and says of it."""

    label: str
    purpose: str
    frame: FrameHash


class OneCall(Value):
    """What a task needs in order to ask all of its questions in one request."""

    wording: str
    """Identifies the questionnaire, so that other words judge anew."""
    references: tuple[JudgeReference, ...]
    citations: tuple[tuple[str, ...], ...]
    """For each item, the labels of the references that it cites."""


class JudgeTask(Task):
    """The judging of one clip against its case's questions, which takes one stage."""

    format: Literal["worldstate/exam@1"] = "worldstate/exam@1"
    benchmark: BenchmarkName
    protocol: JudgeProtocol
    judge: str
    """Identifies the model, so that another one judges anew."""
    frames: int = DEFAULT_JUDGE_FRAMES
    """How many frames are read, under the balanced protocol."""
    clip: FrameHash
    still: FrameHash | None = None
    """The future frame that the clip was rendered towards."""
    history: tuple[HistoryClip, ...] = ()
    prompt: str
    expected: str
    items: tuple[JudgeItem, ...]
    verdict: Verdict | None = None
    still_verdict: Verdict | None = None
    """The verdict on the future frame, if the clip failed. It tells a bad edit from a bad render."""
    one_call: OneCall | None = None
    """None under the balanced protocol, and in the tasks of releases that asked each question separately."""

    @model_serializer(mode="wrap")
    def _without_unused_one_call(self, serialize: SerializerFunctionWrapHandler) -> Any:
        """A task's key is a digest of its JSON, so this keeps the balanced verdicts of earlier releases in use."""
        fields = serialize(self)
        if self.one_call is None:
            fields.pop("one_call", None)
        return fields

    @classmethod
    def of(cls, case: Case, store: Store, protocol: JudgeProtocol, benchmark: str, **fields: object) -> "JudgeTask":
        """Returns a new task for this case, and copies what the judge will be shown into the store."""
        reference_hashes = {path: store.put(read_image(path)) for path in case.references}
        items = []
        for check in case.checks:
            references = [reference_hashes[path] for path in check.references]
            items.append(JudgeItem(kind=check.kind, question=check.question.but(references=references)))
        history = store_history(case.inputs, store) if protocol == "paper" else ()
        one_call = _one_call_for(case, benchmark, reference_hashes) if asks_in_one_call(protocol) else None
        return cls.model_validate(
            {
                "benchmark": benchmark,
                "protocol": protocol,
                "prompt": case.inputs.prompt,
                "expected": case.expected,
                "items": items,
                "history": history,
                "one_call": one_call,
                **fields,
            }
        )

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of every picture that the task refers to."""
        yield from super().held_frames()
        if self.still:
            yield self.still

    def clips(self) -> Iterator[str]:
        """Yields the hashes of the clip and its history."""
        yield self.clip
        for earlier in self.history:
            yield earlier.clip

    @property
    def stage(self) -> str | None:
        """Returns 'verdict' until there is one."""
        return None if self.verdict else "verdict"

    @property
    def role(self) -> Role:
        """Returns 'judge', the only model that this task needs."""
        return "judge"

    def answers(self) -> list[tuple[JudgeItem, Answer]]:
        """Returns each item with its answer, in the dataset's order rather than that in which they were asked."""
        if self.verdict is None:
            return []
        answer_by_index = dict(zip(self._indices_as_asked(), self.verdict.answers, strict=True))
        return [(item, answer_by_index[index]) for index, item in enumerate(self.items)]

    def _indices_as_asked(self) -> list[int]:
        return sorted(range(len(self.items)), key=lambda index: question_order(self.items[index].question))

    def resumed(self) -> "JudgeTask":
        """Returns the task without its verdict, if a faulty reply left the case unscored. It is then asked again."""
        was_asked_in_one_call = self.one_call and self.verdict and self.verdict.judge
        if was_asked_in_one_call and not can_be_scored(self._passes()):
            return self.but(verdict=None, still_verdict=None)
        return self

    def advance(self, backends: Backends, monitor: Monitor) -> "JudgeTask":
        """Judges the clip and, if its case fails, the future frame."""
        verdict = self._judge_clip(backends, monitor.counting_as("judge"))
        is_draft = verdict.draft or read_header(backends.cache.clip_path(self.clip)).draft
        judged = self.but(verdict=verdict.but(draft=is_draft))
        if not judged._has_failed():
            return judged
        return judged.but(still_verdict=self._judge_future_frame(backends, monitor.counting_as("attribution")))

    def _passes(self) -> list[tuple[CheckKind, bool | None]]:
        return [(item.kind, answer.passed) for item, answer in self.answers()]

    def _has_failed(self) -> bool:
        passes = self._passes()
        return can_be_scored(passes) and any(passed is False for kind, passed in passes if kind in DECIDING_KINDS)

    def _judge_clip(self, backends: Backends, monitor: Monitor) -> Verdict:
        store = backends.cache
        if self.one_call:
            return ask_questionnaire(backends.reader, self._questionnaire(self.one_call, store), monitor)
        questions = [self._reword(item) for item in self.items]
        checklist = Checklist(questions=tuple(sorted(questions, key=question_order)))
        frames = sample_frames(store.clip_path(self.clip), self.frames)
        return find_benchmark(self.benchmark).judge_frames(frames, checklist, backends, monitor)

    def _judge_future_frame(self, backends: Backends, monitor: Monitor) -> Verdict | None:
        """Asks the first question about the ending of the future frame, if the task has both.

        An error leaves only this verdict unscored. Were the case unscored, its failure would drop out of the scores.
        """
        ending_items = [item for item in self.items if item.kind in ("state", "outcome")]
        if self.still is None or not ending_items:
            return None
        store = backends.cache
        checklist = Checklist(questions=(self._reword(ending_items[0]),))
        frames = [store.get(self.still)]
        balanced = self.protocol == "balanced"
        reader = backends.reader
        try:
            return judge(reader, store, frames, checklist, monitor, balanced=balanced, reasoner=backends.reasoner)
        except Unavailable:
            raise
        except ModelError as error:
            monitor.report(Announcement(f"A case has failed, and its future frame could not be checked: {error}"))
            return Verdict.unscored(checklist, str(error))

    def _reword(self, item: JudgeItem) -> Question:
        """Returns an item's question as it is asked on its own."""
        question = item.question
        if set(question.options) == {*YES_NO, UNCLEAR}:
            return question.but(options=YES_NO)
        quotes_expected_state = self.expected.rstrip(".").casefold() in question.text.casefold()
        if item.kind in ("state", "violation") and not quotes_expected_state:
            expected = as_sentence(self.expected)[:_MAX_EXPECTED_CHARACTERS]
            text = question.text[:_MAX_QUESTION_CHARACTERS]
            return question.but(text=f"The intended end state: {expected}\n{text}")
        return question

    def _questionnaire(self, one_call: OneCall, store: Store) -> Questionnaire:
        """Returns the questions in the benchmark's own form, with all that the judge may be shown."""
        indices = self._indices_as_asked()
        return _questionnaire_type(self.benchmark)(
            questions=[self.items[index].question for index in indices],
            frames=self._official_frames(store, self.clip),
            prompt=self.prompt,
            expected=self.expected,
            references=[LabelledFrame(each.label, each.purpose, store.get(each.frame)) for each in one_call.references],
            citations=[one_call.citations[index] for index in indices],
            history=[EarlierShot(each.prompt, self._official_frames(store, each.clip)) for each in self.history],
        )

    def _official_frames(self, store: Store, clip: str) -> list[Picture]:
        """Returns a clip's frames at the benchmark's rate, and its final frame."""
        path = store.clip_path(clip)
        count = math.ceil(duration(path) * find_benchmark(self.benchmark).official_frame_rate)
        count = min(max(count, 1), _MAX_OFFICIAL_FRAMES)
        return sample_frames(path, count + 1)


def _questionnaire_type(benchmark: str) -> type[Questionnaire]:
    questionnaire = find_benchmark(benchmark).questionnaire
    assert questionnaire is not None, "A benchmark that has an official protocol names its questionnaire."
    return questionnaire


def _one_call_for(case: Case, benchmark: str, reference_hashes: dict[Path, str]) -> OneCall:
    references = [
        JudgeReference(label=reference.id, purpose=reference.purpose, frame=reference_hashes[reference.path])
        for reference in case.reference_frames
    ]
    return OneCall(
        wording=_questionnaire_type(benchmark).identity(),
        references=tuple(references),
        citations=tuple(check.reference_ids for check in case.checks),
    )
