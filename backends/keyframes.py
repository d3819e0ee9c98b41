"""How pictures are laid out for a model, natively and through diffusers alike."""

from PIL import Image

from ..media.images import Picture, cover, stretch
from ..scene.motion import depth_picture, perform
from .catalogue import Canvas
from .protocols import EditRequest, RenderRequest


def edit_pictures(request: EditRequest, canvas: Canvas) -> list[Picture]:
    """The frame, then the references. The frame is stretched, never cropped, so that it maps back exactly."""
    # Snapped twice, because Qwen's pipeline snaps what it is given once more, and the two sizes must agree.
    frame = stretch(request.frame, canvas.size_for(canvas.size_for(request.frame.size)))
    return [frame, *(cover(picture, canvas.size_for(picture.size)) for picture in request.references)]


def vace_controls(request: RenderRequest) -> tuple[list[Picture], list[bool]]:
    """VACE's control video, and for each frame whether the model is to paint it.

    Between the keyframes it is the scene's depth, or where there is no scene, grey.
    """
    if staging := request.staging:
        frames = [depth_picture(frame, staging) for frame in perform(staging, request.first.size, request.length)]
    else:
        frames = [Image.new("RGB", request.first.size, (128, 128, 128))] * request.length
    paint = [True] * request.length
    frames[0], paint[0] = request.first, False
    if request.last is not None:
        frames[-1], paint[-1] = request.last, False
    return frames, paint
