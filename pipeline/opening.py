"""Makes the first frame of an episode, or of a turn after a cut."""

from pathlib import Path

from PIL import Image

from ..backends.canvas import DEFAULT_SIZE
from ..backends.protocols import SILENT, Editor, Monitor
from ..errors import InputError
from ..media.images import Picture, Size, read_image
from ..scene.motion import render_still
from ..state.transition import Opening, build_edit_prompt
from .cache import Cache
from .capabilities import capabilities_of
from .stages import paint

_EDIT_IMAGE = "Edit Picture 1 so that this is true of it, and keep all else:"
_PAINT_SCENE = "Picture 1 is a plain 3D layout. Keep its camera and positions, and paint it as this finished scene:"
_REPLACE_BLANK = "Replace the blank Picture 1 with this scene:"
_BLANK_COLOUR = (96, 104, 120)


def blank_frame(size: Size) -> Picture:
    """Returns the plain picture that an editor is given when there is nothing to paint on."""
    return Image.new("RGB", size, _BLANK_COLOUR)


def first_frame(
    opening: Opening,
    cache: Cache,
    editor: Editor | None,
    seed: int,
    monitor: Monitor = SILENT,
    size: Size | None = None,
) -> Picture:
    """Returns a first frame made from the opening's image, or else its 3D scene, or else its description alone.

    An image or a scene is painted over only by an editor that makes finished pictures. An image keeps its own size.
    Anything else has `size`, which a caller who knows the renderer takes from that renderer's canvas.
    """
    size = size or DEFAULT_SIZE
    can_paint_over = editor is not None and capabilities_of(editor).can_carry_on
    if opening.image:
        base = read_image(Path(opening.image))
        task = _EDIT_IMAGE
        if opening.image_is_current or not can_paint_over:
            return base
    elif opening.scene:
        base = render_still(opening.scene, size)
        task = _PAINT_SCENE
        if not can_paint_over:
            return base
    else:
        base = blank_frame(size)
        task = _REPLACE_BLANK
    if editor is None:
        raise InputError("There is no image or scene to start from, so an editor is needed to paint the first frame.")

    monitor.report("Painting the first frame")
    instruction, references = build_edit_prompt(
        f"{task} {opening.description}", opening.references, editor.max_references
    )
    painted = paint(
        editor, cache, base, references, instruction, caption="", seed=seed, monitor=monitor, purpose="scene"
    )
    return cache.get(painted)
