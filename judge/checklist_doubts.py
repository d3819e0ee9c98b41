"""Refuses a checklist's line that may mean something other than what would be asked, such as a pasted heading.

Only the shape of a line, its place among the others and the heading above it are looked at, never what it asks.
"""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from ..errors import InputError
from ..state.checklist import YES_NO
from ..state.typed_text import TypedLine

GROUP = re.compile(r"\b(?P<group>exposure|state|violation)(?P<at_end> at end)? ?:", re.IGNORECASE)
MAX_QUOTED = 80
"""How many characters of a line a message repeats."""

_OTHER_GROUPS = ("exposure", "violation")
"""The groups that a line is not in unless it says so."""
_SLIP_SIMILARITY = 0.85
"""How like a group's name a word must be to count as a slip for it. 'violaton' is one, and 'exposed' is not."""
_MAX_LABEL_WORDS = 3
_USE_A_GROUP = "Start each question with 'exposure:', 'state:' or 'violation:', and start any other line with '#'."

_QUOTATION = re.compile(r"""(?<=\s)(?:"[^"]*"|'[^']*')""")
_ASIDE = re.compile(r" [-\u2013] [^?A-Z][^?]*? [-\u2013] |\u2014 ?[^?A-Z ][^?]*?\u2014")
"""Matches words between two dashes, as in 'Is the man - the tall one - there?'."""
_SEPARATOR = re.compile(r":(?!\d)| [-\u2013|] |\u2014|->|\u2192")
_BRACKETED_LABEL = re.compile(r"[\[(](?P<label>[^\])]*)[\])]")
_PLAIN_START = re.compile(r"""[\w'"\u00bf\u00ab\u300c]|[$\u00a3\u20ac<@]\S""")
"""Matches the start of a question, as in '$5 in view?'. A cross or any other mark there may stand for a group."""
_QUESTION_MARK = re.compile(r"[?\u061f]")
_REMARK = re.compile(r"[?\u061f](?P<after_mark>[^?\u061f]+)$|(?P<bracketed>[\[(][^\[(]*[\])])$")
"""Matches what follows the last question mark, or else a closing remark in brackets."""
_AT_END = re.compile(r"(state )?\(?at end\b", re.IGNORECASE)
_NEGATION = re.compile(r"\b(not|no|never|cannot|avoid|forbidden)\b|n't\b", re.IGNORECASE)
_MAX_HEADING_WORDS = 6


def check_question(text: str) -> None:
    """Refuses a question that is empty, or that has a group or a scope where it would be taken for words."""
    if not text:
        raise InputError(f"there is no question. {_USE_A_GROUP}")
    if GROUP.search(_QUOTATION.sub("", text)):
        raise InputError("a group belongs at the start of the line. Write one question to a line, with one group.")
    if _AT_END.match(text):
        raise InputError("'at end' belongs between the group and its colon, as in 'state at end: Is it open?'.")


def check_remark(text: str) -> None:
    """Refuses an expected answer or a group that follows the question, as in 'Is it open? (no)'."""
    found = _REMARK.search(text)
    if not found:
        return
    remark = (found["after_mark"] or found["bracketed"]).strip("'\".!) ")
    words = re.findall(r"\w+", remark.lower())
    if not remark or set(YES_NO).issubset(words):
        return
    for word in words[:1] + words[-1:]:
        if word in YES_NO:
            raise InputError(f"to expect an answer, end the line with '= {word}'.")
        if _is_other_group(word):
            raise InputError(f"a group belongs at the start of the line. {_USE_A_GROUP}")
    if found["after_mark"] and len(words) <= 1:
        raise InputError(f"'{remark[:MAX_QUOTED]}' follows the question. Delete it, or write '= yes' or '= no'.")


def check_ungrouped_text(text: str) -> None:
    """Refuses a question with no group that has some other label or mark in the place of one."""
    label = _label_of(text)
    if label:
        raise InputError(f"'{label[:MAX_QUOTED]}' is not a group. {_USE_A_GROUP}")
    if _is_other_group(_first_word(text)) or not _PLAIN_START.match(text):
        raise InputError(f"this is not a plain question, and it has no group. {_USE_A_GROUP}")


def check_ungrouped_place(line: TypedLine, lines: Sequence[TypedLine], is_question: bool) -> None:
    """Refuses a line with no group that may be a heading, the rest of the line before, or words round a list.

    `lines` are all the lines that are not comments. `is_question` is false if the line alone does not show that.
    """
    others = [other for other in lines if other is not line]
    by_number = {other.number: other for other in others}
    previous = by_number.get(line.number - 1)
    if previous and _continues(line, previous):
        raise InputError(f"it may be the rest of line {previous.number}. Write each question on one line.")

    # Some people write all their lines with neither a group nor a question mark.
    others_are_marked = any(GROUP.match(other.text) or _QUESTION_MARK.search(other.text) for other in others)
    ends_a_list = previous is not None and line.number > others[-1].number
    if others_are_marked and not (is_question or ends_a_list):
        raise InputError(f"this is not a plain question, and it has no group. {_USE_A_GROUP}")

    is_outside_list = not line.listed and any(other.listed for other in others)
    is_afterword = bool(others) and line.number > others[-1].number + 1
    if is_outside_list or (is_afterword and all(GROUP.match(other.text) for other in others)):
        raise InputError(f"it stands apart from the questions, and has no group. {_USE_A_GROUP}")


def is_heading(comment: TypedLine) -> bool:
    """Returns whether a comment is a Markdown heading, or starts with the name of a group."""
    first_word = _first_word(comment.text)
    return comment.text.startswith("##") or first_word == "state" or _is_other_group(first_word)


def check_heading(heading: TypedLine) -> None:
    """Refuses a question with no group under a heading that may have been meant to give it another group."""
    if _first_word(heading.text) != "state" or _AT_END.search(heading.text):
        raise InputError(f"the heading on line {heading.number} does not give it a group. {_USE_A_GROUP}")


def check_comment_above(comment: TypedLine) -> None:
    """Refuses a question that would expect yes by default, under a comment such as '# Must not happen'."""
    is_short = len(comment.text.lstrip("#").split()) <= _MAX_HEADING_WORDS
    if is_short and _NEGATION.search(comment.text) and not _QUESTION_MARK.search(comment.text):
        raise InputError(
            f"it would expect yes, since line {comment.number} is only a comment. "
            "Start it with 'violation:' to expect no, or with 'state:' to expect yes."
        )


def _label_of(text: str) -> str:
    """Returns the words that are set apart before a question, as in 'Must not: ...' and '[Never] ...', if any."""
    bracketed = _BRACKETED_LABEL.match(text)
    if bracketed:
        return bracketed["label"]
    text = _ASIDE.sub(" ", _QUOTATION.sub("", text))
    separator = _SEPARATOR.search(text)
    if not separator:
        return ""
    before = text[: separator.start()].strip()
    after = text[separator.end() :].strip()
    is_short = len(before.split()) <= _MAX_LABEL_WORDS
    if is_short or not after[:1].islower():
        return before
    return ""


def _continues(line: TypedLine, previous: TypedLine) -> bool:
    """Returns whether a line looks like the end of a question that was wrapped, as in an email or a PDF."""
    previous_is_open = not _QUESTION_MARK.search(previous.text) and "=" not in previous.text
    starts_mid_sentence = line.text[0].islower() and not line.listed
    return previous_is_open and starts_mid_sentence and bool(_QUESTION_MARK.search(line.text))


def reads_as_question(text: str) -> bool:
    """Returns whether a line ends in a question mark, or has only whole sentences after one."""
    return bool(_QUESTION_MARK.search(text)) and text.rstrip("'\"").endswith(("?", "\u061f", "."))


def _first_word(text: str) -> str:
    word = re.search(r"[^\W\d]+", text.lower())
    return word[0] if word else ""


def _is_other_group(word: str) -> bool:
    return bool(get_close_matches(word, _OTHER_GROUPS, cutoff=_SLIP_SIMILARITY))
