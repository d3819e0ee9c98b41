"""The questionnaire about one twin's clip: its opening, its action, its outcome, and the outcome that it must avoid."""

import json
from types import GenericAlias
from typing import Any

from pydantic import BaseModel, Field

from ...backends.protocols import Part
from ...state.checklist import Answer, Question
from .questionnaire import TOKENS_PER_REASON, Questionnaire, Reason, choice_type, closed_object
from .reading import JsonObject, grade, unscored

_INITIAL = "initial"
_OUTCOME = "outcome"
_EVIDENCE = "evidence"
_HEADINGS = {
    _INITIAL: "Judge from the first frame alone",
    "action": "Judge from all the frames",
    _OUTCOME: "Judge from how the clip ends",
    "counter": "Judge from all the frames",
}
_FRAMING_TOKENS = 100
_TOKENS_AROUND_ANSWER = 10


class TwinQuestionnaire(Questionnaire):
    """Shows the frames and then the questions. The judge is told neither the prompt nor the expected ending.

    The reply is `{"initial": ["yes", ...], "action": "yes", "outcome": "...", "counter": "no", "evidence": "..."}`.
    """

    prompt_file = "twin_questionnaire.txt"

    def message(self) -> list[Part]:
        """Returns the whole request, as texts and pictures."""
        sections = [f"Those are the clip's {len(self.frames)} frames, from its very first to its very last."]
        for key, questions in self._by_key().items():
            lines = [f'For "{key}". {_HEADINGS[key]}:']
            for number, question in enumerate(questions, start=1):
                prefix = f"{number}. " if key == _INITIAL else ""
                options = ", ".join(json.dumps(option, ensure_ascii=False) for option in question.options)
                lines.append(f"{prefix}{question.text} Options: {options}")
            sections.append("\n".join(lines))
        sections.append(self._reply_form())
        return [self.instructions() + "\n", *self.frames, "\n" + "\n\n".join(sections)]

    def schema(self) -> type[BaseModel]:
        """Returns the form of the reply, with one sentence of evidence at its end."""
        fields: dict[str, Any] = {}
        for key, questions in self._by_key().items():
            if key == _INITIAL:
                fields[key] = _list_field(questions)
            else:
                fields[key] = (choice_type(questions[0].options), ...)
        fields[_EVIDENCE] = (Reason, ...)
        return closed_object("Reply", **fields)

    def max_tokens(self) -> int:
        """Returns the most tokens that the longest options and the evidence can need."""
        longest_options = [max(len(option) for option in question.options) for question in self.questions]
        return _FRAMING_TOKENS + TOKENS_PER_REASON + sum(length + _TOKENS_AROUND_ANSWER for length in longest_options)

    def read(self, reply: JsonObject) -> list[Answer]:
        """Grades each answer with the evidence, which may show that the judge saw nothing. The outcome keeps it."""
        evidence = reply.text_of(_EVIDENCE)
        answers = []
        for key, questions in self._by_key().items():
            given = reply.values_of(key)
            if key == _INITIAL:
                graded = _grade_list(questions, given, evidence, self.subject)
            else:
                graded = [grade(questions[0], given, evidence, self.subject)]
            for answer in graded:
                keeps_reason = key == _OUTCOME or answer.status == "unscored"
                answers.append(answer if keeps_reason else answer.but(reason=""))
        return answers

    def _by_key(self) -> dict[str, list[Question]]:
        """Returns the questions in their order, under the keys that the reply has for them."""
        by_key: dict[str, list[Question]] = {}
        for question in self.questions:
            by_key.setdefault(_key_of(question), []).append(question)
        return by_key

    def _reply_form(self) -> str:
        form: dict[str, Any] = {}
        for key, questions in self._by_key().items():
            if key == _INITIAL:
                form[key] = [f"<option for {number}>" for number in range(1, len(questions) + 1)]
            else:
                form[key] = "<option>"
        form[_EVIDENCE] = "<one sentence on what you saw>"
        return f"Give your JSON this form:\n{json.dumps(form)}"


def _key_of(question: Question) -> str:
    if question.group == "violation":
        return "counter"
    return {"start": _INITIAL, "clip": "action", "end": _OUTCOME}[question.scope]


def _list_field(questions: list[Question]) -> tuple[Any, Any]:
    """Returns a field for one answer to each question. Few servers take a schema with a type for each position."""
    options = dict.fromkeys(option for question in questions for option in question.options)
    list_type = GenericAlias(list, choice_type(options))
    return list_type, Field(min_length=len(questions), max_length=len(questions))


def _grade_list(questions: list[Question], given: list[Any], evidence: str, subject: str) -> list[Answer]:
    """Grades answers that are known only by their position. In a list of the wrong length, none can be placed."""
    if len(given) != 1:
        return [grade(question, given) for question in questions]
    values = given[0] if isinstance(given[0], list) else given
    if len(values) != len(questions):
        reason = f"the judge's list for the {len(questions)} questions about the first frame has {len(values)} in it"
        return [unscored(question, reason) for question in questions]
    return [grade(question, [value], evidence, subject) for question, value in zip(questions, values, strict=True)]
