"""Reads a shot list without a model: who and what a prompt is about, and where its action divides."""

import re
from collections.abc import Sequence

from ..state.changes import Add
from ..state.state import Entity, State, new_id
from .english import head, is_thing, kind_of, mentions, noun_phrases, same_thing, words

MAX_NEW = 6

_PARTS_AND_NOTIONS = re.compile(
    r"hand|arm|finger|eye|face|cheek|head|brow|shoulder|body|foot|feet|knee|hair|gaze|smile|breath|step|posture|"
    r"voice|sense|mood|atmosphere|motion|movement|contrast|colou?r|glow|reflection|hum|sound|breeze|world|way|"
    r"close-up|beat|focus|field|composition|surface|texture|shade|hue|stroke|mix|sunlight|daylight|.*(ness|ity|ship)"
)
_PRONOUNS = {"she": "she", "her": "she", "he": "he", "him": "he", "his": "he", "they": "they", "their": "they"}
_NOT = {"she": {"man", "boy", "father", "king", "male"}, "he": {"woman", "girl", "mother", "queen", "female"}}
_PROPER = re.compile(r"(?:(?<=[a-z,] )([A-Z][a-z]+)\b|\b([A-Z][a-z]+)(?= and [A-Z]| [a-z]+[^s\W]s\b| is\b|['\u2019]s))")


def named_in(state: State, prompt: str, recent: Sequence[str]) -> tuple[list[Add], list[str]]:
    """Those that the prompt names for the first time, and the ids of all that it names."""
    existing = [entity for entity in state.entities if entity.visibility != "gone"]
    prompt = prompt.replace("\u2019", "'")
    people = [name for match in _PROPER.finditer(prompt) if (name := match[1] or match[2]).lower() not in _PRONOUNS]
    text = re.sub(r"'s\b", " ,", prompt)
    found = {
        **dict.fromkeys(name for name in people if name.lower() not in ("it", "there", "this")),
        **noun_phrases(text),
    }
    new: list[Add] = []
    for name, count in found.items():
        known = any(same_thing(name, other) for other in [e.name for e in existing] + [add.name for add in new])
        if is_thing(name) and not known and not _PARTS_AND_NOTIONS.fullmatch(head(name)) and len(new) < MAX_NEW:
            key = new_id(name, [*(entity.id for entity in state.entities), *(add.entity for add in new)])
            kind = "person" if name in people and kind_of(name) == "object" else kind_of(name)
            new.append(Add(entity=key, name=name, type=kind, appearance="", count=count or 1))
    named = [entity.id for _, entity in mentions(words(text), existing)] + [add.entity for add in new]
    persons = [
        entity for key in recent if (entity := state.get(key)) and entity in existing and entity.type == "person"
    ]
    if not any(add.type == "person" for add in new) and not any(person.id in named for person in persons):
        named = [person.id for word in words(text) for person in _meant(_PRONOUNS.get(word), persons)] + named
    return new, list(dict.fromkeys(named))


def _meant(pronoun: str | None, persons: list[Entity]) -> list[Entity]:
    if pronoun in (None, "they"):
        return persons[:2] if pronoun else []
    return [person for person in persons if _NOT[str(pronoun)].isdisjoint(words(person.name))][:1]


def split_action(action: str, count: int) -> list[str]:
    """At its sentences and 'then's. One that has too few is told by halves or thirds."""
    parts = [part for part in re.split(r"(?<=[.;!?])\s+|,?\s+(?:and )?then\s+", action) if part.strip()]
    if len(parts) < count:
        return [f"Part {number} of {count} of this: {action}" for number in range(1, count + 1)]
    bounds = [len(parts) * number // count for number in range(count + 1)]
    return [" ".join(parts[bounds[number] : bounds[number + 1]]) for number in range(count)]
