"""The DashScope models that a profile can name, with the endpoints and limits that their API references give."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from ...errors import InputError
from ..catalogue import Canvas
from ..remote.profiles import HostedProfile, Resolution

SEED_COUNT = 2**31
"""A seed must be below this."""
MIN_INPUT_SIDE = 240
MAX_INPUT_ASPECT = 8
"""No side of a picture may be more than so many times the other."""
IMAGE_CANVAS = Canvas(width=1024, height=1024, multiple=16)
"""The service paints from 768 x 768 to 2048 x 2048 pixels in all. This area is its size '1K'."""

_CLIP_SECONDS = 5
_FPS = 30
_SIZES: dict[Resolution, tuple[int, int]] = {"480P": (832, 480), "720P": (1280, 720), "1080P": (1920, 1080)}
_OWN_PARAMETERS = ("n", "enable_sequential", "size", "resolution", "duration", "seed")
"""A profile's `extra` may not set these, since the count of paid calls or the fitting of a result depends on them."""


@dataclass(frozen=True)
class ImageModel:
    """A model that edits a picture, or paints one from text."""

    path: str = "/services/aigc/image-generation/generation"
    max_pictures: int = 9
    max_prompt_length: int = 5000


@dataclass(frozen=True)
class VideoModel:
    """A model that makes a silent clip of five seconds."""

    path: str
    first_frame_field: str
    resolutions: tuple[Resolution, ...]
    max_prompt_length: int = 800


_KEYFRAME_PATH = "/services/aigc/image2video/video-synthesis"
_FIRST_FRAME_PATH = "/services/aigc/video-generation/video-synthesis"

IMAGE_MODELS = {"wan2.7-image": ImageModel(), "wan2.7-image-pro": ImageModel()}
KEYFRAME_MODELS = {
    "wan2.2-kf2v-flash": VideoModel(_KEYFRAME_PATH, "first_frame_url", ("480P", "720P", "1080P")),
}
FIRST_FRAME_MODELS = {
    "wan2.2-i2v-plus": VideoModel(_FIRST_FRAME_PATH, "img_url", ("480P", "1080P")),
    "wan2.2-i2v-flash": VideoModel(_FIRST_FRAME_PATH, "img_url", ("480P", "720P", "1080P")),
}

_Model = TypeVar("_Model")


def image_model(profile: HostedProfile) -> ImageModel:
    """Returns the model of an editor's profile. Raises InputError if the profile is not an editor's."""
    model = _find(IMAGE_MODELS, profile.model, profile, "an editor's model")
    renderer_keys = profile.model_fields_set & {"resolution", "first_frame_model"}
    if renderer_keys:
        raise InputError(f"The profile '{profile.name}' sets {min(renderer_keys)}, which only a renderer has.")
    _check_extra(profile)
    return model


def video_models(profile: HostedProfile) -> dict[str, VideoModel]:
    """Returns the models of a renderer's profile by name. Raises InputError if the profile is not a renderer's."""
    models = {profile.model: _find(KEYFRAME_MODELS, profile.model, profile, "a renderer's model")}
    name = profile.first_frame_model
    if name:
        models[name] = _find(FIRST_FRAME_MODELS, name, profile, "first_frame_model")
    for name, model in models.items():
        if profile.resolution not in model.resolutions:
            raise InputError(
                f"The profile '{profile.name}' asks for {profile.resolution}, which {name} does not make. "
                f"Choose from: {', '.join(model.resolutions)}."
            )
    _check_extra(profile)
    return models


def video_canvas(profile: HostedProfile) -> Canvas:
    """Returns a hosted renderer's canvas. Any size and length will do, since the service's clip is fitted to them."""
    width, height = _SIZES[profile.resolution]
    length = _CLIP_SECONDS * _FPS + 1
    return Canvas(width=width, height=height, multiple=2, length=length, max_length=length, fps=_FPS, silent=True)


def hosted_settings(profile: HostedProfile) -> list[str]:
    """Returns what a report says of a profile: its models, and the settings that its results depend on."""
    settings = [profile.model]
    if profile.first_frame_model:
        settings.append(profile.first_frame_model)
    if profile.model in KEYFRAME_MODELS:
        settings.append(profile.resolution)
    settings += [f"{name}={json.dumps(value)}" for name, value in sorted(profile.extra.items())]
    return settings


def _find(models: Mapping[str, _Model], name: str, profile: HostedProfile, purpose: str) -> _Model:
    if name not in models:
        raise InputError(
            f"The profile '{profile.name}' names {name}, and {purpose} must be one of: {', '.join(models)}."
        )
    return models[name]


def _check_extra(profile: HostedProfile) -> None:
    for name in _OWN_PARAMETERS:
        if name in profile.extra:
            raise InputError(f"The profile '{profile.name}' has {name} in its extra. WorldState sets that; remove it.")
