"""The Update stage: predicts the next state from a prompt, and returns it as a transition."""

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
from .writing.transition import build_transition


def check_action(action: str) -> str:
    """Returns the next shot's prompt on one line. One that is empty or too long raises InputError."""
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
    """Returns the transition that the prompt `action` makes from this state.

    Only the reasoner is asked. If none is given, the one that goes with the VLM is used.
    """
    action = check_action(action)
    reasoner = reasoner_for(vlm, reasoner)
    state.boundary(store)  # A state with no last frame is refused before any model runs.
    monitor.report("Predicting the next state")
    outcome = read_shot(reasoner, state, action, monitor)
    after = outcome.state
    difference = Difference.between(state, after)
    if not difference.shown and not difference.leaving:
        after = after.doubting(f"Turn {state.turn + 1}: the reasoner found no change of state in the prompt.")
    ends_on = write_ending(reasoner, state, after, action, monitor)
    return build_transition(
        state, after, action, camera_moves=outcome.camera_moves, relights=outcome.relights, ends_on=ends_on
    )
