"""The scheduler, which decides whose turn it is. The evaluator, stories and episodes all go by it.

A pass does one stage for everything that waits for it, so a model is loaded once for a pass and not once for a shot.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, TypeVar

STAGES = ("parse", "update", "edit", "check", "render", "judge", "admit", "generate", "verdict", "measure", "join")
"""Every stage, in the order in which they are scheduled."""

_Key = TypeVar("_Key")


class Need(NamedTuple):
    """What a piece of work waits for."""

    stage: str
    model: str | None
    """It tells the stage's model from the others. It is None if the stage loads no model."""


def passes(waiting: Callable[[], Mapping[_Key, Need]]) -> Iterator[list[_Key]]:
    """Yields the keys of each pass, until nothing waits. The caller performs a pass before it asks for the next.

    The model of the last pass goes on while anything waits for it. Then comes the earliest stage that is waited for.
    A retry is thus done in a later pass, together with whatever else has come to that stage.
    """
    loaded_model = None
    while True:
        needs = waiting()
        if not needs:
            return
        without_change = [need for need in needs.values() if loaded_model and need.model == loaded_model]
        chosen = min(without_change or needs.values(), key=_position)
        yield [key for key, need in needs.items() if need == chosen]
        loaded_model = chosen.model or loaded_model


def _position(need: Need) -> tuple[int, str]:
    return STAGES.index(need.stage), need.model or ""
