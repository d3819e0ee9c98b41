"""State Update: from a state and the next prompt to a Transition."""

from ..backends.local import reasoner_for
from ..backends.protocols import SILENT, VLM, Monitor, Reasoner
from ..errors import InputError
from ..media.store import Store
from ..state.state import State
from ..state.transition import Transition
from .parse import check_prompt
from .reading.shot import read_shot
from .writing.differences import Difference
from .writing.ending import write_ending
from .writing.transition import ground


def check_action(action: str) -> str:
    if not action.strip():
        raise InputError("The next prompt is empty. Say what happens next.")
    return check_prompt(action)


def update(
    vlm: VLM | None,
    store: Store,
    state: State,
    action: str,
    monitor: Monitor = SILENT,
    reasoner: Reasoner | None = None,
) -> Transition:
    """Only the reasoner is asked. Where none is given, it is the one that goes with the VLM."""
    action, reasoner = check_action(action), reasoner_for(vlm, reasoner)
    state.boundary(store)
    monitor.report("Predicting the next state")
    outcome = read_shot(reasoner, state, action, monitor)
    after, difference = outcome.state, Difference.between(state, outcome.state)
    if not difference.shown and not difference.leaving:
        after = after.doubting(f"Turn {state.turn + 1}: the reasoner found no change of state in the prompt.")
    ends_on = write_ending(reasoner, state, after, action, monitor)
    return ground(state, after, action, outcome.camera_moves, outcome.relights, ends_on)
