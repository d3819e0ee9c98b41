"""Gets a turn ready to be filmed, by giving it the cast's reference images and a first frame."""

from ...backends.protocols import SILENT, Editor, Monitor
from ...harness.compile.cast import cast_entity_ids
from ...harness.compile.opening import compile_opening
from ...harness.compile.scene_keyframes import in_filmed_place, view_at_start
from ...harness.schema.variables import Ledger
from ...harness.schema.world import World
from ...media.images import Size, read_image
from ...state.state import State
from ...state.transition import Transition
from ..cache import Cache
from ..opening import first_frame
from .turn import PendingTurn


def needs_first_frame(turn: PendingTurn) -> bool:
    """Returns whether a turn starts on a new frame, which is so if it is a cut or nothing was filmed before it."""
    return turn.result.cut or not turn.play.state.last_frame


def prepare_transition(
    turn: PendingTurn, cache: Cache, editor: Editor | None, monitor: Monitor = SILENT, size: Size | None = None
) -> Transition:
    """Returns a turn's transition, with a new first frame if it needs one.

    `size` is that of a new frame which does not come from an image file. Give the renderer's own, if it is known.
    """
    play = turn.play
    state = _with_cast_images(play.world, play.state, cache)
    if not needs_first_frame(turn):
        return play.transition(turn.result, state)

    ledger = in_filmed_place(turn.result, turn.result.before)
    opening = compile_opening(play.world, state, ledger, view_at_start(turn.result, play.view))
    frame = cache.put(first_frame(opening, cache, editor, play.game.seed, monitor, size))
    state = _with_frame_as_reference(play.world, state, ledger, frame)
    # Nothing is kept of the footage before, so the shot is the same whether or not that has been filmed yet.
    state = without_footage(state).but(last_frame=frame)
    transition = play.transition(turn.result, state)
    return transition.but(cut=True)


def without_footage(state: State) -> State:
    """Returns the part of a state that lasts across a cut."""
    return state.but(last_frame=None, anchor=None, tail=None, observations=(), notes=())


def _with_cast_images(world: World, state: State, cache: Cache) -> State:
    """Gives each member of the cast the image that the world file names for it, as its reference."""
    entity_ids = cast_entity_ids(world)
    for name, member in world.cast.items():
        if member.image:
            image = cache.put(read_image(world.image_path(member.image)))
            entity = state.entity(entity_ids[name])
            state = state.with_entity(entity.shown_in(image))
    return state


def _with_frame_as_reference(world: World, state: State, ledger: Ledger, frame: str) -> State:
    """Lets whoever is present, and has no reference yet, keep the look that they have in this frame."""
    entity_ids = cast_entity_ids(world)
    for name in world.cast_present(ledger):
        entity = state.entity(entity_ids[name])
        if not entity.references:
            state = state.with_entity(entity.shown_in(frame))
    return state
