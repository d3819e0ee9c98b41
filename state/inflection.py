"""Gives the singular and plural of an English name, for the sentences and questions that code writes."""

import re

_QUALIFIED_NAME = re.compile(r"(?P<noun>.*?)(?P<qualifier>(?: (?:of|in|with) .*)?)", re.DOTALL)
"""Matches any name, and splits it after the noun that takes the ending, as in 'glass jar' and ' of honey'."""
_PLURAL_IN_IES = re.compile("[a-z]{2}ies$")
"""Matches the end of 'berries', but not of 'pies'."""
_PLURAL_IN_ES = re.compile("(x|ch|sh|ss)es$")
"""Matches the end of 'boxes' or 'glasses'."""
_PLURAL_IN_S = re.compile("[^suia]s$|[^gv]as$")
"""Matches the end of 'cups' or 'bananas', but not of 'glass', 'cactus' or 'canvas'."""
_TAKES_ES = re.compile("(s|x|ch|sh)$")
"""Matches the end of a noun whose plural adds 'es', such as 'box'."""
_Y_AFTER_CONSONANT = re.compile("(?<=[^aeiou])y$")
"""Matches the last letter of 'berry', but not of 'key'."""


def singular_name(name: str) -> str:
    """Returns the name in the singular: 'jar of honey' for 'jars of honey'."""
    noun, qualifier = _split_at_qualifier(name)
    if _PLURAL_IN_IES.search(noun) and not noun.endswith("okies"):  # 'Cookies' only drops its s.
        return noun.removesuffix("ies") + "y" + qualifier
    if _PLURAL_IN_ES.search(noun):
        return noun.removesuffix("es") + qualifier
    if _PLURAL_IN_S.search(noun):
        return noun.removesuffix("s") + qualifier
    return name


def is_plural(name: str) -> bool:
    """Returns whether the name has a regular plural ending."""
    return singular_name(name) != name


def plural_name(name: str) -> str:
    """Returns the name in the plural: 'jars of honey' for 'jar of honey'."""
    if is_plural(name):
        return name
    noun, qualifier = _split_at_qualifier(name)
    if noun.endswith("man"):
        return noun.removesuffix("man") + "men" + qualifier
    if _TAKES_ES.search(noun):
        return noun + "es" + qualifier
    return _Y_AFTER_CONSONANT.sub("ie", noun) + "s" + qualifier


def head_noun(name: str) -> str:
    """Returns the noun that a name is built on, in the singular: 'jar' for 'Glass jars of honey'."""
    noun, _ = _split_at_qualifier(name.casefold())
    return singular_name(noun).split(" ")[-1]


def _split_at_qualifier(name: str) -> tuple[str, str]:
    match = _QUALIFIED_NAME.fullmatch(name)
    assert match is not None
    return match["noun"], match["qualifier"]
