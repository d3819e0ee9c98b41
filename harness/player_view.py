"""What a player is shown of a game in the editor's game panel. It has no hidden variable, and no rule's text."""

from typing import Any

from ..errors import InputError
from ..state.display import display_value
from ..state.words import as_sentence, capitalised
from .formatting import action_label, describe_goal, variable_label, variables_for_player
from .game import Play, Turn
from .intent import MAX_TEXT_LENGTH, named_action
from .schema.variables import Variable


def player_view(play: Play) -> dict[str, Any]:
    """Returns the game's goal, its turns, its ledger, and either the actions that are allowed or its ending."""
    world = play.world
    before = play.undone(1).ledger if play.game.turns else play.ledger
    ledger = [
        _ledger_row(path, variable, play.ledger[path], before[path])
        for path, variable in variables_for_player(world).items()
    ]
    actions = [{"name": name, "label": action_label(name), "does": world.actions[name].does} for name in play.legal]
    ending = None
    if play.ending:
        ending = world.endings[play.ending].says or capitalised(display_value(play.ending))
    return {
        "title": world.title,
        "goal": describe_goal(world),
        "opening": _opening_text(play),
        "turns": [_turn_row(turn) for turn in play.game.turns],
        "ledger": ledger,
        "actions": actions,
        "ending": ending,
        "max_words_length": MAX_TEXT_LENGTH,
    }


def refusal_without_a_model(play: Play, text: str) -> str:
    """Returns why a text cannot be played. It is empty for an action that is allowed, and for words to be read."""
    if play.ending:
        return "The game is over. Undo a turn, or restart."
    words = text.strip()
    try:
        action = named_action(play.world, words, play.legal)
    except InputError:
        # That error may suggest an action that the player has yet to discover.
        if not words or len(words) > MAX_TEXT_LENGTH:
            return f"Choose an action, or say what you do in up to {MAX_TEXT_LENGTH} characters."
        return f"'{words}' is not one of the actions. Choose one, or say what you do in a few words."
    if action is None or action in play.legal:
        return ""
    return explain_refusal(play, action, words)


def explain_refusal(play: Play, action: str | None, text: str) -> str:
    """Returns why the player's text was refused. `action` is what it was taken for, if anything.

    The unmet condition is not quoted, since it may name a hidden variable and its value.
    """
    if action is None:
        return f"'{text.strip()}' matches nothing that you can do. Try other words, or choose an action."
    return play.world.actions[action].refusal or f"'{action_label(action)}' is not possible now."


def _opening_text(play: Play) -> str:
    """Returns what the player reads before the first turn."""
    world = play.world
    place = play.start.get("place")
    if world.description and place == world.start.get("place"):
        return world.description
    if isinstance(place, str) and place in world.places:
        return as_sentence(world.places[place].looks)
    return ""


def _ledger_row(path: str, variable: Variable, value: Any, earlier_value: Any) -> dict[str, Any]:
    row: dict[str, Any] = {"label": variable_label(path, variable), "value": display_value(value)}
    if earlier_value != value:
        row["was"] = display_value(earlier_value)
    if variable.hud == "bar":
        lowest = variable.min if variable.has_min else 0
        fraction = (value - lowest) / max(1, variable.max - lowest)
        row["bar"] = {"fraction": max(0.0, fraction), "colour": variable.colour}
    return row


def _turn_row(turn: Turn) -> dict[str, Any]:
    return {
        "action": action_label(turn.action),
        "last_frame": turn.state.last_frame,
        **turn.model_dump(include={"said", "story", "clip", "draft", "status"}),
    }
