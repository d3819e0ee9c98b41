"""The self-test's case: the sample clip, and a right answer for each stage, so that no stage depends on another."""

from dataclasses import dataclass

from ...agent.writing.transition import build_transition
from ...media import sample
from ...media.endings import Ending
from ...media.images import Picture
from ...media.store import Store
from ...state.apply import apply_changes
from ...state.changes import Add, Change, Move, Open
from ...state.state import State
from ...state.transition import Transition
from ..joins.tails import HISTORY_SECONDS, with_ending

DEFAULT_LENGTH = 17
"""The frames of the clip that is rendered, unless the user asks for more."""
BALL = "red_ball"
"""The id of the thing that is hidden, and that the shot must reveal."""

_BOX = "cardboard_box"
_BALL_LAST_SEEN = 28
"""The frame of the sample clip in which the ball is still seen, inside the open box."""
_BALL_BOUNDS = (90, 290, 210, 410)
"""Where the ball is in the first frame."""


@dataclass(frozen=True)
class Case:
    """A ball is shut in a box, and the next shot opens the box."""

    history: list[Picture]
    transition: Transition
    continuation: list[Picture]
    """A right next shot, which is the end of the history played backwards."""


def bundled_case(store: Store) -> Case:
    """Draws the case, and puts the pictures that its states refer to into the store."""
    history = list(sample.sample_clip())
    before = _shut_box(history, store)
    after = apply_changes(before, [Open(entity=_BOX)], "inferred")
    transition = build_transition(before, after, sample.PROMPT)
    return Case(history, transition, continuation=history[_BALL_LAST_SEEN:][::-1])


def _shut_box(history: list[Picture], store: Store) -> State:
    """Returns the state at the end of the history. Its reference and its tail reach the models as a user's would."""
    changes: list[Change] = [
        Add(entity=_BOX, name="cardboard box", type="container", appearance="", closure="closed"),
        Add(entity="green_bottle", name="green bottle", type="object", appearance=""),
        Add(entity=BALL, name="red ball", type="object", appearance=""),
        Move(entity=BALL, relation="inside", host=_BOX, visible=False),
    ]
    state = apply_changes(State(last_frame=store.put(history[-1]), turn=1), changes, "observed")
    reference = store.put(history[0].crop(_BALL_BOUNDS))
    state = state.with_entity(state.entity(BALL).shown_in(reference))
    tail_length = round(HISTORY_SECONDS * sample.FPS) + 1
    return with_ending(state, store, Ending(history[-tail_length:], sample.FPS))
