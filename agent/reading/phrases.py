"""Reads counts, names, owners and sides out of short English phrases. No model is involved."""

import re
from collections.abc import Sequence

from ...state.inflection import head_noun, is_plural, singular_name
from ...state.numbers import NUMBER_WORDS, with_digits
from ...state.state import Entity, name_words
from ...state.words import singular_words

SIDES = {"left": "on the left", "middle": "in the middle", "right": "on the right"}
"""The positions in the picture that code keeps track of, each with the location that says so."""
MAX_NAME_LENGTH = 60

_MAX_WORDS_FROM_COUNT = 3
"""How many words before its noun a count may stand, as in 'three small red cups'."""
_MAX_NUMBER_WORDS = 5
"""The most words in a number, as in 'two hundred and forty one'."""

_COUNT = "[1-9][0-9]{0,3}"
"""Matches a count from 1 to 9999 in digits."""
_NUMBER = "|".join(["[0-9]+", *NUMBER_WORDS])
"""Matches a number in digits or in one word, such as '12' or 'twelve'."""
_ARTICLE = re.compile(r"^(the|an?) ", re.IGNORECASE)
"""Matches the article that begins 'the cup' or 'An apple'."""
_LIST_SEPARATOR = re.compile(r",? and |, ")
"""Matches each comma and 'and' in 'a saw, a file and an awl'."""
_SEPARATOR_BEFORE_THING = re.compile(
    rf"(?:,? and |, )(?=(?:the|an?|no|{_NUMBER}) |\w+(?:$| (?:on|in|inside|under|behind) ))"
)
"""Matches a comma or 'and' only if a new thing follows: the second 'and' in 'a black and white cup and a fork'."""
_PASSING_WORDS = re.compile("^(?:(?:his|her|their|its|open|closed|empty) )+")
"""Matches the first words of 'open empty box' or 'her father'."""
_OWNED_NAME = re.compile(r"(?P<owner>.+)['\u2019]s .+")
"""Matches a name that begins with its owner's, such as "Mara's hair"."""
_EXTRA_AMOUNT = rf"another(?: (?P<after_another>{_COUNT}))?|(?P<before_more>{_COUNT}) more"
"""Matches 'another', 'another 2' or '2 more'."""


def without_article(phrase: str) -> str:
    """Returns the phrase without a leading 'the', 'a' or 'an'."""
    return _ARTICLE.sub("", phrase)


def split_count(phrase: str) -> tuple[int | None, str]:
    """Returns a phrase's count, if it has one, and its name: 3 and 'coins' for 'the three coins'."""
    text = without_article(" ".join(phrase.split()))
    words = text.split()
    longest_number = min(_MAX_NUMBER_WORDS, len(words) - 1)
    for length in range(longest_number, 0, -1):
        number = with_digits(" ".join(words[:length]))
        if re.fullmatch(_COUNT, number):
            name = " ".join(words[length:])
            return int(number), name[:MAX_NAME_LENGTH].strip()
    return None, text[:MAX_NAME_LENGTH].strip()


def count_of(phrase: str) -> int | None:
    """Returns the count that a phrase begins with, or None: 3 for 'the three coins'."""
    count, _ = split_count(phrase)
    return count


def name_of(phrase: str) -> str:
    """Returns a phrase without its article and count: 'coins' for 'the three coins'."""
    _, name = split_count(phrase)
    return name


def lasting_name(name: str) -> str:
    """Returns a name without a first word that holds only for now, as in 'open box' or 'her father'."""
    return _PASSING_WORDS.sub("", name)


def owner_of(name: str) -> str:
    """Returns 'Mara' for "Mara's hair", which is a thing of its own. For a name with no owner it returns ''."""
    match = _OWNED_NAME.fullmatch(name)
    return match["owner"] if match else ""


def side_of(entity: Entity) -> str | None:
    """Returns the one of `SIDES` that the entity's location names, or None if it names none or several."""
    sides = [side for side in SIDES if side in name_words(entity.location)]
    return sides[0] if len(sides) == 1 else None


def split_list(text: str) -> list[str]:
    """Returns the parts of 'a, b and c', cut at every comma and 'and'."""
    return _LIST_SEPARATOR.split(text)


def split_things(text: str) -> list[str]:
    """Returns one phrase for each thing in 'a black and white cup, two forks and shards'.

    Unlike `split_list`, it leaves a comma or 'and' within a name alone, for lists whose names are not yet known.
    """
    return _SEPARATOR_BEFORE_THING.split(text)


def has_all_words(text: str, phrase: str) -> bool:
    """Returns whether every word of the phrase is in the text, in any order."""
    return set(name_words(phrase)) <= set(name_words(text))


def has_noun_of(text: str, name: str) -> bool:
    """Returns whether the text has the noun that a name is built on, in the singular or the plural."""
    return head_noun(name) in singular_words(text)


def is_mentioned(entity: Entity, text: str) -> bool:
    """Returns whether the text has the noun of the entity's name: 'cups' mentions the 'red cup'."""
    return has_noun_of(text, entity.name)


def is_named_in(entity: Entity, text: str) -> bool:
    """Returns whether the text has the entity's noun or, as in a language that is not English, its whole name."""
    return is_mentioned(entity, text) or entity.name.casefold() in text.casefold()


def is_introduced(text: str, name: str, article: str = "an?") -> bool:
    """Returns whether the text has this whole name after an article, as it has 'box' in 'a ring box in a box'.

    `article` is a regular expression. 'A box of matches' does not introduce a 'box'.
    """
    name_pattern = re.escape(" ".join(name_words(name)))
    plain_text = " ".join(name_words(text))
    return bool(re.search(rf"\b(?:{article}) {name_pattern}\b(?! of\b)", plain_text))


def best_match(entities: Sequence[Entity], phrase: str) -> Entity | None:
    """Returns the entity that the phrase mentions and shares most words with, or None if it mentions none."""
    words = set(name_words(phrase))
    mentioned = [entity for entity in entities if is_mentioned(entity, phrase)]
    return max(mentioned, key=lambda entity: len(words.intersection(name_words(entity.name))), default=None)


def count_in(text: str, name: str) -> int | None:
    """Returns the first count above 1 that the text gives for this name: 3 for 'cups' in 'three small red cups'."""
    words = name_words(with_digits(text))
    noun = head_noun(name)
    for index, word in enumerate(words):
        if is_plural(word) and singular_name(word) == noun:
            count = _count_before(words, index)
            if count:
                return count if count > 1 else None
    return None


def _count_before(words: Sequence[str], index: int) -> int | None:
    """Returns the nearest count before the noun at `index`. One that stands before another plural belongs to that."""
    start = max(0, index - _MAX_WORDS_FROM_COUNT)
    for earlier in reversed(words[start:index]):
        count = count_of(f"{earlier} {words[index]}")
        if count:
            return count
        if is_plural(earlier):
            return None
    return None


def count_added(text: str, name: str) -> int:
    """Returns how many more of this thing the text brings: 2 for 'two more apples', 1 for 'another apple', or 0."""
    plain_text = " ".join(singular_words(with_digits(text)))
    noun_follows = rf"(?: \w+){{0,2}} {re.escape(head_noun(name))}\b"  # As in 'two more green apples'.
    noun_is_implied = r" (?:to|in|into)\b|$"  # As in 'adds two more to the drawer'.
    match = re.search(rf"\b(?:{_EXTRA_AMOUNT})(?:{noun_follows}|{noun_is_implied})", plain_text)
    if match is None:
        return 0
    for count in match.group("after_another", "before_more"):
        if count:
            return int(count)
    return 1
