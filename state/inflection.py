"""The singular and plural of an English name, for the sentences and questions that code writes."""

import re


def _split(name: str) -> tuple[str, str]:
    """The noun that takes the ending, with what precedes it; and what follows, as in 'jar' and ' of honey'."""
    match = re.fullmatch(r"(.*?)((?: (?:of|in|with) .*)?)", name, re.DOTALL)
    assert match is not None
    return match[1], match[2]


def singular_name(name: str) -> str:
    noun, rest = _split(name)
    if re.search("[a-z]{2}ies$", noun) and not noun.endswith("okies"):
        return noun[:-3] + "y" + rest
    if re.search("(x|ch|sh|ss)es$", noun):
        return noun[:-2] + rest
    return noun[:-1] + rest if re.search("[^suia]s$|[^gv]as$", noun) else name


def is_plural(name: str) -> bool:
    return singular_name(name) != name


def plural_name(name: str) -> str:
    noun, rest = _split(name)
    if is_plural(name):
        return name
    if noun.endswith("man"):
        return noun[:-2] + "en" + rest
    ending = "es" if re.search("(s|x|ch|sh)$", noun) else "s"
    return re.sub("(?<=[^aeiou])y$", "ie", noun) + ending + rest


def head_noun(name: str) -> str:
    """The noun that a name is built on, in the singular."""
    return singular_name(_split(name.casefold())[0]).rpartition(" ")[2]
