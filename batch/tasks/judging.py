"""The task that judges one case's clip, and the three protocols under which it can do so."""

import math
from collections.abc import Iterator
from typing import Literal

from ...backends.protocols import Monitor, Part
from ...judge.checklist import DEFAULT_JUDGE_FRAMES, UNCLEAR, judge, question_order
from ...media.images import Picture, read_image
from ...media.store import Store
from ...media.video import duration, read_header, sample_frames
from ...pipeline.loop import Backends
from ...pipeline.model_loader import Role
from ...state.checklist import YES_NO, Answer, Checklist, Question, Verdict
from ...state.values import FrameHash, Value
from ...state.words import as_sentence
from ..benchmarks.registry import BenchmarkName, find_benchmark
from ..cases import Case, CheckKind
from .generation import HistoryClip, store_history
from .task import Task

JudgeProtocol = Literal["balanced", "official", "paper"]
PROTOCOL_DESCRIPTIONS: dict[JudgeProtocol, str] = {
    "balanced": "WorldState's: each option in each position, and each question with only the frames that it is about",
    "official": "the benchmark's official frames and inputs, in WorldState's words",
    "paper": "the StateAgent paper's: as the official one, and the judge sees the history too",
}

_MAX_OFFICIAL_FRAMES = 32
_SCOPE_INSTRUCTIONS = {"start": "Look at the first frame only. ", "end": "Look at how the clip ends. ", "clip": ""}
# Together these keep a question that quotes the expected state within a question's greatest length.
_MAX_EXPECTED_CHARACTERS = 500
_MAX_QUESTION_CHARACTERS = 1400


class JudgeItem(Value):
    """One of a case's checks, with its reference frames in the store."""

    kind: CheckKind
    question: Question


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

    @classmethod
    def of(cls, case: Case, store: Store, protocol: JudgeProtocol, **fields: object) -> "JudgeTask":
        """Returns a new task for this case, and copies what the judge will be shown into the store."""
        reference_hashes = {path: store.put(read_image(path)) for path in case.references}
        items = []
        for check in case.checks:
            references = [reference_hashes[path] for path in check.references]
            items.append(JudgeItem(kind=check.kind, question=check.question.but(references=references)))
        history = store_history(case.inputs, store) if protocol == "paper" else ()
        return cls.model_validate(
            {
                "protocol": protocol,
                "prompt": case.inputs.prompt,
                "expected": case.expected,
                "items": items,
                "history": history,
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
        indices_as_asked = sorted(range(len(self.items)), key=lambda index: question_order(self.items[index].question))
        answer_by_index = dict(zip(indices_as_asked, self.verdict.answers, strict=True))
        return [(item, answer_by_index[index]) for index, item in enumerate(self.items)]

    def advance(self, backends: Backends, monitor: Monitor) -> "JudgeTask":
        """Judges the clip and, if that fails, the future frame."""
        verdict = self._judge_clip(backends, monitor)
        is_draft = verdict.draft or read_header(backends.cache.clip_path(self.clip)).draft
        judged = self.but(verdict=verdict.but(draft=is_draft))
        if verdict.status != "fail":
            return judged
        return judged.but(still_verdict=self._judge_future_frame(backends, monitor))

    def _judge_clip(self, backends: Backends, monitor: Monitor) -> Verdict:
        store = backends.cache
        questions = [self._reword(item) for item in self.items]
        checklist = Checklist(questions=tuple(sorted(questions, key=question_order)))
        if self.protocol == "balanced":
            frames = sample_frames(store.clip_path(self.clip), self.frames)
            return find_benchmark(self.benchmark).judge_frames(frames, checklist, backends, monitor)
        frames = self._official_frames(store, self.clip)
        context = self._official_context(store, frames)
        return judge(backends.reader, store, frames, checklist, monitor, context=context, balanced=False)

    def _judge_future_frame(self, backends: Backends, monitor: Monitor) -> Verdict | None:
        """Asks the first question about the ending of the future frame, if the task has both."""
        ending_items = [item for item in self.items if item.kind in ("state", "outcome")]
        if self.still is None or not ending_items:
            return None
        store = backends.cache
        checklist = Checklist(questions=(self._reword(ending_items[0]),))
        return judge(backends.reader, store, [store.get(self.still)], checklist, monitor, reasoner=backends.reasoner)

    def _reword(self, item: JudgeItem) -> Question:
        """Returns an item's question as this task's protocol asks it."""
        question = item.question
        if self.protocol != "balanced":
            return question.but(text=_SCOPE_INSTRUCTIONS[question.scope] + question.text)
        if set(question.options) == {*YES_NO, UNCLEAR}:
            return question.but(options=YES_NO)
        quotes_expected_state = self.expected.rstrip(".").casefold() in question.text.casefold()
        if item.kind in ("state", "violation") and not quotes_expected_state:
            expected = as_sentence(self.expected)[:_MAX_EXPECTED_CHARACTERS]
            text = question.text[:_MAX_QUESTION_CHARACTERS]
            return question.but(text=f"The intended end state: {expected}\n{text}")
        return question

    def _official_frames(self, store: Store, clip: str) -> list[Picture]:
        """Returns a clip's frames at the benchmark's rate, and its final frame."""
        path = store.clip_path(clip)
        count = math.ceil(duration(path) * find_benchmark(self.benchmark).official_frame_rate)
        count = min(max(count, 1), _MAX_OFFICIAL_FRAMES)
        return sample_frames(path, count + 1)

    def _official_context(self, store: Store, frames: list[Picture]) -> list[Part]:
        """Returns all that the judge is shown before each question, under the official and paper protocols."""
        parts: list[Part] = []
        for earlier in self.history:
            parts.append(f'An earlier shot, made from the text "{earlier.prompt}":')
            parts.extend(self._official_frames(store, earlier.clip))
        references = dict.fromkeys(frame for item in self.items for frame in item.question.references)
        if references:
            parts.append("Reference frames from before the clip, for comparison:")
            parts.extend(store.get(frame) for frame in references)
        parts.append("The clip to judge, as frames in time order:")
        parts.extend(frames)
        parts.extend(find_benchmark(self.benchmark).official_context(self.prompt, self.expected))
        parts.append("Go by what the frames show. ")
        return parts
