"""Finds which action a player's own words mean, if any. It only chooses: the rules still decide what happens."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from ..backends.prompts import Prompt, load_prompt, one_of
from ..backends.protocols import Monitor, Reasoner
from ..errors import InputError
from ..state.typed_text import plain_characters, plain_lines
from .schema.world import World
from .turns import require_action

MAX_TEXT_LENGTH = 500
MAX_EXAMPLES = 60
MIN_AGREEMENT = 0.075
"""The least product of the two checks' probabilities. A small model is slow to say that two wordings mean the same."""

_PROMPTS = Path(__file__).with_name("prompts")
_ONE_ASCII_WORD = re.compile(r"[\x21-\x7e]+")


def _normalise(text: str) -> str:
    """Returns the words of a text in lower case, without punctuation or underscores."""
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _action_label(name: str) -> str:
    return name.replace("_", " ")


def named_action(world: World, text: str, legal: Collection[str] = ()) -> str | None:
    """Returns the action whose name, `does` or `says` is this text, or None if it is free text. It needs no model.

    Case and punctuation are ignored. Where several actions share a phrase, one in `legal` is preferred. A lone word
    that names no action is taken for a typing mistake, and raises InputError.
    """
    if text in world.actions:
        return text
    normalised = _normalise(plain_characters(text))
    if not normalised or len(text) > MAX_TEXT_LENGTH:
        raise InputError(f"Give an action, or up to {MAX_TEXT_LENGTH} characters of your own words.")

    matches = []
    for name, action in world.actions.items():
        wordings = (name, action.does, *action.says)
        if any(_normalise(plain_characters(wording)) == normalised for wording in wordings):
            matches.append(name)
    for name in matches:
        if name in legal:
            return name
    if matches:
        return matches[0]

    is_sentence = text.endswith((".", "!", "?"))
    if _ONE_ASCII_WORD.fullmatch(text) and not is_sentence:
        require_action(world, text)
    return None


def interpret(reasoner: Reasoner, world: World, text: str, monitor: Monitor) -> str | None:
    """Returns the action that free text means, or None if the reasoner is unsure of one.

    Every action is offered, allowed now or not, so that a wish is refused and never bent to the nearest legal one.
    """
    monitor.report("Reading your words")
    player_words = " ".join(text.split())
    name = _closest_action(reasoner, world, player_words, monitor)
    if name is None:
        return None
    if not _confirm_meaning(reasoner, player_words, name, world.actions[name].does, monitor):
        return None
    return name


def _closest_action(reasoner: Reasoner, world: World, player_words: str, monitor: Monitor) -> str | None:
    """Asks for the closest action with the list in both orders, since a model that is unsure goes by position."""
    names = list(world.actions)
    labels = [_action_label(name) for name in names]
    answers = []
    for order in (names, names[::-1]):
        reply = reasoner.write(_menu_prompt(world, order), f'Player: "{player_words}"', one_of(labels), monitor)
        label = reply.partition(":")[0]
        answers.append(_normalise(label))

    forward_answer, backward_answer = answers
    if forward_answer != backward_answer:
        return None
    matches = [name for name in names if _normalise(name) == forward_answer]
    return matches[0] if len(matches) == 1 else None


def _menu_prompt(world: World, names: Sequence[str]) -> Prompt:
    """Returns a prompt that lists these actions. The world's own wordings of them are the worked examples."""
    lines = [load_prompt(_PROMPTS / "closest.txt").instructions]
    examples = []
    for name in names:
        action = world.actions[name]
        label = _action_label(name)
        lines.append(f"{label}: {action.does}")
        for wording in (action.does, *action.says[:1]):
            examples.append((f'Player: "{wording}"', label))
    return Prompt("\n".join(lines), tuple(examples[:MAX_EXAMPLES]))


def _confirm_meaning(reasoner: Reasoner, player_words: str, name: str, description: str, monitor: Monitor) -> bool:
    """Returns whether the words really mean this action, since some action is always closest.

    It asks two questions that a small model gets wrong in different ways.
    """
    pair = f'"{player_words}" and "{_action_label(name)}" ({description})'
    same_probability, _ = reasoner.choose(load_prompt(_PROMPTS / "same.txt"), pair, ("same", "different"), monitor)
    exchange = f'Player: "{player_words}"\nGame: {description}.\nIs that what the player wanted?'
    wanted_probability, _ = reasoner.choose(load_prompt(_PROMPTS / "wanted.txt"), exchange, ("yes", "no"), monitor)
    return same_probability * wanted_probability >= MIN_AGREEMENT


def split_actions(world: World, script: str) -> list[str]:
    """Splits a script into actions, which are one to a line or separated by commas.

    A line in which no part is an action's name is free text, and is kept whole. Lines that start with # are skipped.
    """
    actions = []
    for typed_line in plain_lines(script):
        line = typed_line.text
        parts = [part.strip() for part in line.split(",") if part.strip()]
        if not parts:
            continue
        if any(part in world.actions for part in parts):
            actions.extend(parts)
        else:
            actions.append(line)
    for text in actions:
        named_action(world, text)  # A misspelt action is reported before any turn is filmed.
    return actions
