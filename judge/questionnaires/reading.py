"""Reads the answers out of a judge's JSON reply. An answer that is missing, repeated or garbled stays unscored."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...backends.remote.non_answers import declines
from ...backends.remote.replies import choice_from_label
from ...state.checklist import YES_NO, Answer, Question, Status

OMITTED = "the judge left an answer out"
REPEATED = "the judge answered one question more than once"

_OBJECT_START = re.compile(r'\{\s*"')
_MAX_FALSE_STARTS = 200
_DECORATION = " .!*`'\"\u3002"
_TRANSLATIONS = {"\u662f": "yes", "\u662f\u7684": "yes", "\u5426": "no", "\u4e0d\u662f": "no"}
"""Qwen models sometimes give these two words in Chinese."""
_QUOTED_CHARACTERS = 120
_KEPT_REASON_CHARACTERS = 1000


@dataclass(frozen=True)
class JsonObject:
    """A JSON object as it was written. Unlike a dict, it keeps every value of a key that is repeated."""

    pairs: Sequence[tuple[str, Any]] = ()

    def values_of(self, key: str) -> list[Any]:
        """Returns each value that this key was given, in capitals or not."""
        return [value for name, value in self.pairs if name.strip().casefold() == key.casefold()]

    def text_of(self, *keys: str) -> str:
        """Returns the texts that these keys were given, on one line. Without any, that is an empty text."""
        texts = [value for key in keys for value in self.values_of(key) if isinstance(value, str)]
        return _one_line(" ".join(texts))[:_KEPT_REASON_CHARACTERS]


def read_json_objects(text: str) -> JsonObject:
    """Returns the keys of all the whole JSON objects in a text, so that a second object's answers count as repeats."""
    decoder = json.JSONDecoder(object_pairs_hook=JsonObject, strict=False)
    pairs: list[tuple[str, Any]] = []
    position = 0
    false_starts = 0
    while false_starts < _MAX_FALSE_STARTS:
        start = _OBJECT_START.search(text, position)
        if start is None:
            break
        try:
            found, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.end()
            false_starts += 1
        else:
            pairs.extend(found.pairs)
    return JsonObject(pairs)


def grade(question: Question, given: Sequence[Any], reason: str = "", subject: str = "") -> Answer:
    """Returns the answer to a question, from all the values that the reply gave for it and the judge's reason.

    `subject` is what else the judge was told. If that speaks of a photo, "the photo is missing" is no complaint.
    """
    if not given:
        return unscored(question, OMITTED)
    if len(given) > 1:
        return unscored(question, REPEATED)
    if declines(reason, f"{question.text} {subject}"):
        return unscored(question, f"the judge declined, and said '{excerpt(reason)}'")
    (value,) = given
    option = _option_named(value, question.options) or _yes_or_no(value, question)
    if option is None:
        written = value if isinstance(value, str) else json.dumps(value, default=lambda found: dict(found.pairs))
        options = ", ".join(question.options)
        return unscored(question, f"the judge answered '{excerpt(written)}', which is none of: {options}")
    status: Status = "pass" if option == question.expected else "fail"
    return Answer(question=question, status=status, answer=option, reason=reason)


def unscored(question: Question, reason: str) -> Answer:
    """Returns the answer to a question that cannot be scored, for this reason."""
    return Answer(question=question, status="unscored", reason=reason)


def excerpt(text: str) -> str:
    """Returns the start of a judge's text, for a message."""
    return _one_line(text)[:_QUOTED_CHARACTERS]


def _option_named(value: Any, options: Sequence[str]) -> str | None:
    """Returns the one option that a value spells, apart from capitals, emphasis and a full stop."""
    if isinstance(value, bool):
        value = "yes" if value else "no"
    if isinstance(value, int):
        value = str(value)
    if not isinstance(value, str):
        return None
    if value in options:
        return value
    named = [option for option in options if _plain(option) == _plain(value)]
    return named[0] if len(named) == 1 else None


def _yes_or_no(value: Any, question: Question) -> str | None:
    """Reads a sentence such as "Yes, it is" as it is read when its question is asked alone.

    Other options are phrases, and a longer answer that begins with one may mean another, as "red, then blue" does.
    """
    options = question.options
    if not isinstance(value, str) or set(options) != set(YES_NO) or declines(value, question.text):
        return None
    choice = choice_from_label(value, options, options, question.text)
    return options[choice.index(1.0)] if choice else None


def _plain(text: str) -> str:
    word = _one_line(text).strip(_DECORATION).casefold()
    return _TRANSLATIONS.get(word, word)


def _one_line(text: str) -> str:
    # JSON can spell half of a surrogate pair, which no file can hold.
    return " ".join(text.split()).encode(errors="replace").decode()
