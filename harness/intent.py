"""Maps a player's own words to one action, or to none. It only chooses: the rules still decide what happens."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from ..backends.prompts import Prompt, load_prompt, one_of
from ..backends.protocols import Monitor, Reasoner
from ..errors import InputError
from .schema.world import World
from .turns import require_action

MAX_TEXT = 500
MAX_EXAMPLES = 60
MIN_AGREEMENT = 0.075
"""The least product of the two checks' probabilities. A small model is slow to say that two wordings mean the same."""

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
    answers = set()
    for order in (labels, dict(reversed(labels.items()))):
        answer = reasoner.write(_menu_prompt(world, order), f'Player: "{said}"', one_of(labels.values()), monitor)
        answers.add(_plain(answer.partition(":")[0]))
    closest = [name for name in world.actions if {_plain(name)} == answers]
    if len(closest) != 1:
        return None
    (name,) = closest
    return name if _is_meant(reasoner, said, labels[name], world.actions[name].does, monitor) else None


def _menu_prompt(world: World, labels: Mapping[str, str]) -> Prompt:
    """The actions in the order of `labels`. The world's own wordings of them are the worked examples."""
    menu, examples = [], []
    for name, label in labels.items():
        action = world.actions[name]
        menu.append(f"{label}: {action.does}")
        examples += [(f'Player: "{wording}"', label) for wording in (action.does, *action.says[:1])]
    instructions = load_prompt(_PROMPTS / "closest.txt").instructions
    return Prompt("\n".join([instructions, *menu]), tuple(examples[:MAX_EXAMPLES]))


def _is_meant(reasoner: Reasoner, said: str, label: str, does: str, monitor: Monitor) -> bool:
    """Some action is always closest, so it is checked with two questions that a small model gets wrong differently."""
    pair = f'"{said}" and "{label}" ({does})'
    same, _ = reasoner.choose(load_prompt(_PROMPTS / "same.txt"), pair, ("same", "different"), monitor)
    turn = f'Player: "{said}"\nGame: {does}.\nIs that what the player wanted?'
    wanted, _ = reasoner.choose(load_prompt(_PROMPTS / "wanted.txt"), turn, ("yes", "no"), monitor)
    return same * wanted >= MIN_AGREEMENT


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
