"""Takes one turn of a game: chooses the action from what the player typed, works it out by the rules, and saves it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...backends.protocols import SILENT, Monitor, Reasoner
from ...harness.formatting import describe_last_turn, last_turn_json
from ...harness.game import Play
from ...harness.intent import interpret, named_action
from ...harness.turns import Refused, TurnResult
from ...state.state import State
from ..cache import Cache
from .folder import save_game


@dataclass(frozen=True)
class PendingTurn:
    """A turn that the rules have worked out, and that is not yet in the game's log."""

    play: Play
    """The game before the turn."""
    result: TurnResult
    player_words: str = ""
    """The player's own words, if the action was found from them."""

    def add_to_game(self, filmed: State | None = None, **turn_fields: Any) -> Play:
        """Returns the game with this turn in its log. The arguments are those of `Play.after`."""
        return self.play.after(self.result, filmed, said=self.player_words, **turn_fields)


@dataclass(frozen=True)
class TurnReport:
    """What came of one line from the player: a new turn, or a refusal."""

    text: str
    """What the player typed."""
    play: Play
    """The game afterwards, which a refusal leaves as it was."""
    refusal: str | None = None

    def describe(self) -> str:
        """Returns what to tell the player."""
        if self.refusal is not None:
            return self.refusal
        return describe_last_turn(self.play)

    def as_json(self) -> dict[str, Any]:
        """Returns the entry for the `turns` of `worldstate play --json`."""
        if self.refusal is not None:
            return {"action": self.text, "fired": [], "changes": {}, "refused": self.refusal}
        return last_turn_json(self.play)


def choose_turn(play: Play, text: str, get_reasoner: Callable[[], Reasoner], monitor: Monitor = SILENT) -> PendingTurn:
    """Finds the action that the player typed, and works out its turn. Raises Refused if nothing can be done.

    `get_reasoner` is called only for free text, so that an action's name needs no model.
    """
    text = text.strip()
    action = named_action(play.world, text, play.legal)
    if action:
        return PendingTurn(play, play.settle(action))
    if play.ending:
        raise Refused(f"The game has ended ({play.ending}).")
    action = interpret(get_reasoner(), play.world, text, monitor)
    if action:
        return PendingTurn(play, play.settle(action), player_words=text)
    raise Refused(f"'{text}' is not taken for any action. Try one of: {', '.join(play.legal)}.")


def take_turn(
    play: Play,
    text: str,
    *,
    get_reasoner: Callable[[], Reasoner],
    folder: Path | None,
    cache: Cache,
    monitor: Monitor = SILENT,
) -> TurnReport:
    """Chooses and saves one turn without video. A refusal is reported, and changes nothing.

    Without a `folder`, nothing is saved.
    """
    try:
        turn = choose_turn(play, text, get_reasoner, monitor)
    except Refused as refusal:
        return TurnReport(text, play, refusal=str(refusal))

    play = turn.add_to_game()
    if folder is not None:
        save_game(play.game, folder, cache)
    return TurnReport(text, play)
