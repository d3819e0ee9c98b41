"""Just enough English to find things and simple actions in a prompt.

A small VLM sees well but answers questions about text at chance, so on its path code reads the prompt.
"""

import re
from collections.abc import Iterable

from ..state.changes import Kind
from ..state.state import Entity, Placement


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_COUNTING = "one two three four five six seven eight nine ten eleven twelve"
NUMBERS = {word: value for value, word in enumerate(_COUNTING.split(), 1)}
COLOURS = _set("red orange yellow green blue purple pink brown black white grey gray silver gold golden beige")

_OPENERS = _set("a an the his her their its another some both") | frozenset(NUMBERS)
_LINKS = _set(
    "a an the and or but then while as with without to toward towards into onto in inside on under underneath beneath "
    "behind beside next near at by from for through around over across out off up down back away that which who is "
    "are was were has have had it them he she they his her their its all still again now fully clearly no not of left"
    " right fell sat ran stood held took put went came where when if because so before after than"
)
_NOT_THINGS = _set(
    "video camera shot scene frame view lighting light background foreground wall floor side left right top bottom "
    "front back middle center centre air time moment screen picture image shadow inside other same rest stain label lid"
)
_MEASURES = _set("slice piece sheet pair spoonful scoop bunch stack pile handful")
_KINDS: dict[Kind, frozenset[str]] = {
    "person": _set(
        "man woman person people boy girl child hand arm worker chef player artist robot mother father king queen "
        "lady doctor teacher student thief detective sailor soldier farmer knight wizard witch kid baby friend stranger"
    ),
    "animal": _set("cat dog bird horse fish rabbit mouse butterfly fly puppy"),
    "container": _set(
        "box drawer cup mug bag jar bottle flask pot teapot bowl basket chest case suitcase cabinet cupboard fridge "
        "oven toaster bin can tin glass pocket envelope container crate safe locker backpack bucket"
    ),
    "substance": _set("water paint milk juice powder sand sugar liquid coffee tea"),
    "fixture": _set("table desk counter bench shelf door curtain window room"),
}
_COVERS: dict[Placement, frozenset[str]] = {
    "inside": _KINDS["container"],
    "behind": _set("door curtain tree pillar sofa couch"),
    "under": _set("cloth blanket towel napkin hat rug cover"),
}


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:[-'][^\W_]+)*|[.,;:!?]", text.lower())


def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if re.search("(x|ch|sh|ss)es$", word):
        return word[:-2]
    return word[:-1] if re.search("[^sua]s$|[^g]as$", word) else word


def plural(name: str) -> str:
    if is_plural(name):
        return name
    if name.endswith("man"):
        return name[:-2] + "en"
    return re.sub("(?<=[^aeiou])y$", "ie", name) + ("es" if re.search("(s|x|ch|sh)$", name) else "s")


def head(name: str) -> str:
    """The noun that a name is built on."""
    return singular((words(name) or [""])[-1])


def is_plural(name: str) -> bool:
    return head(name) != (words(name) or [""])[-1]


def number(word: str) -> int | None:
    return int(word) if re.fullmatch("[1-9][0-9]{0,3}", word) else NUMBERS.get(word)


def kind_of(name: str) -> Kind:
    return next((kind for kind, nouns in _KINDS.items() if head(name) in nouns), "object")


def hides_things(name: str) -> Placement | None:
    """How a thing of this name conceals others, if it usually does."""
    return next((placement for placement, nouns in _COVERS.items() if head(name) in nouns), None)


def is_thing(name: str) -> bool:
    parts = words(name)
    plain = all(part[0].isalpha() and part not in _LINKS for part in parts)
    return 0 < len(parts) <= 4 and plain and head(name) not in _NOT_THINGS | (COLOURS - {"orange"}) and len(name) <= 60


def _is_inflected(word: str) -> bool:
    """'holding' and 'placed' are; 'ring' and 'bed' are not."""
    return bool(re.fullmatch(r".*[aeiouy].*(ing|ed|ly)", word))


def _lists_qualities(phrase: list[str], following: list[str]) -> bool:
    """Whether a comma stands between two adjectives, as in 'a small, round box'."""
    plain = [word[0].isalpha() and word not in _LINKS | _OPENERS for word in following[:2]]
    return len(phrase) == 1 and kind_of(phrase[0]) == "object" and plain == [True, True] and not is_plural(following[0])


def noun_phrases(text: str) -> dict[str, int | None]:
    """The things that a text names after an article or number, in order, each with its number if it has one."""
    tokens = words(text)
    found: dict[str, int | None] = {}
    for start, opener in enumerate(tokens):
        count = number(opener)
        if opener not in _OPENERS and opener != "of" and not count:
            continue
        several = (count or 1) > 1 or opener in ("some", "both")
        phrase: list[str] = []
        for at, token in enumerate(tokens[start + 1 : start + 7], start + 1):
            if (token in ("left", "right") and not phrase) or (
                token == "," and _lists_qualities(phrase, tokens[at + 1 :])
            ):
                continue
            described = (
                not phrase
                or phrase[-1] in COLOURS
                or (phrase[-1].endswith(("ed", "ly")) and kind_of(phrase[-1]) == "object")
            )
            described |= len(phrase) == 2 and phrase[0].endswith("ly")
            named = bool(phrase) and (
                kind_of(phrase[-1]) in ("person", "animal")
                or (is_plural(phrase[-1]) and not phrase[-1].endswith("ics"))
            )
            verb = not described and (_is_inflected(token) or (is_plural(token) and not several))
            if token in _LINKS or token in _OPENERS or not token[0].isalpha() or named or verb:
                break
            phrase.append(token)
        name = " ".join(phrase)
        activity = opener == "of" and _is_inflected(name)
        if is_thing(name) and head(name) not in _MEASURES and not activity:
            found.setdefault(name, count)
    return found


def same_thing(name: str, other: str) -> bool:
    """'the box' is 'the cardboard box', but 'red ball' is not 'blue ball'."""
    colours, other_colours = COLOURS.intersection(words(name)), COLOURS.intersection(words(other))
    return head(name) == head(other) and (not colours or not other_colours or colours == other_colours)


def _may_be(entity: Entity, colours: frozenset[str]) -> bool:
    own = COLOURS.intersection(words(f"{entity.name} {entity.appearance}"))
    return not own or bool(own & colours)


def mentions(tokens: list[str], entities: Iterable[Entity]) -> list[tuple[int, Entity]]:
    """Where each entity is named. Among namesakes the words before the noun decide; a bare plural means all."""
    entities = list(entities)
    found = []
    heads = [head(entity.name) for entity in entities]
    for index, token in enumerate(tokens):
        nearby = set(tokens[max(0, index - 2) : index]) - _OPENERS
        namesakes = [entity for entity, noun in zip(entities, heads, strict=True) if noun == singular(token)]
        if colours := COLOURS.intersection(tokens[max(0, index - 1) : index]):
            namesakes = [entity for entity in namesakes if _may_be(entity, colours)]
        fits = [len(nearby.intersection(words(f"{e.name} {e.appearance} {e.location}"))) for e in namesakes]
        best = [entity for entity, fit in zip(namesakes, fits, strict=True) if fit == max(fits)]
        found += [(index, entity) for entity in (best if is_plural(token) else best[:1])]
    return found
