"""Each entity's own picture. It shows nothing else, so using it brings no stranger into a shot."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from PIL import Image

from ..backends.protocols import Editor, Monitor
from ..pipeline.cache import Cache
from ..pipeline.stages import paint
from ..state.state import Entity, Reference, State
from ..state.words import described, sentence

_BLANK = Image.new("RGB", (512, 512), (226, 226, 226))
_NEW = "Replace the blank Picture 1 with a picture of this alone, whole, on a plain background: {what}"
_PICKED = "From Picture 1, show only this, whole and unchanged, on a plain background: {what}"
_CHANGED = "Edit Picture 1 to show it as it is now, and keep its identity: {what}"


@dataclass
class Portraits:
    editor: Editor
    cache: Cache
    style: str
    seed: int
    monitor: Monitor
    given: dict[str, str]
    """The user's pictures, by entity."""
    _originals: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Each entity's first picture, and how it looked then."""

    def of(self, entity: Entity) -> str:
        """As it is now. A changed look is painted from the original, never from another change, so nothing drifts."""
        look = described(entity)
        if entity.id not in self._originals:
            self._originals[entity.id] = self.given.get(entity.id) or self._first(entity, look), look
        original, was = self._originals[entity.id]
        return original if look == was else self._paint(original, _CHANGED, look)

    def _first(self, entity: Entity, look: str) -> str:
        if entity.part_of in self._originals:
            return self._paint(self._originals[str(entity.part_of)][0], _CHANGED, look)
        seen = entity.references[0].frame if entity.references else None
        return self._paint(seen, _PICKED if seen else _NEW, look)

    def _paint(self, base: str | None, task: str, look: str) -> str:
        self.monitor.report(f"Picture of {look}")
        instruction = f"{task.format(what=sentence(look))} {'' if base else sentence(self.style)}".strip()
        picture = self.cache.get(base) if base else _BLANK
        return paint(self.editor, self.cache, picture, [], instruction, look, self.seed, self.monitor, "portrait")

    def attach_references(self, state: State, keys: Iterable[str], earlier: State | None = None) -> State:
        """The state with these entities' pictures as their references: as in `earlier`, for those that it has."""
        for key in keys:
            entity = state.entity(key)
            old = (earlier.get(key) if earlier else None) or entity
            reference = Reference(frame=self.of(old), stale=described(old) != described(entity))
            state = state.with_entity(entity.but(references=(reference,)))
        return state
