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
_WORD = r"([^\W\d_]{2,})"
_LIKE_A_NAME = re.compile(
    rf"(?<=[a-z,] ){_WORD}\b|\b{_WORD}(?= and [A-Z]| [a-z]+(?:[^s\W]s|ed)\b| (?:is|was|has|sat|ran|took|put)\b|'s)"
)
_NO_NAMES = {*_PRONOUNS, "it", "there", "this", "that", "the", "someone", "something", "nobody", "everything", "then"}


def _proper_names(prompt: str) -> list[str]:
    """Capitalised within a sentence, or at its start before a verb. Of two in a row, the second."""
    found = [match for match in _LIKE_A_NAME.finditer(prompt) if match[0][0].isupper()]
    alone = [match[0] for match in found if not re.match(r" [A-Z][a-z]", prompt[match.end() :])]
    return [name.capitalize() if name.isupper() else name for name in alone if name.lower() not in _NO_NAMES]


def named_in(state: State, prompt: str, recent: Sequence[str]) -> tuple[list[Add], list[str]]:
    """Those that the prompt names for the first time, and the ids of all that it names."""
    order = {key: place for place, key in enumerate(recent)}
    existing = sorted((e for e in state.entities if e.visibility != "gone"), key=lambda entity: order.get(entity.id, 0))
    prompt = prompt.replace("\u2019", "'")
    people = _proper_names(prompt)
    text = re.sub(r"'s\b", " ,", prompt)
    found = {**dict.fromkeys(people), **noun_phrases(text)}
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
