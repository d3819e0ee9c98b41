"""Reads the checklists that users type. Each line is `group: question [option | option] = expected`."""

import re
from collections.abc import Sequence

from pydantic import ValidationError

from ..errors import InputError
from ..state.checklist import MAX_QUESTIONS, YES_NO, Checklist, Question, Scope
from ..state.typed_text import TypedLine, plain_lines
from ..state.values import explain_validation_error
from . import checklist_doubts as doubts
from .checklist_doubts import GROUP, MAX_QUOTED

MAX_CHECKLIST_BYTES = 1 << 18

_OPTIONS = re.compile(r"\[(?P<options>[^\[\]]*\|[^\[\]]*)\]$")
_OPEN_QUESTION = re.compile(r"\s*(what|which|who|where|why|how)\b", re.IGNORECASE)
_REFERENCE = "@reference"


def yes_or_no_checklist(texts: Sequence[str], references: Sequence[str] = ()) -> Checklist:
    """Returns a checklist of plain yes-or-no questions, each of which is shown with the reference frames."""
    for text in texts:
        if any(GROUP.match(line.text) for line in plain_lines(text)):
            raise InputError(f"'{text}' starts with a group. To give questions their groups, use --checklist.")
        if _OPEN_QUESTION.match(text):
            raise InputError(f"'{text}' cannot be answered with yes or no. To offer other options, use --checklist.")
    return Checklist(questions=tuple(Question(text=text, references=tuple(references)) for text in texts))


def read_checklist(text: str, references: Sequence[str] = (), origin: str = "Checklist") -> Checklist:
    """Returns the checklist in a text. `origin` names the text in error messages.

    `references` are the frames shown with each question that is marked `@reference`.
    """
    questions: list[Question] = []
    all_lines = plain_lines(text, comments=True)
    lines = [line for line in all_lines if not line.is_comment]
    if len(lines) > MAX_QUESTIONS:
        raise InputError(f"{origin}: the limit is {MAX_QUESTIONS} questions.")

    heading = None
    comment = None
    for line in all_lines:
        if line.is_comment:
            comment = line
            if doubts.is_heading(line):
                heading = line
            continue
        position = f"{origin}, line {line.number}"
        quoted = f"The line is '{line.text[:MAX_QUOTED]}'."
        try:
            questions.append(_read_question(line, lines, heading, comment, tuple(references)))
        except InputError as error:
            raise InputError(f"{position}: {error} {quoted}") from error
        except ValidationError as error:
            raise InputError(f"{position}: {explain_validation_error(error).rstrip('.')}. {quoted}") from error

    if not questions:
        raise InputError(f"{origin}: there are no questions. Write one to a line, such as 'state: Is the box open?'.")
    if references and not any(question.references for question in questions):
        raise InputError(f"{origin}: no question uses the reference pictures. Put {_REFERENCE} in those that should.")
    return Checklist(questions=tuple(questions))


def _read_question(
    line: TypedLine,
    lines: Sequence[TypedLine],
    heading: TypedLine | None,
    comment: TypedLine | None,
    references: tuple[str, ...],
) -> Question:
    text, uses_references = re.subn(_REFERENCE, "", line.text, flags=re.IGNORECASE)
    if uses_references and not references:
        raise InputError(f"it is marked {_REFERENCE}, but no reference picture was given.")

    group, scope, text = _split_group(text.strip())
    text, expected = _split_expected(text)
    options: tuple[str, ...] = YES_NO
    option_list = _OPTIONS.search(text)
    if option_list:
        text = text[: option_list.start()].strip()
        options = tuple(option.strip().lower() for option in option_list["options"].split("|"))
        if not expected:
            raise InputError(f"say which option is expected, as in '= {options[0]}'.")

    doubts.check_question(text)
    if not expected:
        doubts.check_remark(text)
    if not group:
        doubts.check_ungrouped_text(text)
        doubts.check_ungrouped_place(line, lines, is_question=bool(expected) or doubts.reads_as_question(text))
        if heading:
            doubts.check_heading(heading)
        if comment and not expected:
            doubts.check_comment_above(comment)

    usual_answer = "no" if group == "violation" else "yes"
    fields = {
        "text": text,
        "options": options,
        "expected": expected.lower().rstrip(".").strip("'\"") or usual_answer,
        "group": group or "state",
        "scope": scope,
        "references": references if uses_references else (),
    }
    return Question.model_validate(fields)


def _split_group(line: str) -> tuple[str, Scope, str]:
    """Returns the group that a line starts with, if any, its scope, and the rest of the line."""
    prefix = GROUP.match(line)
    if prefix:
        scope: Scope = "end" if prefix["at_end"] else "clip"
        return prefix["group"].lower(), scope, line[prefix.end() :]
    return "", "clip", line


def _split_expected(line: str) -> tuple[str, str]:
    """Returns the question and its expected answer, if any. The `=` in "Is 1 + 1 = 2?" belongs to the question."""
    text, equals, expected = line.rpartition("=")
    expected = expected.strip()
    if not equals or expected.endswith(("?", "]")):
        return line.strip(), ""
    if text.endswith("!"):
        raise InputError("'!=' is not read. Write '=' and the answer that is expected.")
    return text.rstrip("= ").strip(), expected
