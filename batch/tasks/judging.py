"""The judging of one case's clip, under one of three protocols."""

import math
from collections.abc import Iterator
from typing import Literal

from ...backends.protocols import Monitor, Part
from ...judge.checklist import FRAMES, UNCLEAR, asked_order, judge, judge_challenge
from ...media.images import Picture, read_image
from ...media.store import Store
from ...media.video import duration, measure, sample_frames
from ...pipeline.loop import Backends
from ...pipeline.model_loader import Role
from ...state.checklist import YES_NO, Answer, Checklist, Question, Verdict
from ...state.values import FrameHash, Value
from ...state.words import sentence
from ..cases import Benchmark, Case, CheckKind
from .generation import HistoryClip, store_history
from .task import Task

Protocol = Literal["balanced", "official", "paper"]
PROTOCOLS: dict[Protocol, str] = {
    "balanced": "WorldState's: each option in each position, and each question with only the frames that it is about",
    "official": "the benchmark's official frames and inputs, in WorldState's words",
    "paper": "the StateAgent paper's: as the official one, and the judge sees the history too",
}

_RATES: dict[Benchmark, int] = {"statebench": 2, "worldstate-bench": 3}
"""Frames a second. StateBench's tool sends the video whole, and its default server reads two a second."""
_MOST_FRAMES = 32
_WHEN = {"start": "Look at the first frame only. ", "end": "Look at how the clip ends. ", "clip": ""}


class Item(Value):
    kind: CheckKind
    question: Question


class JudgeTask(Task):
    format: Literal["worldstate/exam@1"] = "worldstate/exam@1"
    benchmark: Benchmark
    protocol: Protocol
    judge: str
    """Identifies the model, so that another one judges anew."""
    frames: int = FRAMES
    clip: FrameHash
    still: FrameHash | None = None
    history: tuple[HistoryClip, ...] = ()
    prompt: str
    expected: str
    items: tuple[Item, ...]
    verdict: Verdict | None = None
    still_verdict: Verdict | None = None
    """On the future frame, if the clip failed: it tells a bad edit from a bad render."""

    @classmethod
    def of(cls, case: Case, store: Store, protocol: Protocol, **fields: object) -> "JudgeTask":
        frames = {path: store.put(read_image(path)) for path in case.references}
        items = [
            Item(kind=check.kind, question=check.question.but(references=[frames[path] for path in check.references]))
            for check in case.checks
        ]
        history = store_history(case.inputs, store) if protocol == "paper" else ()
        given = {"prompt": case.inputs.prompt, "expected": case.expected, "items": items, "history": history}
        return cls.model_validate({"protocol": protocol, **given, **fields})

    def held_frames(self) -> Iterator[str]:
        yield from super().held_frames()
        yield from filter(None, [self.still])

    def clips(self) -> Iterator[str]:
        yield self.clip
        yield from (past.clip for past in self.history)

    @property
    def stage(self) -> str | None:
        return None if self.verdict else "verdict"

    @property
    def role(self) -> Role:
        return "judge"

    def answers(self) -> list[tuple[Item, Answer]]:
        """In the dataset's order."""
        ranked = sorted(range(len(self.items)), key=lambda index: asked_order(self.items[index].question))
        found = dict(zip(ranked, self.verdict.answers, strict=True)) if self.verdict else {}
        return [(self.items[index], found[index]) for index in sorted(found)]

    def advance(self, backends: Backends, monitor: Monitor) -> "JudgeTask":
        store, vlm = backends.cache, backends.reader
        checklist = Checklist(questions=tuple(sorted(map(self._worded, self.items), key=asked_order)))
        if self.benchmark == "mbench":
            verdict = judge_challenge(
                vlm,
                store,
                sample_frames(store.clip_path(self.clip), self.frames),
                checklist,
                monitor,
                backends.reasoner,
            )
        elif self.protocol == "balanced":
            frames = sample_frames(store.clip_path(self.clip), self.frames)
            verdict = judge(vlm, store, frames, checklist, monitor, reasoner=backends.reasoner)
        else:
            frames = self._sampled(store, self.clip)
            verdict = judge(
                vlm, store, frames, checklist, monitor, context=self._context(store, frames), balanced=False
            )
        done = self.but(verdict=verdict.but(draft=verdict.draft or measure(store.clip_path(self.clip)).draft))
        ending = next((item for item in self.items if item.kind in ("state", "outcome")), None)
        if verdict.status != "fail" or self.still is None or ending is None:
            return done
        checklist = Checklist(questions=(self._worded(ending),))
        return done.but(
            still_verdict=judge(vlm, store, [store.get(self.still)], checklist, monitor, reasoner=backends.reasoner)
        )

    def _worded(self, item: Item) -> Question:
        question = item.question
        if self.protocol != "balanced":
            return question.but(text=_WHEN[question.scope] + question.text)
        if set(question.options) == {*YES_NO, UNCLEAR}:
            return question.but(options=YES_NO)
        told = self.expected.rstrip(".").casefold() in question.text.casefold()
        if item.kind in ("state", "violation") and not told:
            return question.but(text=f"The intended end state: {sentence(self.expected)[:500]}\n{question.text[:1400]}")
        return question

    def _sampled(self, store: Store, clip: str) -> list[Picture]:
        """At the benchmark's rate, and the final frame."""
        path = store.clip_path(clip)
        return sample_frames(path, min(_MOST_FRAMES, max(1, math.ceil(duration(path) * _RATES[self.benchmark]))) + 1)

    def _context(self, store: Store, frames: list[Picture]) -> list[Part]:
        parts: list[Part] = []
        for past in self.history:
            parts += [f'An earlier shot, made from the text "{past.prompt}":', *self._sampled(store, past.clip)]
        if references := dict.fromkeys(frame for item in self.items for frame in item.question.references):
            parts += ["Reference frames from before the clip, for comparison:", *map(store.get, references)]
        parts += ["The clip to judge, as frames in time order:", *frames]
        if self.benchmark == "statebench":
            parts.append(f'It was made from the text "{self.prompt}" and should end like this: "{self.expected}"\n')
        return [*parts, "Go by what the frames show. "]
