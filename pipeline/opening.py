"""The first frame of a film, or of a shot after a cut."""

from pathlib import Path

from PIL import Image

from ..backends.catalogue import catalogue
from ..backends.protocols import SILENT, Editor, Monitor
from ..errors import InputError
from ..media.images import Picture, Size, read_image
from ..scene.motion import still
from ..state.transition import Opening, brief
from .cache import Cache
from .stages import paint

_FROM_IMAGE = "Edit Picture 1 so that this is true of it, and keep all else:"
_FROM_SCENE = "Picture 1 is a plain 3D layout. Keep its camera and positions, and paint it as this finished scene:"
_FROM_NOTHING = "Replace the blank Picture 1 with this scene:"
_BLANK = (96, 104, 120)


def first_frame(
    opening: Opening,
    cache: Cache,
    editor: Editor | None,
    seed: int,
    monitor: Monitor = SILENT,
    size: Size | None = None,
) -> Picture:
    """The given image, else the 3D scene, else a blank; a real editor paints over whichever needs it."""
    canvas = catalogue().model("draft-renderer").canvas
    size = size or (canvas.width, canvas.height)
    if opening.image:
        base, lead = read_image(Path(opening.image)), _FROM_IMAGE
    elif opening.scene:
        base, lead = still(opening.scene, size), _FROM_SCENE
    elif editor is None:
        raise InputError("There is no image or scene to start from, so an editor is needed to paint the first frame.")
    else:
        base, lead = Image.new("RGB", size, _BLANK), _FROM_NOTHING
    if editor is None or (editor.draft and lead != _FROM_NOTHING) or (opening.image and opening.image_is_current):
        return base
    monitor.report("Painting the first frame")
    instruction, references = brief(f"{lead} {opening.description}", opening.references, editor.max_references)
    return cache.get(paint(editor, cache, base, references, instruction, "", seed, monitor, "scene"))
