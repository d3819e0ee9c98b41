"""Prepares the input pictures of editors and video models, for ComfyUI's recipes and diffusers' alike."""

from PIL import Image

from ..media.images import Picture, cover, stretch
from ..scene.motion import depth_picture, render_staging
from .catalogue import Canvas
from .protocols import EditRequest, RenderRequest

_NEUTRAL_GREY = (128, 128, 128)


def edit_pictures(request: EditRequest, canvas: Canvas) -> list[Picture]:
    """Returns the frame and then the references, each at a size that the editor accepts.

    The frame is stretched, never cropped, so that the edit maps back onto it exactly.
    """
    frame_size = canvas.size_for(request.frame.size)
    # Qwen's pipeline rounds the size that it is given once more, and the two sizes must agree.
    frame_size = canvas.size_for(frame_size)
    frame = stretch(request.frame, frame_size)
    references = [cover(reference, canvas.size_for(reference.size)) for reference in request.references]
    return [frame, *references]


def vace_controls(request: RenderRequest) -> tuple[list[Picture], list[bool]]:
    """Returns VACE's control video, and for each of its frames whether the model is to generate it.

    The keyframes are kept as they are. Between them the video is the scene's depth, or grey if there is no scene.
    """
    size = request.first.size
    staging = request.staging
    if staging:
        frames = [depth_picture(frame, staging) for frame in render_staging(staging, size, request.length)]
    else:
        frames = [Image.new("RGB", size, _NEUTRAL_GREY)] * request.length
    generate = [True] * request.length

    frames[0] = request.first
    generate[0] = False
    if request.last is not None:
        frames[-1] = request.last
        generate[-1] = False
    return frames, generate
