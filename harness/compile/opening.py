"""Describes the first frame of a game, or of a shot after a cut, so that the pipeline can make it."""

from ...state.state import State
from ...state.transition import Opening
from ..schema.scene_schema import DEFAULT_VIEW
from ..schema.variables import Ledger
from ..schema.world import World
from .cast import cast_references
from .prompt_text import describe_setting, join_sentences


def compile_opening(world: World, state: State, ledger: Ledger, view: str = DEFAULT_VIEW) -> Opening:
    """Returns what a first frame for this ledger is made from. `state` has the cast's reference images."""
    place = str(ledger.get("place"))
    is_starting_place = world.start.get("place") == ledger.get("place")
    phrases = world.phrases(ledger)
    # The world's images and its description show the starting values, and go out of date when those look otherwise.
    looks_as_at_start = phrases == world.phrases({**world.start, "place": place})

    image_name = ""
    if place in world.places:
        image_name = world.places[place].image
    if not image_name and is_starting_place:
        image_name = world.image

    introduction = ""
    if is_starting_place and looks_as_at_start:
        introduction = world.description

    return Opening(
        description=join_sentences(introduction, describe_setting(world, ledger), *phrases),
        image=str(world.image_path(image_name)) if image_name else None,
        image_is_current=looks_as_at_start,
        scene=world.build_scene(ledger, view) if world.scene else None,
        references=cast_references(world, state, ledger),
    )
