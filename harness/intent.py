"""Maps a player's own words to one action, or to none. It only chooses: the rules still decide what happens."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import count
from typing import Any, Literal

from pydantic import create_model

from ..backends.protocols import VLM, Monitor
from ..errors import InputError
from ..state.values import Value
from .turns import require_action
from .world import World

MAX_TEXT = 500
MAX_TOKENS = 500

_FILLERS = frozenset(("about", "from", "have", "into", "some", "that", "then", "these", "this", "what", "with", "your"))


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def named_action(world: World, text: str, legal: Collection[str] = ()) -> str | None:
    """The action that this is the name of, or is one of the `says` of, give or take case and punctuation.

    Where several share a phrase, a legal one is preferred.
    None means free text. A lone word that nearly spells an action is a typing mistake instead.
    """
    if text in world.actions:
        return text
    if not _plain(text) or len(text) > MAX_TEXT:
        raise InputError(f"Give an action, or up to {MAX_TEXT} characters of your own words.")
    meant = [name for name, a in world.actions.items() if _plain(text) in map(_plain, (name, a.does, *a.says))]
    if meant:
        return next((name for name in meant if name in legal), meant[0])
    if re.fullmatch(r"[\x21-\x7e]+", text) and not re.search("[.!?]$", text):
        require_action(world, text)
    return None


def _stems(text: str) -> set[str]:
    return {word[:4] for word in _plain(text).split() if len(word) > 3 and word not in _FILLERS}


def _likeliest(world: World, text: str) -> list[str]:
    """The actions that share the most words with the text, counting only words that tell actions apart.

    A denial rules out every action that is not worded as one, so that "I don't love you" is no confession.
    """
    wordings = {name: (name, action.does, *action.says) for name, action in world.actions.items()}
    stems = {
        name: {stem for phrase in phrases if _denies(phrase) == _denies(text) for stem in _stems(phrase)}
        for name, phrases in wordings.items()
    }
    spread = Counter(stem for phrases in wordings.values() for stem in _stems(" ".join(phrases)))
    telling = {stem for stem in _stems(text) if spread[stem] <= max(1, len(stems) / 3)}
    scores = {name: len(own & telling) for name, own in stems.items()}
    return [name for name, score in scores.items() if score == max(scores.values()) > 0]


def _denies(text: str) -> bool:
    return bool(
        re.search(r"\b(not|never|no|dont|cannot|hate\w*|dislike\w*|refuse\w*)\b|n['\u2019]t\b", text.casefold())
    )


def interpret(vlm: VLM, world: World, text: str, monitor: Monitor) -> str | None:
    """Every action is offered, allowed now or not, so that a wish is refused and never bent to the nearest legal one.

    A small model picks nearly at random from a long list, so it only chooses among those that the words point to.
    """
    names = _likeliest(world, text) if vlm.small else list(world.actions)
    if not names:
        return None
    nothing = next(word for word in ("none" + "_" * n for n in count()) if word not in world.actions)
    menu = [f"{name}: {world.actions[name].does}" for name in names] + [f"{nothing}: anything else"]
    choices: Any = Literal[(*names, nothing)]
    schema = create_model("Intent", __base__=Value, action=(choices, ...))
    monitor.report("Reading your words")
    question = "Actions:\n" + "\n".join(menu) + f'\n\nThe player says: "{text}"\nWhich action is that?'
    action = vlm.view([], monitor).reply([question], schema, MAX_TOKENS).model_dump()["action"]
    return None if action == nothing else action


def split_actions(world: World, script: str) -> list[str]:
    """One to a line, or separated by commas. A line in which no part is an action's name is kept whole."""
    actions = []
    for line in (line.strip() for line in script.lstrip("\ufeff").splitlines()):
        parts = [part.strip() for part in line.split(",") if part.strip()]
        if parts and not line.startswith("#"):
            actions += parts if any(part in world.actions for part in parts) else [line]
    for text in actions:
        named_action(world, text)  # A misspelt action is reported before any turn is filmed.
    return actions
