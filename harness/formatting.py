"""A game in words, for the terminal and the nodes."""

from typing import Any

from .game import Play, undo
from .schema.variables import Ledger, Variable, spell
from .schema.world import World


def label(path: str, variable: Variable) -> str:
    return variable.label or path.replace(".", " ").replace("_", " ").capitalize()


def shown_value(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(shown_value, value)) or "nothing"
    return ("yes" if value else "no") if isinstance(value, bool) else str(value).replace("_", " ")


def unhidden(world: World, ledger: Ledger) -> Ledger:
    return {path: value for path, value in ledger.items() if not world.state[path].hidden}


def known_values(play: Play) -> list[tuple[str, str]]:
    """What the player may know, with labels."""
    known = {path: variable for path, variable in play.world.state.items() if not variable.hidden}
    on_hud = {path: variable for path, variable in known.items() if variable.hud != "false"} or known
    return [(label(path, variable), shown_value(play.ledger[path])) for path, variable in on_hud.items()]


def status(play: Play) -> str:
    """What the player may know, and may do."""
    facts = " | ".join(f"{name}: {value}" for name, value in known_values(play))
    if play.ending:
        return f"{facts}\nThe end: {play.ending}. {play.world.endings[play.ending].says}".strip()
    return f"{facts}\nActions: {', '.join(play.legal) or 'none is allowed; this is a dead end'}".strip()


def last_turn(play: Play) -> dict[str, Any]:
    turn, before = play.game.turns[-1], Play(play.world, undo(play.game, 1)).ledger
    return {
        "turn": len(play.game.turns),
        **turn.model_dump(include={"action", "said", "fired", "story", "cut", "draft", "status"}),
        "changes": {path: value for path, value in play.ledger.items() if before[path] != value},
        "observations": [observation.model_dump() for observation in turn.state.observations],
        "refused": None,
    }


def tell_last_turn(play: Play) -> str:
    turn = last_turn(play)
    changes = [f"{path} = {spell(v)}" for path, v in turn["changes"].items() if not play.world.state[path].hidden]
    lines = [f"Turn {turn['turn']}: {turn['story']}"]
    lines += [f"  '{turn['said']}' was taken for the action {turn['action']}."] if turn["said"] else []
    lines.append(f"  Fired: {', '.join(turn['fired'])}")
    lines += [f"  Now: {', '.join(changes)}"] if changes else []
    lines += [f"  {observation}" for observation in play.state.observations]
    lines += [f"  {note}" for note in play.state.notes if turn["status"] == "fail"]
    return "\n".join(lines)
