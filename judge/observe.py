"""Reads a world's ledger variables back from a rendered frame, by asking a VLM."""

from collections.abc import Iterator

from pydantic import Field

from ..backends.protocols import VLM, Monitor, View
from ..media.images import Picture
from ..state.state import LedgerValue, Observation
from ..state.transition import Transition, Watch
from ..state.values import Value

MIN_CONFIDENCE = 0.75
MAX_OPTIONS = 25

_CANNOT_BE_SEEN = "it cannot be seen"
_NUMBER_TOKENS = 64


# The VLM is sent this class's JSON schema, so its name and any docstring are part of the prompt.
class _Number(Value):
    number: int = Field(ge=-(10**9), le=10**9)


def observe(vlm: VLM, frame: Picture, transition: Transition, monitor: Monitor) -> Iterator[Observation]:
    """Yields an observation, admitted or rejected, for each watched variable that plainly differs from the ledger."""
    view = vlm.view([frame], monitor)
    for index, watch in enumerate(transition.watch):
        monitor.report("Observing", index, len(transition.watch))
        if watch.options:
            value = _read_option(view, watch)
        else:
            value = view.reply([watch.question], _Number, _NUMBER_TOKENS).number
        if value is not None and value != transition.after.ledger.get(watch.path):
            yield watch.rule_on(value)


def _read_option(view: View, watch: Watch) -> LedgerValue | None:
    """Returns the value that the VLM is sure of in both orders, since an unsure model picks by position."""
    phrases = list(watch.options)[:MAX_OPTIONS]
    forwards = _probabilities(view, watch.question, phrases)
    backwards = _probabilities(view, watch.question, phrases[::-1])
    for phrase in phrases:
        if min(forwards[phrase], backwards[phrase]) >= MIN_CONFIDENCE:
            return watch.options[phrase]
    return None


def _probabilities(view: View, question: str, phrases: list[str]) -> dict[str, float]:
    """Returns each phrase's probability. The VLM may also say that it cannot see, which counts for none of them."""
    probabilities = view.choose([question], [*phrases, _CANNOT_BE_SEEN])
    return dict(zip(phrases, probabilities, strict=False))
