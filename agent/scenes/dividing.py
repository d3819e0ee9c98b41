"""Asks the reasoner to divide an action into steps, for a shot that is filmed as several clips."""

from ...backends.protocols import Monitor, Reasoner
from ...state.state import State
from ..reading.answer_forms import CLAUSE
from ..reading.session import ReadingSession

_STEP = r"(?:\d[.)] )?(.+)"
"""Matches a step with or without its number, such as '1. He lifts the lid', and captures its text."""


def divide_action(reasoner: Reasoner, action: str, count: int, monitor: Monitor) -> list[str]:
    """Returns the action as `count` steps. There may be fewer."""
    steps: list[str] = []
    form = rf"{CLAUSE}\.(\n{CLAUSE}\.){{{count - 1}}}"
    session = ReadingSession(reasoner, State(), monitor)
    session.ask("steps", f"Action: {action}\nSteps: {count}", form, {_STEP: lambda step: steps.append(f"{step}.")})
    if not steps:
        return [action]
    if len(steps) <= count:
        return steps
    last_step = " ".join(steps[count - 1 :])
    return [*steps[: count - 1], last_step]
