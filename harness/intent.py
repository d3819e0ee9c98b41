"""Maps a player's own words to one action, or to none. It only chooses: the rules still decide what happens."""

import re
from collections.abc import Collection
from pathlib import Path

from ..backends.prompts import load_prompt, one_of
from ..backends.protocols import Monitor, Reasoner
from ..errors import InputError
from .turns import require_action
from .world import World

MAX_TEXT = 500
MIN_SAME = 0.15
"""The least probability that the words mean the same as the action. A small model is slow to say that they do."""

_PROMPTS = Path(__file__).with_name("prompts")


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


def interpret(reasoner: Reasoner, world: World, text: str, monitor: Monitor) -> str | None:
    """The action that the words mean, or None if the reasoner is unsure of one.

    Every action is offered, allowed now or not, so that a wish is refused and never bent to the nearest legal one.
    A model that is unsure goes by position, so it must name the same action with the list in both orders.
    """
    monitor.report("Reading your words")
    said = " ".join(text.split())
    labels = {name: name.replace("_", " ") for name in world.actions}
    menu = [f"{labels[name]}: {action.does}" for name, action in world.actions.items()]
    answers = set()
    for order in (menu, menu[::-1]):
        question = "\n".join(["Actions:", *order, f'Player: "{said}"', "Which action is closest?"])
        answer = reasoner.write(load_prompt(_PROMPTS / "closest.txt"), question, one_of(labels.values()), monitor)
        answers.add(_plain(answer.partition(":")[0]))
    meant = [name for name in world.actions if {_plain(name)} == answers]
    if len(meant) != 1:
        return None
    pair = f'"{said}" and "{labels[meant[0]]}" ({world.actions[meant[0]].does})'
    same, _ = reasoner.choose(load_prompt(_PROMPTS / "same.txt"), pair, ("same", "different"), monitor)
    return meant[0] if same >= MIN_SAME else None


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
