"""Reads the checklists that users type. Each line is `group: question [option | option] = expected`."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from pydantic import ValidationError

from ..errors import InputError
from ..state.checklist import MAX_QUESTIONS, YES_NO, Checklist, Question, Scope
from ..state.typed_text import TypedLine, plain_lines
from ..state.values import explain_validation_error

MAX_CHECKLIST_BYTES = 1 << 18

_GROUP = re.compile(r"(?P<group>exposure|state|violation)(?P<at_end> at end)? ?:", re.IGNORECASE)
_GROUP_NAMES = ("exposure", "state", "violation")
_ANY_LABEL = re.compile(r"(?P<label>.+?)(?::(?!\d)|[\])] (?=[A-Z])| [-\u2013|] |\u2014|->|\u2192)")
"""Matches words that are set apart from a question, as in 'Must not: ...' and 'Forbidden - ...'."""
_BARE_QUESTION = re.compile(r"""[\w'"\u00bf].*[?\u061f]['"]?""")
_QUESTION_MARK = re.compile(r"[?\u061f]")
_AFTER_QUESTION = re.compile(r"[?\u061f]([^?\u061f]+)$")
_OPTIONS = re.compile(r"\[(?P<options>[^\[\]]*\|[^\[\]]*)\]$")
_OPEN_QUESTION = re.compile(r"\s*(what|which|who|where|why|how)\b", re.IGNORECASE)
_REFERENCE = "@reference"
_USE_A_GROUP = "Start each question with 'exposure:', 'state:' or 'violation:', and start any other line with '#'."
_MAX_QUOTED = 80


def yes_or_no_checklist(texts: Sequence[str], references: Sequence[str] = ()) -> Checklist:
    """Returns a checklist of plain yes-or-no questions, each of which is shown with the reference frames."""
    for text in texts:
        if any(_GROUP.match(line.text) for line in plain_lines(text)):
            raise InputError(f"'{text}' starts with a group. To give questions their groups, use --checklist.")
        if _OPEN_QUESTION.match(text):
            raise InputError(f"'{text}' cannot be answered with yes or no. To offer other options, use --checklist.")
    return Checklist(questions=tuple(Question(text=text, references=tuple(references)) for text in texts))


def read_checklist(text: str, references: Sequence[str] = (), origin: str = "Checklist") -> Checklist:
    """Returns the checklist in a text. `origin` names the text in error messages.

    `references` are the frames shown with each question that is marked `@reference`.
    """
    questions: list[Question] = []
    lines = plain_lines(text, comments=True)
    for line in lines:
        if line.is_comment:
            continue
        if len(questions) == MAX_QUESTIONS:
            raise InputError(f"{origin}: the limit is {MAX_QUESTIONS} questions.")
        position = f"{origin}, line {line.number}"
        quoted = f"The line is '{line.text[:_MAX_QUOTED]}'."
        try:
            questions.append(_read_question(line, lines, tuple(references)))
        except InputError as error:
            raise InputError(f"{position}: {error} {quoted}") from error
        except ValidationError as error:
            raise InputError(f"{position}: {explain_validation_error(error).rstrip('.')}. {quoted}") from error

    if not questions:
        raise InputError(f"{origin}: there are no questions. Write one to a line, such as 'state: Is the box open?'.")
    if references and not any(question.references for question in questions):
        raise InputError(f"{origin}: no question uses the reference pictures. Put {_REFERENCE} in those that should.")
    return Checklist(questions=tuple(questions))


def _read_question(line: TypedLine, lines: Sequence[TypedLine], references: tuple[str, ...]) -> Question:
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

    _check_question(text)
    if not expected:
        _check_no_answer_follows(text)
    if not group:
        _check_bare_question(text, may_be_chatter=not expected and _stands_out(line, lines))
        _check_surroundings(line, lines)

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
    prefix = _GROUP.match(line)
    if prefix:
        scope: Scope = "end" if prefix["at_end"] else "clip"
        return prefix["group"].lower(), scope, line[prefix.end() :]
    return "", "clip", line


def _check_question(text: str) -> None:
    if not text:
        raise InputError(f"there is no question. {_USE_A_GROUP}")
    if _GROUP.search(text):
        raise InputError("a group belongs at the start of the line. Write one question to a line, with one group.")


def _check_no_answer_follows(text: str) -> None:
    """Refuses an expected answer that is written some other way, as in 'Is it open? (no)'."""
    remark = "".join(_AFTER_QUESTION.findall(text))
    answers = set(YES_NO).intersection(re.findall(r"\w+", remark.lower()))
    if len(answers) == 1:
        raise InputError(f"to expect an answer, end the line with '= {answers.pop()}'.")


def _stands_out(line: TypedLine, lines: Sequence[TypedLine]) -> bool:
    """Returns whether another line has a group or a question mark. Some people write all their lines with neither."""
    others = [other for other in lines if other is not line and not other.is_comment]
    return any(_GROUP.match(other.text) or _QUESTION_MARK.search(other.text) for other in others)


def _check_bare_question(text: str, may_be_chatter: bool) -> None:
    """Refuses a line with no group that has some other label, or that is no question where the other lines are."""
    label = _ANY_LABEL.match(text)
    if label:
        raise InputError(f"'{label['label'][:_MAX_QUOTED]}' is not a group. {_USE_A_GROUP}")
    if _starts_like_group(text) or (may_be_chatter and not _BARE_QUESTION.fullmatch(text)):
        raise InputError(f"this is not a plain question, and it has no group. {_USE_A_GROUP}")


def _check_surroundings(line: TypedLine, lines: Sequence[TypedLine]) -> None:
    """Refuses a question with no group where a heading may have been meant as its group, or where it may be chatter."""
    for earlier in lines[: lines.index(line)]:
        is_heading = earlier.text.startswith("##") or _starts_like_group(earlier.text)
        if earlier.is_comment and is_heading:
            raise InputError(f"the heading on line {earlier.number} does not give it a group. {_USE_A_GROUP}")

    others = [other for other in lines if other is not line and not other.is_comment]
    is_outside_list = not line.listed and any(other.listed for other in others)
    is_afterword = bool(others) and line.number > others[-1].number + 1
    if is_outside_list or (is_afterword and all(_GROUP.match(other.text) for other in others)):
        raise InputError(f"it stands apart from the questions, and has no group. {_USE_A_GROUP}")


def _starts_like_group(text: str) -> bool:
    """Returns whether the first word is the name of a group, or a slip for one."""
    first_word = re.search(r"[^\W\d]+", text.lower())
    if first_word is None:
        return False
    return bool(get_close_matches(first_word[0], _GROUP_NAMES, cutoff=0.8))


def _split_expected(line: str) -> tuple[str, str]:
    """Returns the question and its expected answer, if any. The `=` in "Is 1 + 1 = 2?" belongs to the question."""
    text, equals, expected = line.rpartition("=")
    expected = expected.strip()
    if not equals or expected.endswith(("?", "]")):
        return line.strip(), ""
    return text.strip(), expected
