"""Puts a world's phrases together into the sentences of a prompt."""

from ...state.words import as_sentence
from ..schema.variables import Ledger
from ..schema.world import World


def join_sentences(*texts: str) -> str:
    """Returns the texts as consecutive sentences, leaving out any that is blank."""
    return " ".join(as_sentence(text) for text in texts if text.strip())


def labelled_list(label: str, phrases: list[str]) -> str:
    """Returns `label: one; two`, or an empty string if there are no phrases."""
    if not phrases:
        return ""
    items = "; ".join(phrase.rstrip(".") for phrase in phrases)
    return f"{label}: {items}"


def describe_setting(world: World, ledger: Ledger) -> str:
    """Returns sentences on the world's style, the ledger's place, and who is in the picture."""
    place = world.places.get(str(ledger.get("place")))
    place_description = place.looks if place else ""
    cast_descriptions = [member.looks or name for name, member in world.cast_present(ledger).items()]
    return join_sentences(world.style, place_description, labelled_list("in the picture", cast_descriptions))
