"""Finds the keyframes that are pinned, and so are not painted: those that the user approved or supplied."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...backends.protocols import Editor
from ...errors import InputError
from ...media.images import read_image
from ...media.store import Store
from ...pipeline.capabilities import capabilities_of
from ...pipeline.loop import Backends
from ...state.state import State
from ..board import Panel, Storyboard
from ..directions import Direction
from ..project.boards import SavedShots
from ..script import Script

Locate = Callable[[str], Path]
"""Finds the file of a picture or a video that a direction names."""


@dataclass(frozen=True)
class Pins:
    """The hashes of one shot's pinned keyframes."""

    first: str | None = None
    between: tuple[str, ...] = ()
    """The keyframes inside a shot that has several steps."""
    end: str | None = None
    place: str | None = None
    """The picture of the place that an approved first frame was built on."""
    references: Mapping[str, str] = field(default_factory=dict)
    """The pictures that approved or chosen keyframes were painted from, by entity."""
    filmed: bool = False
    """Whether the shot's clip is settled already: a chosen take, or the user's own. Nothing of it is then painted."""
    as_filmed: Callable[[State, State], State] | None = None
    """If the user accepts what was filmed: takes the states before and after the shot, and corrects the second."""

    def originals_of(self, keyframes: Sequence[str]) -> dict[str, str]:
        """Returns the pinned picture behind each of the shot's keyframes that is a cropped or resized copy of one."""
        first, *later = keyframes
        pairs = [(first, self.first), *zip(later[:-1], self.between, strict=False)]
        if later:
            pairs.append((later[-1], self.end))
        return {frame: pinned for frame, pinned in pairs if pinned and pinned != frame}


def is_outgrown_draft(saved: Storyboard | Panel | None, editor: Editor | None) -> bool:
    """Returns whether the saved keyframes are only stand-ins, and this editor can paint finished ones."""
    if saved is None or editor is None:
        return False
    return capabilities_of(editor).can_carry_on and not capabilities_of(saved).can_carry_on


def find_pins(
    script: Script, directions: Sequence[Direction], saved: SavedShots, backends: Backends, folder: Path, locate: Locate
) -> tuple[list[Pins], list[str]]:
    """Returns each shot's pins, with their pictures put in the cache, and notes for the user.

    An approval pins the keyframes of the folder's earlier storyboard. A picture of the user's own goes before them.
    """
    cache = backends.cache
    notes = []
    earlier_panels = saved.panels
    if is_outgrown_draft(saved.board, backends.editor) and any(direction.approved for direction in directions):
        notes.append("The approved keyframes were a draft's, so they were painted anew. These are pinned from now on.")
        earlier_panels = {}

    all_pins = []
    for index, direction in enumerate(directions):
        panel = earlier_panels.get(index)
        approved = Pins()
        if direction.approved and is_outgrown_draft(panel, backends.editor):
            notes.append(f"Shot {index + 1} was approved as a draft, so it was painted anew. It is pinned from now on.")
        elif panel and direction.approved:
            cache.take_from(Store(folder), panel.held_frames())
            approved = _pins_of(panel)

        was_reworded = panel is not None and panel.written != script.shots[index].prompt
        overrides_script = direction.approved or direction.first or direction.end or direction.prompt
        if was_reworded and overrides_script:
            notes.append(f"Shot {index + 1} was reworded, but its earlier keyframes or prompt still hold. Release it.")

        try:
            all_pins.append(_with_own_pictures(approved, direction, cache, locate))
        except InputError as error:
            raise InputError(f"A keyframe of shot {index + 1}: {error}") from error
    return all_pins, notes


def _pins_of(panel: Panel) -> Pins:
    """Only a cut has a first frame of its own. Any other shot starts where the one before it ends."""
    first, *later = (panel.originals.get(frame, frame) for frame in panel.keyframes)
    return Pins(
        first=first if panel.cut else None,
        between=tuple(later[:-1]),
        end=later[-1] if later else None,
        place=panel.first_references.get(panel.place),
        references=panel.references,
    )


def _with_own_pictures(approved: Pins, direction: Direction, store: Store, locate: Locate) -> Pins:
    first = approved.first
    if direction.first:
        first = store.put(read_image(locate(direction.first)))
    end = approved.end
    if direction.end_frame is False:
        end = None
    elif direction.end:
        end = store.put(read_image(locate(direction.end)))
    # The keyframes in between lead to the approved end frame, and to no other.
    between = approved.between if end == approved.end else ()
    return replace(approved, first=first, between=between, end=end, place=None if direction.first else approved.place)
