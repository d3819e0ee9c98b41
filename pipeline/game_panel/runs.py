"""Reads what ComfyUI's queue and history say of the runs that play a game's turns."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ...errors import InputError
from .saves import Saves, game_name
from .workflow import SAVE_GAME, GameNodes, Workflow

NOT_PLAYED = "not_played"
"""The key under which Rule Execute's result says why it played no turn."""

Notice = dict[str, str]
"""A message for the player. Its `kind` is "note", "refusal" or "error", and its `text` is plain text."""


def notice(kind: str, text: str) -> Notice:
    """Returns a message for the player."""
    return {"kind": kind, "text": text}


def run_that_saves(name: str, queue: Mapping[str, Workflow], saves: Saves) -> str | None:
    """Returns the id of the first run in the queue that will save a game under this name."""
    for run_id, workflow in queue.items():
        for save_id in workflow.ids_of(SAVE_GAME):
            with suppress(InputError):  # A name that only its run can work out cannot be compared.
                if saves.follows(game_name(name), workflow.value(save_id, "name", str)):
                    return run_id
    return None


def outcome_of_run(history: Mapping[str, Any] | None, nodes: GameNodes) -> Notice | None:
    """Returns what to tell the player of a run that has left the queue, or None if it simply played its turn.

    `history` is the run's entry in ComfyUI's history, which has none for a run that never began or never ended.
    """
    if history is None:
        return notice("note", "The run was taken off the queue, or ComfyUI was restarted. This is the game as saved.")
    outputs = history["outputs"]
    events = dict(history["status"]["messages"])
    is_saved = nodes.save in outputs
    result = "The turn was saved." if is_saved else "No turn was played."

    if "execution_error" in events:
        error = events["execution_error"]
        return notice("error", f"{error['exception_message'].strip()}\n{result}")
    if "execution_interrupted" in events:
        return notice("note", f"Stopped. {result}")
    refusals = outputs.get(nodes.rule, {}).get(NOT_PLAYED)
    if refusals:
        return notice("refusal", refusals[0])
    if not is_saved:
        return notice("error", "The run ended before Save Game. Close this panel to see which node needs attention.")
    return None
