"""Questions about a clip, and the verdict on them."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field, model_validator

from .values import Document, FrameHash, FrozenMap, Value

MAX_QUESTIONS = 100
YES_NO = ("yes", "no")
WHICH = "Which is true of the image?"
"""The question whose options are whole statements."""

Group = Literal["exposure", "state", "violation"]
Scope = Literal["clip", "end", "start"]
FrameCheckKind = Literal["seen", "unseen", "count", "more", "open", "closed", "left", "right", "change"]
Status = Literal["pass", "fail", "unscored"]


class FrameCheck(Value):
    """One small thing that is true of a frame if a question's answer is yes."""

    ask: FrameCheckKind
    """`change` is whether anything in the clip moves at all."""
    one: str = ""
    many: str = ""
    """The thing's name, in the singular and the plural."""
    count: int = Field(default=1, ge=1)

    @property
    def presence(self) -> str:
        subject = f"Are {self.many}" if self.count > 1 else f"Is {'an' if self.one[:1] in 'aeiou' else 'a'} {self.one}"
        return f"{subject} visible in this image?"


class Question(Value):
    text: str = Field(min_length=1, max_length=2000)
    group: Group = "state"
    scope: Scope = "clip"
    """Whether it is about the whole clip or only its last or first frame."""
    options: tuple[str, ...] = Field(default=YES_NO, min_length=2, max_length=10)
    expected: str = "yes"
    references: tuple[FrameHash, ...] = ()
    entity: str | None = None
    """The entity that a pass confirms."""
    glances: tuple[FrameCheck, ...] = ()
    """The question in pieces, for a small VLM."""
    remedy: str = ""
    """What to add to the prompt of the next attempt, if the answer is wrong."""

    @model_validator(mode="after")
    def _expects_an_option(self) -> "Question":
        if len(set(self.options)) < len(self.options) or not all(self.options):
            raise ValueError("each option must be different, and none empty")
        if self.expected not in self.options:
            raise ValueError(f"the expected answer '{self.expected}' is not one of {', '.join(self.options)}")
        return self

    @property
    def title(self) -> str:
        """For a reader who is not shown the options."""
        return f"Is this true of the image: {self.expected.rstrip('.')}?" if self.text == WHICH else self.text

    def held_frames(self) -> Iterator[str]:
        yield from self.references


class Checklist(Document):
    format: Literal["worldstate/checklist@1"] = "worldstate/checklist@1"
    questions: tuple[Question, ...] = Field(default=(), max_length=MAX_QUESTIONS)


class Answer(Value):
    question: Question
    status: Status
    answer: str | None = None
    probabilities: FrozenMap[float] | None = None
    reason: str = ""
    """Why it is unscored."""

    @property
    def probability(self) -> float | None:
        """Of the expected answer."""
        return self.probabilities[self.question.expected] if self.probabilities else None


class Verdict(Document):
    format: Literal["worldstate/verdict@1"] = "worldstate/verdict@1"
    status: Status
    answers: tuple[Answer, ...] = ()
    draft: bool = False
    judge: str = ""

    @classmethod
    def of(cls, answers: tuple[Answer, ...], judge: str = "", draft: bool = False) -> "Verdict":
        """One failure fails it, and it passes only if every question does."""
        statuses = {answer.status for answer in answers}
        status: Status = "fail" if "fail" in statuses else "pass" if statuses == {"pass"} else "unscored"
        return cls(status=status, answers=answers, judge=judge, draft=draft)

    @classmethod
    def unscored(cls, checklist: Checklist, reason: str, draft: bool = False) -> "Verdict":
        answers = tuple(Answer(question=q, status="unscored", reason=reason) for q in checklist.questions)
        return cls.of(answers, draft=draft)

    @property
    def failures(self) -> list[str]:
        return [answer.question.title for answer in self.answers if answer.status == "fail"]

    @property
    def merit(self) -> tuple[int, float]:
        """Orders attempts at one checklist: by questions passed, then by confidence."""
        passed = sum(answer.status == "pass" for answer in self.answers)
        return passed, sum(answer.probability for answer in self.answers if answer.probability is not None)

    def describe(self) -> str:
        lines = [f"Verdict: {self.status}" + (" (draft)" if self.draft else "")]
        for answer in self.answers:
            detail = answer.reason or f"answered {answer.answer}"
            if answer.probability is not None:
                detail += f"; p({answer.question.expected}) = {answer.probability:.2f}"
            lines.append(f"[{answer.status}] {answer.question.group}: {answer.question.title} ({detail})")
        return "\n".join(lines)


# The names that these were released under.
Glance = FrameCheck
GlanceKind = FrameCheckKind
