"""Reads the names and looks of the cast, from a cast block or from brackets in a shot."""

import re
import string

from ..shots import CastMember
from .words import BRACKET, COLON, DASH, SEPARATORS, STOPS, UNSPACED, ends_sentence, is_framing, is_word

_AGE = re.compile(r"(?i)(?:(?:early|mid|late|aged?)[ -])?\d{1,3}(?:'?s|ish|[ -]?(?:years?|yo|años|ans|Jahre|岁|歳).*)?")
_MEMBER = re.compile(
    rf"(?P<name>[^:\uff1a,(\uff08]{{1,40}}?)(?P<look> ?(?:{COLON}|[,(\uff08\u2013\u2014]| {DASH} ).*)?"
)
_NAME_WORD = re.compile(r"[^\W\d_][\w'\u2019-]*\.?")
_UNSPACED_NAME = re.compile(rf"(?:^|[{STOPS}\uff0c])({UNSPACED}{{2,4}})$")
_MAX_NAME_WORDS = 4
_MIN_CAPITALS = 3
"""A shorter word in capitals, such as TV, is a name only with an age after it."""


def natural_name(name: str) -> str:
    """Returns 'Nadia' for 'NADIA'. A word in mixed case, or with a digit, stays as it is."""
    words = []
    for word in name.split():
        if word == "AND":
            word = "and"
        elif word.isupper() and not any(map(str.isdigit, word)):
            word = re.sub(r"(?<=['\u2019])S$", "s", word.title())
        words.append(word)
    return " ".join(words)


def is_name(text: str) -> bool:
    """Returns whether a text is written as a name is: a few words, each with a capital letter."""
    words = text.split()
    if not 0 < len(words) <= _MAX_NAME_WORDS or not words[0][0].isalpha():
        return False
    return all(re.fullmatch(r"[\w#][\w'\u2019.-]*", word) and not word[0].islower() for word in words)


def is_character(name: str, script_text: str) -> bool:
    """Returns whether the script also uses a label as a name: in a sentence, or with a look after it."""
    in_sentence = re.escape(natural_name(name)) + r"(?![:\uff1a*A-Za-z])"
    with_look = re.escape(name) + r"(?: \(|, \d)"
    return any(re.search(pattern, script_text) for pattern in (in_sentence, with_look))


def read_member(text: str) -> CastMember | None:
    """Returns the member on a line of a cast block, such as 'Nadia: 30, black hair' or 'NADIA (30)'."""
    match = _MEMBER.fullmatch(text)
    if not match:
        return None
    name = match["name"].strip()
    look = (match["look"] or "").strip()
    bracket = BRACKET.match(look)
    if bracket:
        rest = look[bracket.end() :].rstrip(".")
        if rest.strip() and rest.strip()[0] not in SEPARATORS:
            return None
        look = f"{bracket['inside']}, {rest.lstrip(SEPARATORS)}"
    is_labelled = re.match(f" ?{COLON}", match["look"] or "") is not None
    if is_framing(name) or (ends_sentence(text) and not is_labelled and not is_name(name)):
        return None
    if not name or len(name.split()) > _MAX_NAME_WORDS or (not look and name[-1] in STOPS):
        return None
    return CastMember(name=natural_name(name), look=look.strip(SEPARATORS + "."))


def split_members(text: str) -> list[str]:
    """Splits a cast that is given on one line, as 'Nadia (30, black hair), Omar (70)' is."""
    if ";" in BRACKET.sub("", text):
        return [piece.strip() for piece in re.split(r";(?![^(]*\))", text) if piece.strip()]
    pieces = [piece.strip() for piece in re.split(r"(?:,| and |\u3001)(?![^(]*\))", text) if piece.strip()]
    if all(is_name(BRACKET.sub("", piece).rstrip(".")) or BRACKET.search(piece) for piece in pieces):
        return [piece.rstrip(".") for piece in pieces]
    return [text]


def take_introductions(text: str, known: set[str]) -> tuple[str, list[CastMember]]:
    """Returns a text without the looks in brackets after names, and those members. `known` have a look already."""
    members = []

    def take_bracket(bracket: re.Match[str]) -> str:
        look = bracket["inside"].strip()
        items = [item.strip() for item in re.split("[,;\uff0c\u3001]", look)]
        has_age = any(_AGE.fullmatch(item) for item in items)
        name = _name_before(text[: bracket.start()])
        if not name or is_framing(name) or is_word(look, "off_screen", "continued"):
            return bracket[0]
        if name.split()[-1].isupper():
            is_look = has_age or (len(name) >= _MIN_CAPITALS and natural_name(name) not in known)
        else:
            is_look = has_age and not look.isdigit()
        if not is_look or not look:
            return bracket[0]
        members.append(CastMember(name=natural_name(name), look=look))
        return ""

    return BRACKET.sub(take_bracket, text), members


def _name_before(text: str) -> str:
    unspaced = _UNSPACED_NAME.search(text)
    if unspaced:
        return unspaced[1]
    words: list[str] = []
    for word in reversed(text.split()[-_MAX_NAME_WORDS:]):
        if not _NAME_WORD.fullmatch(word) or not word[0].isupper() or is_word(word, "article", "before_name"):
            break
        is_title = is_word(word, "name_title")
        changes_case = bool(words) and word.isupper() != words[0].isupper()
        if (word.endswith(".") or changes_case) and not is_title:
            break
        words.insert(0, word)
    return " ".join(words)


class NameSpelling:
    """Writes the characters' names in one way throughout a script."""

    def __init__(self, names: set[str]) -> None:
        words = {word.strip(string.punctuation) for name in names for word in name.split()}
        self._spellings = {word.upper(): word for word in sorted(words) if len(word) > 1 and not word.islower()}
        self._names = {name.lower(): name for name in sorted(names)}

    def in_prose(self, text: str) -> str:
        """Returns a text in which NADIA has become Nadia, and NADIA'S has become Nadia's."""

        def respell(word: re.Match[str]) -> str:
            if word["name"] not in self._spellings:
                return word[0]
            return self._spellings[word["name"]] + (word["ending"] or "").lower()

        return re.sub(r"(?P<name>\w+(?:(?:-|['\u2019](?![Ss]\b))\w+)*)(?P<ending>['\u2019][Ss]\b)?", respell, text)

    def in_place(self, place: str) -> str:
        """Returns a place whose owner has a capital again, as in "Nadia's bedroom"."""
        return re.sub(r"\w+(?=['\u2019]s\b)", lambda owner: self._names.get(owner[0], owner[0]), place)
