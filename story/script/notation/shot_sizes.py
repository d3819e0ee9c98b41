"""Spells out the abbreviations for a shot's size, such as MCU, which a video model may take for something else."""

import re

from .words import DASH, OPEN, SEPARATORS, any_of, capitalised, ends_sentence, is_word, shot_sizes

_ABBREVIATION = re.compile(
    rf"(?<![\w'\u2019])(?P<size>{'|'.join(shot_sizes())})(?: shot)?(?![\w'\u2019])", re.IGNORECASE
)
_OPENS_PHRASE = re.compile(rf"(?:^|{OPEN}|[:|]| {DASH})$")
_NAMES_SUBJECT = re.compile(" (?:of|on|OF|ON) ")
_ARTICLE = re.compile(rf"\.? {any_of('article')} ")


def spelt_out_in_camera(direction: str) -> str:
    """Returns a camera direction in which every abbreviation is spelt out."""

    def spell(match: re.Match[str]) -> str:
        if match["size"] != match["size"].upper() and match[0] != direction:
            return match[0]
        return _words_for(match)

    return _ABBREVIATION.sub(spell, direction)


def spelt_out_in_action(action: str) -> str:
    """Returns an action in which an abbreviation is spelt out if it stands where a shot's size does."""

    def spell(match: re.Match[str]) -> str:
        if not _stands_for_size(match):
            return match[0]
        runs_into_subject = re.match(r" \w", action[match.end() :]) and not _NAMES_SUBJECT.match(action, match.end())
        if runs_into_subject:
            return f"{_words_for(match)}:"
        return _words_for(match)

    return _ABBREVIATION.sub(spell, action)


def _stands_for_size(match: re.Match[str]) -> bool:
    """'MCU baker' and 'a CU of her hand' give a size. 'MS. REED', 'MS Dhoni' and 'repairs the ECU' do not."""
    before = match.string[: match.start()].rstrip()
    after = match.string[match.end() :]
    if not match["size"].isupper():
        return False
    if not (_OPENS_PHRASE.search(before) or ends_sentence(before)):
        last_word = before.split()[-1].strip(SEPARATORS).lower()
        return last_word in ("a", "an", "to") and _NAMES_SUBJECT.match(after) is not None
    could_begin_name = is_word(match["size"], "name_title") and re.match(r"\.? [A-Z]", after)
    return not could_begin_name or bool(_ARTICLE.match(after) or _NAMES_SUBJECT.match(after))


def _words_for(match: re.Match[str]) -> str:
    words = shot_sizes()[match["size"].upper()]
    before = match.string[: match.start()].rstrip()
    if not before or ends_sentence(before):
        return capitalised(words)
    return words
