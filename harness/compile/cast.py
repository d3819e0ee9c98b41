"""Links the members of a world's cast to the entities of a state, which keep their reference images."""

from ...state.state import State, new_id
from ...state.transition import ReferenceImage
from ..schema.variables import Ledger
from ..schema.world import World


def cast_entity_ids(world: World) -> dict[str, str]:
    """Returns the id of the entity that stands for each member of the cast, by the member's name."""
    entity_ids: dict[str, str] = {}
    for name in world.cast:
        entity_ids[name] = new_id(name, entity_ids.values())
    return entity_ids


def cast_references(world: World, state: State, ledger: Ledger) -> tuple[ReferenceImage, ...]:
    """Returns a reference image for each member of the cast who is present and has one in `state`."""
    entity_ids = cast_entity_ids(world)
    references = []
    for name in world.cast_present(ledger):
        entity = state.get(entity_ids[name])
        if entity and entity.references:
            frame = entity.references[0].frame
            references.append(ReferenceImage(entity=entity.id, label=f"the {entity.name}", frame=frame))
    return tuple(references)
