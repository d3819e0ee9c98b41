"""Looks up the words of a script's structure, which `words.yaml` lists for each language."""

import re
import unicodedata
from functools import cache
from pathlib import Path

import yaml

COLON = "[:\uff1a]"
DASH = "[-\u2013\u2014]"
OPEN = r"[(\[\uff08\u3010]"
CLOSE = r"[)\]\uff09\u3011]"
STOPS = ".!?\u2026\u3002\uff01\uff1f"
"""The characters that end a sentence."""
SEPARATORS = " ,;:|-\u2013\u2014\uff0c\uff1a\uff1b\u3001"
BRACKET = re.compile(rf"\s?{OPEN}(?P<inside>[^()\[\]\uff08\uff09\u3010\u3011]*){CLOSE}")
UNSPACED = "[\u3040-\u30ff\u3400-\u9fff]"
"""A letter of Chinese or Japanese, which are written without spaces."""


@cache
def _table() -> dict[str, list[str]]:
    text = Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8")
    table: dict[str, list[str]] = {}
    for language in yaml.safe_load(text).values():
        for kind, phrases in language.items():
            table.setdefault(kind, []).extend(phrases.split(", "))
    return table


def _without_accents(text: str) -> str:
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", letters)


def comparable(text: str) -> str:
    """Returns the letters and digits of a phrase, so that `Voice-over` and `voice_over` are the same."""
    return re.sub(r"[^\w#]|_", "", _without_accents(unicodedata.normalize("NFKC", text)).casefold())


@cache
def _keys(kind: str) -> frozenset[str]:
    return frozenset(map(comparable, _table()[kind]))


def is_word(text: str, *kinds: str) -> bool:
    """Returns whether the whole text is a phrase of one of these kinds."""
    return kind_of(text, kinds) != ""


def kind_of(text: str, kinds: tuple[str, ...]) -> str:
    """Returns the first of these kinds that the whole text is a phrase of, or an empty string."""
    key = comparable(text)
    return next((kind for kind in kinds if key in _keys(kind)), "")


@cache
def any_of(*kinds: str) -> str:
    """Returns a regular expression for any phrase of these kinds, which tries the longest first."""
    phrases = {phrase for kind in kinds for phrase in _table()[kind]}
    phrases |= {_without_accents(phrase) for phrase in phrases}
    ordered = sorted(phrases, key=lambda phrase: (-len(phrase), phrase))
    pattern = "|".join(map(re.escape, ordered))
    pattern = pattern.replace(r"\ ", "[ -]").replace("'", "['\u2019]")
    return f"(?i:{pattern})"


@cache
def shot_sizes() -> dict[str, str]:
    """Returns what each abbreviation for a shot's size, such as 'MCU', stands for."""
    return dict(phrase.split(" = ") for phrase in _table()["shot_size"])


def is_framing(text: str) -> bool:
    """Returns whether a text has only the terms for a shot's size and movement, as 'Medium close-up' has."""
    terms = re.findall(r"\w+", text)
    return bool(terms) and all(is_word(term, "framing") or term.upper() in shot_sizes() for term in terms)


def is_blank(text: str) -> bool:
    """Returns whether a cell or a field says that it has nothing, as a dash or 'N/A' does."""
    return not comparable(text) or is_word(text, "nothing")


def ends_sentence(text: str) -> bool:
    """Returns whether a text ends as a sentence does, inside or outside quotation marks."""
    return text.rstrip(" \"'\u201d\u2019\u00bb\u300d").endswith(tuple(STOPS))


def join_sentences(pieces: list[str]) -> str:
    """Joins pieces of text, with a full stop after one that lacks it, unless the next piece carries it on."""
    text = ""
    for piece in filter(None, pieces):
        if text and text[-1].isalnum() and not piece[0].islower():
            text += "."
        text = f"{text} {piece}".lstrip()
    return text


def capitalised(text: str) -> str:
    """Returns a text with its first letter in upper case, and the rest as it is."""
    return text[:1].upper() + text[1:]
