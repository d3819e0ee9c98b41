"""Defines the questions that a judge is asked about a clip, its answers, and the verdict that they add up to."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field, model_validator

from .values import Document, FrameHash, FrozenMap, Value

MAX_QUESTIONS = 100
YES_NO = ("yes", "no")
WHICH_IS_TRUE = "Which is true of the image?"
"""The text of a question whose options are whole statements."""

Group = Literal["exposure", "state", "violation"]
"""What a question checks: that the action took place, that something is shown, or that a mistake is not."""
Scope = Literal["clip", "end", "start"]
FrameCheckKind = Literal["seen", "unseen", "count", "more", "open", "closed", "left", "right", "change"]
Status = Literal["pass", "fail", "unscored"]


class FrameCheck(Value):
    """One small fact that is true of a frame if a question's answer is yes. A small VLM can check it."""

    ask: FrameCheckKind
    """What to check of the thing. `change` is whether anything in the clip moves at all."""
    one: str = ""
    """The thing's name in the singular."""
    many: str = ""
    """The thing's name in the plural."""
    count: int = Field(default=1, ge=1)

    @property
    def presence(self) -> str:
        """Returns the yes-or-no question of whether the thing is in the image."""
        if self.count > 1:
            return f"Are {self.many} visible in this image?"
        article = "an" if self.one[:1] in "aeiou" else "a"
        return f"Is {article} {self.one} visible in this image?"


class Question(Value):
    """A multiple-choice question about a clip, with the answer that a right clip gets."""

    text: str = Field(min_length=1, max_length=2000)
    group: Group = "state"
    scope: Scope = "clip"
    """Whether it is about the whole clip or only its last or first frame."""
    options: tuple[str, ...] = Field(default=YES_NO, min_length=2, max_length=10)
    expected: str = "yes"
    references: tuple[FrameHash, ...] = ()
    """Earlier frames that the judge is shown for comparison."""
    entity: str | None = None
    """The id of the entity that a pass confirms."""
    glances: tuple[FrameCheck, ...] = ()
    """The question broken into frame checks, for a small VLM."""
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
        """Returns the question as it is put to a reader who is not shown the options."""
        if self.text == WHICH_IS_TRUE:
            return f"Is this true of the image: {self.expected.rstrip('.')}?"
        return self.text

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of each reference."""
        yield from self.references


class Checklist(Document):
    """The questions that one clip or still must pass."""

    format: Literal["worldstate/checklist@1"] = "worldstate/checklist@1"
    questions: tuple[Question, ...] = Field(default=(), max_length=MAX_QUESTIONS)


class Answer(Value):
    """A judge's answer to one question."""

    question: Question
    status: Status
    answer: str | None = None
    probabilities: FrozenMap[float] | None = None
    """The probability of each option, if the judge gives them."""
    reason: str = ""
    """Why it is unscored, or else the reason that the judge gave, if it was asked for one."""

    @property
    def passed(self) -> bool | None:
        """Returns whether it is the expected answer, or None if it is unscored."""
        return None if self.status == "unscored" else self.status == "pass"

    @property
    def probability(self) -> float | None:
        """Returns the probability of the expected answer, or None if the judge gave none."""
        if not self.probabilities:
            return None
        return self.probabilities[self.question.expected]


class Verdict(Document):
    """A judge's answers to a checklist, and whether the clip passed as a whole."""

    format: Literal["worldstate/verdict@1"] = "worldstate/verdict@1"
    status: Status
    answers: tuple[Answer, ...] = ()
    draft: bool = False
    judge: str = ""

    @classmethod
    def of(cls, answers: tuple[Answer, ...], judge: str = "", draft: bool = False) -> "Verdict":
        """Returns the verdict on these answers. One failure fails it, and it passes only if every answer does."""
        statuses = {answer.status for answer in answers}
        status: Status
        if "fail" in statuses:
            status = "fail"
        elif statuses == {"pass"}:
            status = "pass"
        else:
            status = "unscored"
        return cls(status=status, answers=answers, judge=judge, draft=draft)

    @classmethod
    def unscored(cls, checklist: Checklist, reason: str, draft: bool = False) -> "Verdict":
        """Returns a verdict in which every question is unscored for this reason."""
        answers = tuple(Answer(question=question, status="unscored", reason=reason) for question in checklist.questions)
        return cls.of(answers, draft=draft)

    @property
    def failures(self) -> list[str]:
        """Returns the titles of the questions that failed."""
        return [answer.question.title for answer in self.answers if answer.status == "fail"]

    @property
    def merit(self) -> tuple[int, float]:
        """Returns a sort key for attempts at one checklist: the questions passed, and then the judge's confidence."""
        passed = [answer for answer in self.answers if answer.status == "pass"]
        confidence = sum(answer.probability for answer in self.answers if answer.probability is not None)
        return len(passed), confidence

    def describe(self) -> str:
        """Returns the verdict as text, with one line for each answer."""
        heading = f"Verdict: {self.status}"
        if self.draft:
            heading += " (draft)"
        return "\n".join([heading, *(_answer_line(answer) for answer in self.answers)])


def _answer_line(answer: Answer) -> str:
    question = answer.question
    detail = answer.reason or f"answered {answer.answer}"
    if answer.probability is not None:
        detail += f"; p({question.expected}) = {answer.probability:.2f}"
    return f"[{answer.status}] {question.group}: {question.title} ({detail})"


# The names that these were released under.
Glance = FrameCheck
GlanceKind = FrameCheckKind
