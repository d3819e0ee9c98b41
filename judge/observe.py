"""Reads ledger variables back from a rendered frame."""

from collections.abc import Iterator

from pydantic import Field

from ..backends.protocols import VLM, Monitor, View
from ..media.images import Picture
from ..state.state import LedgerValue, Observation
from ..state.transition import Transition, Watch
from ..state.values import Value

SURE = 0.75
MAX_OPTIONS = 25

_UNCLEAR = "it cannot be seen"


class _Number(Value):
    number: int = Field(ge=-(10**9), le=10**9)


def observe(vlm: VLM, frame: Picture, transition: Transition, monitor: Monitor) -> Iterator[Observation]:
    """Where the frame plainly differs from the ledger, each marked as admitted or rejected."""
    view = vlm.view([frame], monitor)
    for index, watch in enumerate(transition.watch):
        monitor.report("Observing", index, len(transition.watch))
        value = _read(view, watch)
        if value is not None and value != transition.after.ledger.get(watch.path):
            yield watch.rule_on(value)


def _read(view: View, watch: Watch) -> LedgerValue | None:
    if not watch.options:
        return view.reply([watch.question], _Number, 64).number
    # Both orders must agree, since a model that cannot tell picks by position.
    phrases = list(watch.options)[:MAX_OPTIONS]
    odds = [
        dict(zip(order, view.choose([watch.question], [*order, _UNCLEAR]), strict=False))
        for order in (phrases, phrases[::-1])
    ]
    return next((watch.options[phrase] for phrase in phrases if min(each[phrase] for each in odds) >= SURE), None)
