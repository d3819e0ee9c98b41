"""The questionnaire about a clip that continues a history. Its questions are numbered, and each gets a reason."""

import json
from typing import Any

from pydantic import BaseModel

from ...backends.protocols import Part
from ...state.checklist import Answer, Group, Question
from .questionnaire import TOKENS_PER_REASON, Questionnaire, Reason, choice_type, closed_object
from .reading import JsonObject, grade

_GROUP_HEADINGS: dict[Group, str] = {
    "exposure": "Whether the action takes place",
    "state": "Whether the state is right",
    "violation": "Whether the clip is free of violations",
}
_FRAMING_TOKENS = 100
_REASON_KEYS = ("reason", "reasoning", "explanation")
_NUMBER_KEYS = ("id", "question", "question_id")


class ContinuationQuestionnaire(Questionnaire):
    """Shows the text first, then any history, the reference frames, and last the clip.

    The reply is `{"answers": {"Q1": {"answer": "yes", "reason": "..."}, ...}}`.
    """

    prompt_file = "continuation_questionnaire.txt"

    def message(self) -> list[Part]:
        """Returns the whole request, as texts and pictures."""
        sections = [self.instructions(), f'The clip was made from this prompt: "{self.prompt}"']
        if self.expected:
            sections.append(f'It should end in this state: "{self.expected}"')
        if self.references:
            sections.append(self._reference_list())
        sections.extend(self._question_sections())
        sections.append(self._reply_form())

        parts: list[Part] = ["\n\n".join(sections) + "\n"]
        for number, shot in enumerate(self.history, start=1):
            source = f', made from the prompt "{shot.prompt}"' if shot.prompt else ""
            parts.extend([f"\nEarlier shot {number}, which is not being graded{source}:", *shot.frames])
        for reference in self.references:
            parts.extend([f"\nThe reference frame {reference.label}:", reference.picture])
        parts.extend(["\nThe clip to grade:", *self.frames])
        return parts

    def schema(self) -> type[BaseModel]:
        """Returns the form of the reply, in which each answer comes before its reason."""
        entry_types = {
            question.options: closed_object("Entry", answer=(choice_type(question.options), ...), reason=(Reason, ...))
            for question in self.questions
        }
        entries: dict[str, Any] = {key: (entry_types[question.options], ...) for key, question in self._numbered()}
        return closed_object("Reply", answers=(closed_object("Answers", **entries), ...))

    def max_tokens(self) -> int:
        """Returns the most tokens that a reply with a reason for each answer can need."""
        return _FRAMING_TOKENS + TOKENS_PER_REASON * len(self.questions)

    def read(self, reply: JsonObject) -> list[Answer]:
        """Finds each answer by its number, inside `answers` or beside it, and never by its position."""
        holders = [reply, *(_by_number(value) for value in reply.values_of("answers"))]
        answers = []
        for key, question in self._numbered():
            entries = [entry for holder in holders for entry in holder.values_of(key)]
            if len(entries) == 1 and isinstance(entries[0], JsonObject):
                reason = entries[0].text_of(*_REASON_KEYS)
                answers.append(grade(question, entries[0].values_of("answer"), reason, self.subject))
            else:
                answers.append(grade(question, entries))
        return answers

    def _numbered(self) -> list[tuple[str, Question]]:
        return [(f"Q{number}", question) for number, question in enumerate(self.questions, start=1)]

    def _reference_list(self) -> str:
        lines = [
            "These reference frames were taken before the clip begins. Compare the clip with them, to tell whether "
            "its things, people and places are the same ones:"
        ]
        for reference in self.references:
            purpose = f": {reference.purpose}" if reference.purpose else ""
            lines.append(f"- {reference.label}{purpose}")
        return "\n".join(lines)

    def _question_sections(self) -> list[str]:
        lines_by_group: dict[Group, list[str]] = {}
        for (key, question), labels in zip(self._numbered(), self.citations, strict=True):
            citation = f" (Compare with {', '.join(labels)}.)" if labels else ""
            lines_by_group.setdefault(question.group, []).append(f"{key}: {question.text}{citation}")
        return ["\n".join([f"{_GROUP_HEADINGS[group]}:", *lines]) for group, lines in lines_by_group.items()]

    def _reply_form(self) -> str:
        entries = {
            key: {"answer": f"<{' or '.join(question.options)}>", "reason": "<one sentence>"}
            for key, question in self._numbered()
        }
        return f"Give your JSON this form:\n{json.dumps({'answers': entries})}"


def _by_number(answers: Any) -> JsonObject:
    """Returns the entries under their numbers. Some models write a list, in which each entry holds its own number."""
    if isinstance(answers, JsonObject):
        return answers
    if not isinstance(answers, list):
        return JsonObject()
    return JsonObject([(entry.text_of(*_NUMBER_KEYS), entry) for entry in answers if isinstance(entry, JsonObject)])
