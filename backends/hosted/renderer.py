"""The `Renderer` that DashScope's Wan video models make."""

import re
from typing import Any

from ...media.files import digest
from ...media.images import image_hash
from ...media.store import Store
from ..external.results import ReturnedClip
from ..protocols import Announcement, Monitor, Rendering, RenderRequest
from ..remote.profiles import HostedProfile
from ..video_prompts.plain import plain_prompt
from .client import HostedClient, PaidRequest
from .models import SEED_COUNT, video_canvas, video_models
from .pictures import encode_picture

_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\n")


class HostedRenderer:
    """Renders with the model that a profile names. Each new clip is one paid call, whatever its length."""

    draft = False
    remote = True
    paid = True
    takes_control = False

    def __init__(self, profile: HostedProfile, cache: Store) -> None:
        self._models = video_models(profile)
        self.name = f"{' or '.join(self._models)} (profile {profile.name})"
        self.identity = profile.identity
        self.canvas = video_canvas(profile)
        self._profile = profile
        self._client = HostedClient(profile, self.name, cache)

    def word_prompt(self, request: RenderRequest) -> str:
        """Returns a prompt that the service reads whole. It would cut off a long one's end, which has the ending."""
        limit = self._models[self._model_name(request)].max_prompt_length
        prompt = request.prompt
        if len(prompt) > limit and request.parts:
            prompt = plain_prompt(request.parts.but(setting="", style=""), silent=True)
        return _without_middle(prompt, limit)

    def is_submitted(self, request: RenderRequest) -> bool:
        """Returns whether this request has been sent already, and will not be paid for again."""
        return self._client.is_submitted(self._paid_request(request))

    def render(self, request: RenderRequest, monitor: Monitor) -> Rendering:
        """Returns the service's whole clip, at the size and with the number of frames that were asked for."""
        whole_prompt = plain_prompt(request.parts, silent=True) if request.parts else request.prompt
        sent_length = len(self.word_prompt(request))
        if sent_length < len(whole_prompt):
            shortening = f"is shortened from {len(whole_prompt):,} characters to {sent_length}"
            monitor.report(Announcement(f"A prompt {shortening}, so that {self.name} reads its ending."))
        clip = self._client.result_of(self._paid_request(request), monitor)
        return Rendering(ReturnedClip.of(clip).fitted_frames(request.first.size, request.length))

    def _model_name(self, request: RenderRequest) -> str:
        if request.last is None and self._profile.first_frame_model:
            return self._profile.first_frame_model
        return self._profile.model

    def _paid_request(self, request: RenderRequest) -> PaidRequest:
        name = self._model_name(request)
        keyframes = [image_hash(frame) for frame in (request.first, request.last) if frame is not None]
        settings = (name, self._profile.resolution, self._profile.extra)
        key = digest(settings, keyframes, self.word_prompt(request), request.seed % SEED_COUNT)
        return PaidRequest(key, name, self._models[name].path, lambda: self._body(request), "clip")

    def _body(self, request: RenderRequest) -> dict[str, Any]:
        name = self._model_name(request)
        inputs = {
            "prompt": self.word_prompt(request),
            self._models[name].first_frame_field: encode_picture(request.first),
        }
        if request.last is not None:
            inputs["last_frame_url"] = encode_picture(request.last)
        parameters = {
            "resolution": self._profile.resolution,
            "seed": request.seed % SEED_COUNT,
            "prompt_extend": False,
            "watermark": False,
        }
        return {"model": name, "input": inputs, "parameters": {**parameters, **self._profile.extra}}


def _without_middle(text: str, limit: int) -> str:
    """Returns a text within the limit, made of its start and its end, and cut between sentences where it can be."""
    if len(text) <= limit:
        return text
    breaks = list(_SENTENCE_BREAK.finditer(text))
    earliest_tail = len(text) - limit // 2
    tail_starts = [found.end() for found in breaks if earliest_tail <= found.end() < len(text)]
    tail = text[min(tail_starts, default=earliest_tail) :]
    room = limit - len(tail) - 1
    head_ends = [found.start() for found in breaks if room // 2 <= found.start() <= room]
    return f"{text[: max(head_ends, default=room)]} {tail}"
