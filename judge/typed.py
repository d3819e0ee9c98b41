"""Checklists as users type them: `group: question [option | option] = expected`, one to a line."""

import re
from collections.abc import Sequence

from pydantic import ValidationError

from ..errors import InputError
from ..state.checklist import MAX_QUESTIONS, YES_NO, Checklist, Question
from ..state.values import explain

_GROUP = re.compile(r"(exposure|state|violation)( at end)? ?:", re.IGNORECASE)
_OPTIONS = re.compile(r"\[([^\[\]]*\|[^\[\]]*)\]$")
_REFERENCE = "@reference"


def read_checklist(text: str, references: Sequence[str] = (), origin: str = "Checklist") -> Checklist:
    """`references` are the frames shown with each question that is marked `@reference`."""
    questions: list[Question] = []
    for number, line in enumerate(text.lstrip("\ufeff").splitlines(), 1):
        line = " ".join(line.split())
        if not line or line.startswith("#"):
            continue
        if len(questions) == MAX_QUESTIONS:
            raise InputError(f"{origin}: the limit is {MAX_QUESTIONS} questions.")
        try:
            questions.append(_question(line, tuple(references)))
        except (InputError, ValidationError) as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            raise InputError(f"{origin}, line {number}: {cause}") from error
    if not questions:
        raise InputError(f"{origin}: there are no questions. Write one to a line, such as 'state: Is the box open?'.")
    if references and not any(question.references for question in questions):
        raise InputError(f"{origin}: no question uses the reference pictures. Put {_REFERENCE} in those that should.")
    return Checklist(questions=tuple(questions))


def _question(line: str, references: tuple[str, ...]) -> Question:
    cited = _REFERENCE in line
    if cited and not references:
        raise InputError(f"it is marked {_REFERENCE}, but no reference picture was given.")
    line = line.replace(_REFERENCE, "").strip()
    group, scope = "state", "clip"
    if label := _GROUP.match(line):
        group, scope, line = label[1].lower(), "end" if label[2] else "clip", line[label.end() :]
    elif label := re.match(r"(\w+)( at end)?:", line):
        raise InputError(f"'{label[1]}' is not a group. Start with 'exposure:', 'state:' or 'violation:'.")
    text, equals, expected = (part.strip() for part in line.rpartition("="))
    if not equals or expected.endswith(("?", "]")):
        text, expected = line.strip(), ""
    options: tuple[str, ...] = YES_NO
    if listed := _OPTIONS.search(text):
        text, options = text[: listed.start()].strip(), tuple(word.strip().lower() for word in listed[1].split("|"))
        if not expected:
            raise InputError(f"say which option is expected, as in '= {options[0]}'.")
    expected = expected.lower().rstrip(".") or ("no" if group == "violation" else "yes")
    fields = {"group": group, "scope": scope, "references": references if cited else ()}
    return Question.model_validate({"text": text, "options": options, "expected": expected, **fields})
