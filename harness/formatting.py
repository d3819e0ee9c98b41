"""Describes a game's values and turns to the player, for the terminal, the nodes and the HUD."""

from typing import Any

from ..state.display import display_value
from ..state.words import capitalised
from .game import Play
from .schema.variables import Ledger, Variable
from .schema.world import World


def variable_label(path: str, variable: Variable) -> str:
    """Returns a variable's label, or else its path in words: `Hatch state` for `hatch.state`."""
    if variable.label:
        return variable.label
    return path.replace(".", " ").replace("_", " ").capitalize()


def action_label(name: str) -> str:
    """Returns an action's name in words: `Open crate` for `open_crate`."""
    return capitalised(name.replace("_", " "))


def without_hidden(world: World, ledger: Ledger) -> Ledger:
    """Returns the ledger without its hidden variables."""
    return {path: value for path, value in ledger.items() if not world.state[path].hidden}


def variables_for_player(world: World) -> dict[str, Variable]:
    """Returns the variables on the HUD, or if there are none, all that are not hidden."""
    on_hud = {path: variable for path, variable in world.state.items() if variable.on_hud}
    if on_hud:
        return on_hud
    return {path: variable for path, variable in world.state.items() if not variable.hidden}


def values_for_player(play: Play) -> list[tuple[str, str]]:
    """Returns the label and value of each variable that the player is shown."""
    variables = variables_for_player(play.world)
    return [(variable_label(path, variable), display_value(play.ledger[path])) for path, variable in variables.items()]


def describe_goal(world: World) -> str:
    """Returns the world's goal. Without one the endings are only counted, since their words may give a secret away."""
    if world.goal:
        return world.goal
    if len(world.endings) > 1:
        return f"Find one of the {len(world.endings)} endings."
    if world.endings:
        return "Find the ending."
    return "Explore. This world has no ending."


def describe_ending(play: Play) -> str:
    """Returns a line on how the game ended, or an empty string while it goes on."""
    ending = play.ending
    if not ending:
        return ""
    return f"The end: {ending}. {play.world.endings[ending].says}".strip()


def describe_status(play: Play) -> str:
    """Returns a line of the values that the player may know, and a line with the legal actions or the ending."""
    values = " | ".join(f"{label}: {value}" for label, value in values_for_player(play))
    if play.ending:
        return f"{values}\n{describe_ending(play)}".strip()
    actions = ", ".join(play.legal) or "none is allowed; this is a dead end"
    return f"{values}\nActions: {actions}".strip()


def last_turn_json(play: Play) -> dict[str, Any]:
    """Returns the last turn as it appears in the output of `worldstate play --json`."""
    turn = play.game.turns[-1]
    return {
        "turn": len(play.game.turns),
        **turn.model_dump(include={"action", "said", "fired", "story", "cut", "draft", "status"}),
        "changes": _last_changes(play),
        "observations": [observation.model_dump() for observation in turn.state.observations],
        "refused": None,
    }


def describe_last_turn(play: Play) -> str:
    """Returns a few lines on the last turn: its story, the rules that fired, and what changed that is not hidden."""
    turn = play.game.turns[-1]
    details = []
    if turn.said:
        details.append(f"'{turn.said}' was taken for the action {turn.action}.")
    details.append(f"Fired: {', '.join(turn.fired)}")

    changes = without_hidden(play.world, _last_changes(play))
    if changes:
        assignments = "; ".join(f"{path} = {display_value(value)}" for path, value in changes.items())
        details.append(f"Now: {assignments}")

    details.extend(str(observation) for observation in turn.state.observations)
    if turn.status == "fail":
        details.extend(turn.state.notes)

    heading = f"Turn {len(play.game.turns)}: {turn.story}"
    return "\n".join([heading, *(f"  {detail}" for detail in details)])


def _last_changes(play: Play) -> Ledger:
    before = play.undone(1).ledger
    return {path: value for path, value in play.ledger.items() if before[path] != value}
