"""The work of the render stage: builds a renderer's request, and calls it unless the cache has the take."""

import hashlib
from dataclasses import replace

from ..backends.catalogue import Canvas
from ..backends.protocols import SILENT, Monitor, Renderer, RenderRequest
from ..backends.video_prompts.plain import plain_prompt
from ..errors import InputError
from ..media.endings import Ending
from ..media.files import digest
from ..media.images import Picture, Size, cover, image_hash
from ..media.marks import is_storyboard
from ..media.voices import get_voice
from ..state.prompt_parts import PromptParts
from ..state.scene import Staging
from ..state.state import Tail
from .cache import Cache
from .capabilities import capabilities_of
from .joins.seams import ColourTarget
from .joins.tails import read_tail
from .record import Settings, Take
from .take_writer import TakeWriter

_STORYBOARD_AS_KEYFRAME = (
    "A draft storyboard cannot be a keyframe here: its captions would end up in the film. "
    "Use a real editor, or render without a future frame."
)


def render_take(
    renderer: Renderer,
    cache: Cache,
    first: Picture,
    last: Picture | None,
    prompt: str | PromptParts,
    settings: Settings,
    attempt: int = 0,
    monitor: Monitor = SILENT,
    staging: Staging | None = None,
    tail: Tail | None = None,
    colour_target: ColourTarget | None = None,
) -> Take:
    """Renders between two keyframes, or from the first alone, at the nearest size and length that the model allows.

    `tail` leads up to the first frame. With `colour_target` the seam is measured, and corrected if the settings say so.
    The keyframes are bare pictures that may come from anywhere, so this refuses a storyboard that would spoil the film.
    """
    if is_storyboard(first):
        raise InputError(_STORYBOARD_AS_KEYFRAME)
    canvas = renderer.canvas
    size = canvas.size_for(first.size, settings.width, settings.height)
    first = cover(first, size)
    before = None if tail is None else read_tail(cache, tail, canvas, size)
    lead_in = _lead_in(before, first, canvas)
    parts = PromptParts(action=prompt) if isinstance(prompt, str) else prompt
    request = RenderRequest(
        first=first,
        last=None if last is None else _fit_end_frame(last, size, renderer),
        prompt=plain_prompt(parts, canvas.silent),
        length=_rendered_length(canvas, settings, repeated_frames=len(lead_in.frames) - 1 if lead_in else 0),
        seed=settings.seed_for(attempt),
        staging=staging if renderer.takes_control else None,
        lead_in=tuple(lead_in.frames) if lead_in else (),
        lead_in_sound=lead_in.sound if lead_in else None,
        control_strength=settings.control_strength,
    )
    request = _in_renderers_terms(request, parts, renderer, cache)
    corrects_colour = settings.hold_colour and capabilities_of(renderer).can_correct_colour

    def render() -> dict[str, object]:
        writer = TakeWriter(renderer, request, settings.trim_to, before, colour_target, corrects_colour, cache)
        return writer.write(renderer.render(request, monitor)).model_dump()

    key = digest(_render_key(renderer, request), settings.trim_to, colour_target, corrects_colour)
    saved = cache.get_or_compute(key, render, cache.files_of_take)
    return Take.model_validate(saved).but(prompt=request.prompt)


def _in_renderers_terms(request: RenderRequest, parts: PromptParts, renderer: Renderer, cache: Cache) -> RenderRequest:
    """Returns the request with the pictures and voices that the renderer takes, and its own wording of the prompt."""
    parts = parts.within_limits(getattr(renderer, "max_references", 0), getattr(renderer, "max_voices", 0))
    request = replace(
        request,
        parts=parts,
        references=tuple(cache.get(picture) for picture in parts.pictures),
        voices=tuple(get_voice(cache, voice) for voice in parts.voices),
    )
    word_prompt = getattr(renderer, "word_prompt", None)
    if word_prompt is None:
        return request
    return replace(request, prompt=word_prompt(request))


def _lead_in(before: Ending | None, first: Picture, canvas: Canvas) -> Ending | None:
    """Returns the frames that the renderer takes of the clip before, or None if it is to have the first frame alone."""
    if before is None or not 1 < canvas.lead_in <= len(before.frames):
        return None
    lead_in = before.last(canvas.lead_in, canvas.fps, first.size)
    return Ending([*lead_in.frames[:-1], first], lead_in.fps, lead_in.sound)


def _rendered_length(canvas: Canvas, settings: Settings, repeated_frames: int) -> int:
    """Returns how many frames to ask for. Those that repeat the clip before come on top of the shot's own."""
    if settings.trim_to:
        return canvas.length_at_least(settings.trim_to + repeated_frames)
    own_length = canvas.length_for(settings.length)
    wanted = canvas.length_for(own_length + repeated_frames)
    if own_length <= canvas.max_length:
        # Only the user may take a clip past the model's limit.
        wanted = min(wanted, canvas.length_for(canvas.max_length))
    return max(wanted, canvas.length_at_least(repeated_frames + 2))


def _fit_end_frame(frame: Picture, size: Size, renderer: Renderer) -> Picture:
    if not is_storyboard(frame):
        return cover(frame, size)
    if not capabilities_of(renderer).can_contain_storyboard:
        raise InputError(_STORYBOARD_AS_KEYFRAME)
    return frame.resize(size)  # Cropping would cut off its caption and its stripe.


def _render_key(renderer: Renderer, request: RenderRequest) -> str:
    keyframes = [image_hash(frame) for frame in request.opening_frames]
    if request.last is not None:
        keyframes.append(image_hash(request.last))
    sound = None
    if request.lead_in_sound is not None:
        sound = hashlib.sha256(request.lead_in_sound.tobytes()).hexdigest()
    control = (request.staging.model_dump(), request.control_strength) if request.staging else None
    samples = (request.parts.pictures, request.parts.voices) if request.parts else None
    inputs = (keyframes, sound, request.prompt, request.length, request.seed, control, samples)
    return digest("render", renderer.identity, *inputs)
