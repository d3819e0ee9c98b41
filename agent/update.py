"""State Update: from a state and the next prompt to a Transition."""

from ..backends.protocols import SILENT, VLM, Monitor
from ..errors import InputError
from ..media.store import Store
from ..state.apply import apply_changes
from ..state.state import State
from ..state.transition import Transition
from .grounding import ground
from .parse import check_prompt
from .replies import Prediction, ask_until_possible, known, vocabulary
from .small_update import camera_moves, predict_in_small_steps

_TASK = """
You keep the continuity notes for a film. The picture is the last frame so far. These notes are true, including \
what they say of things that cannot be seen:
{known}

The next shot: "{action}"

Work out what is true when that shot ends. Hidden things stay where the notes put them until something moves them. \
Apply what has happened to them out of sight (heating, melting, dissolving, mixing, changing clothes) before they \
come into view. Add nothing that neither the notes nor the shot calls for.

Answer in JSON: "reasoning" (two or three sentences), "changes" (in time order; leave out what stays the same) and \
"camera_moves" (whether the view itself moves).

{vocabulary}"""


def check_action(action: str) -> str:
    if not action.strip():
        raise InputError("The next prompt is empty. Say what happens next.")
    return check_prompt(action)


def update(vlm: VLM, store: Store, state: State, action: str, monitor: Monitor = SILENT) -> Transition:
    action = check_action(action)
    frame = state.boundary(store)
    monitor.report("Predicting the next state")
    view = vlm.view([frame], monitor)
    if vlm.small:
        changes = predict_in_small_steps(view, state, action)
        after = apply_changes(state, changes, "inferred")
        if not changes:
            after = after.noting(f"Turn {state.turn + 1}: the small VLM's path found no change of state in the prompt.")
        return ground(state, after, action, camera_moves(action))

    def use(prediction: Prediction) -> Transition:
        return ground(state, apply_changes(state, prediction.changes, "inferred"), action, prediction.camera_moves)

    task = _TASK.format(known=known(state), action=action, vocabulary=vocabulary())
    return ask_until_possible(view, task, Prediction, use)
