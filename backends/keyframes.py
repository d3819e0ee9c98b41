"""Prepares the input pictures of editors and video models, for ComfyUI's recipes and diffusers' alike."""

from PIL import Image

from ..media.images import Picture, Size, cover, stretch
from ..scene.motion import depth_picture, render_staging
from .catalogue import Canvas
from .protocols import EditRequest, RenderRequest

_NEUTRAL_GREY = (128, 128, 128)


def edit_size(request: EditRequest, canvas: Canvas) -> Size:
    """Returns the size at which an editor paints this request."""
    size = canvas.size_for(request.frame.size)
    # Qwen's pipeline rounds the size that it is given once more, and the two sizes must agree.
    return canvas.size_for(size)


def edit_pictures(request: EditRequest, canvas: Canvas) -> list[Picture]:
    """Returns the frame, if there is one to edit, and then the references, each at a size that the editor accepts.

    The frame is stretched, never cropped, so that the edit maps back onto it exactly.
    """
    references = [cover(reference, canvas.size_for(reference.size)) for reference in request.references]
    if request.from_text:
        return references
    return [stretch(request.frame, edit_size(request, canvas)), *references]


def vace_controls(request: RenderRequest) -> tuple[list[Picture], list[bool]]:
    """Returns VACE's control video, and for each of its frames whether the model is to generate it.

    The opening frames and the last are kept as they are. Between them the video is the scene's depth, or else grey.
    """
    size = request.first.size
    opening = request.opening_frames
    new_count = request.length - len(opening)
    staging = request.followed_staging
    if staging:
        # The scene begins on the last of the opening frames, since those before it are dropped again.
        _, *scene_frames = (depth_picture(frame, staging) for frame in render_staging(staging, size, new_count + 1))
        frames = [*opening, *scene_frames]
    else:
        frames = [*opening, *[Image.new("RGB", size, _NEUTRAL_GREY)] * new_count]
    generate = [False] * len(opening) + [True] * new_count

    if request.last is not None:
        frames[-1] = request.last
        generate[-1] = False
    return frames, generate


def vace_strength(request: RenderRequest) -> float:
    """Returns the weight of VACE's control video. It weighs the keyframes too, so without depth it is always 1."""
    if request.followed_staging:
        return request.control_strength
    return 1.0
