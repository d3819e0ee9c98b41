"""Makes the first frame of an episode, or of a turn after a cut."""

from pathlib import Path

from PIL import Image

from ..backends.canvas import DEFAULT_SIZE
from ..backends.protocols import SILENT, Editor, Monitor, dialect_of
from ..errors import InputError
from ..media.images import Picture, Size, read_image
from ..scene.motion import render_still
from ..state.transition import Opening, build_edit_prompt
from .cache import Cache
from .capabilities import capabilities_of
from .stages import paint

_EDIT_IMAGE = "Edit {frame} so that this is true of it, and keep all else:"
_PAINT_SCENE = "{frame} is a plain 3D layout. Keep its camera and positions, and paint it as this finished scene:"
_REPLACE_BLANK = "Replace the blank {frame} with this scene:"
_FROM_TEXT = "A picture of this scene:"
_BLANK_COLOUR = (96, 104, 120)


def blank_frame(size: Size) -> Picture:
    """Returns the plain picture that stands for nothing to paint on. It is edited only if text alone will not do."""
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
    from_text = False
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
        from_text = editor is not None and dialect_of(editor).paints_from_text
        task = _FROM_TEXT if from_text else _REPLACE_BLANK
    if editor is None:
        raise InputError("There is no image or scene to start from, so an editor is needed to paint the first frame.")

    monitor.report("Painting the first frame")
    dialect = dialect_of(editor)
    instruction = f"{task.format(frame=dialect.frame)} {opening.description}"
    instruction, references = build_edit_prompt(
        instruction, opening.references, editor.max_references, dialect=dialect, from_text=from_text
    )
    painted = paint(
        editor,
        cache,
        base,
        references,
        instruction,
        caption="",
        seed=seed,
        monitor=monitor,
        purpose="scene",
        from_text=from_text,
    )
    return cache.get(painted)
