"""Reads the checklists that users type. Each line is `group: question [option | option] = expected`."""

import re
from collections.abc import Sequence

from pydantic import ValidationError

from ..errors import InputError
from ..state.checklist import MAX_QUESTIONS, YES_NO, Checklist, Question, Scope
from ..state.values import explain_validation_error

MAX_CHECKLIST_BYTES = 1 << 18

_GROUP = re.compile(r"(?P<group>exposure|state|violation)(?P<at_end> at end)? ?:", re.IGNORECASE)
_ANY_LABEL = re.compile(r"(?P<label>\w+)( at end)?:")
_OPTIONS = re.compile(r"\[(?P<options>[^\[\]]*\|[^\[\]]*)\]$")
_OPEN_QUESTION = re.compile(r"\s*(what|which|who|where|why|how)\b", re.IGNORECASE)
_REFERENCE = "@reference"


def yes_or_no_checklist(texts: Sequence[str], references: Sequence[str] = ()) -> Checklist:
    """Returns a checklist of plain yes-or-no questions, each of which is shown with the reference frames."""
    for text in texts:
        if _OPEN_QUESTION.match(text):
            raise InputError(f"'{text}' cannot be answered with yes or no. To offer other options, use --checklist.")
    return Checklist(questions=tuple(Question(text=text, references=tuple(references)) for text in texts))


def read_checklist(text: str, references: Sequence[str] = (), origin: str = "Checklist") -> Checklist:
    """Returns the checklist in a text. `origin` names the text in error messages.

    `references` are the frames shown with each question that is marked `@reference`.
    """
    questions: list[Question] = []
    for number, raw_line in enumerate(text.lstrip("\ufeff").splitlines(), 1):
        line = " ".join(raw_line.split())
        if not line or line.startswith("#"):
            continue
        if len(questions) == MAX_QUESTIONS:
            raise InputError(f"{origin}: the limit is {MAX_QUESTIONS} questions.")
        try:
            questions.append(_read_question(line, tuple(references)))
        except InputError as error:
            raise InputError(f"{origin}, line {number}: {error}") from error
        except ValidationError as error:
            raise InputError(f"{origin}, line {number}: {explain_validation_error(error)}") from error

    if not questions:
        raise InputError(f"{origin}: there are no questions. Write one to a line, such as 'state: Is the box open?'.")
    if references and not any(question.references for question in questions):
        raise InputError(f"{origin}: no question uses the reference pictures. Put {_REFERENCE} in those that should.")
    return Checklist(questions=tuple(questions))


def _read_question(line: str, references: tuple[str, ...]) -> Question:
    uses_references = _REFERENCE in line
    if uses_references and not references:
        raise InputError(f"it is marked {_REFERENCE}, but no reference picture was given.")
    line = line.replace(_REFERENCE, "").strip()

    group, scope, text = _split_group(line)
    text, expected = _split_expected(text)
    options: tuple[str, ...] = YES_NO
    option_list = _OPTIONS.search(text)
    if option_list:
        text = text[: option_list.start()].strip()
        options = tuple(option.strip().lower() for option in option_list["options"].split("|"))
        if not expected:
            raise InputError(f"say which option is expected, as in '= {options[0]}'.")

    usual_answer = "no" if group == "violation" else "yes"
    fields = {
        "text": text,
        "options": options,
        "expected": expected.lower().rstrip(".") or usual_answer,
        "group": group,
        "scope": scope,
        "references": references if uses_references else (),
    }
    return Question.model_validate(fields)


def _split_group(line: str) -> tuple[str, Scope, str]:
    """Returns the group and the scope that a line starts with, and the rest of the line."""
    prefix = _GROUP.match(line)
    if prefix:
        scope: Scope = "end" if prefix["at_end"] else "clip"
        return prefix["group"].lower(), scope, line[prefix.end() :]
    unknown = _ANY_LABEL.match(line)
    if unknown:
        raise InputError(f"'{unknown['label']}' is not a group. Start with 'exposure:', 'state:' or 'violation:'.")
    return "state", "clip", line


def _split_expected(line: str) -> tuple[str, str]:
    """Returns the question and its expected answer, if any. The `=` in "Is 1 + 1 = 2?" belongs to the question."""
    text, equals, expected = line.rpartition("=")
    expected = expected.strip()
    if not equals or expected.endswith(("?", "]")):
        return line.strip(), ""
    return text.strip(), expected
