"""The `Editor` that DashScope's Wan image models make."""

from typing import Any

from ...errors import ModelError
from ...media.files import digest
from ...media.images import Picture, image_hash, read_image, stretch
from ...media.store import Store
from ...state.editor_dialect import EditorDialect
from ..protocols import EditRequest, Monitor
from ..remote.profiles import HostedProfile
from .client import HostedClient, PaidRequest
from .models import IMAGE_CANVAS, SEED_COUNT, image_model
from .pictures import allowed_shape, encode_picture, padded_to_shape


class HostedEditor:
    """Paints with the model that a profile names. Each new picture is one paid call."""

    draft = False
    remote = True
    paid = True
    dialect = EditorDialect(picture_name="image {number}", paints_from_text=True)

    def __init__(self, profile: HostedProfile, cache: Store) -> None:
        self._model = image_model(profile)
        self.name = f"{profile.model} (profile {profile.name})"
        self.identity = profile.identity
        self.max_references = self._model.max_pictures - 1
        self._profile = profile
        self._client = HostedClient(profile, self.name, cache)

    def is_submitted(self, request: EditRequest) -> bool:
        """Returns whether this request has been sent already, and will not be paid for again."""
        return self._client.is_submitted(self._paid_request(request))

    def edit(self, request: EditRequest, monitor: Monitor) -> Picture:
        """Returns the edited frame, at the size that it came in."""
        limit = self._model.max_prompt_length
        if len(request.instruction) > limit:
            raise ModelError(
                f"{self.name} reads {limit:,} characters, and this instruction has {len(request.instruction):,}. "
                "Shorten the shot's text."
            )
        painted = self._client.result_of(self._paid_request(request), monitor)
        return stretch(read_image(painted), request.frame.size)

    def _paid_request(self, request: EditRequest) -> PaidRequest:
        pictures = [image_hash(picture) for picture in (request.frame, *request.references)]
        key = digest(self.identity, pictures, request.from_text, request.instruction, request.seed % SEED_COUNT)
        return PaidRequest(key, self._profile.model, self._model.path, lambda: self._body(request), "picture")

    def _body(self, request: EditRequest) -> dict[str, Any]:
        shape = allowed_shape(IMAGE_CANVAS.size_for(allowed_shape(request.frame.size)))
        pictures = [padded_to_shape(reference, allowed_shape(reference.size)) for reference in request.references[:-1]]
        if request.references:
            # The service can take the result's proportions from the last picture, and the frame must come first.
            pictures.append(padded_to_shape(request.references[-1], shape))
        if not request.from_text:
            pictures.insert(0, request.frame)

        content = [{"image": encode_picture(picture)} for picture in pictures]
        content.append({"text": request.instruction})
        width, height = shape
        parameters = {"size": f"{width}*{height}", "n": 1, "seed": request.seed % SEED_COUNT, "watermark": False}
        if not pictures:
            parameters["thinking_mode"] = False  # It reasons about a prompt that comes without a picture.
        return {
            "model": self._profile.model,
            "input": {"messages": [{"role": "user", "content": content}]},
            "parameters": {**parameters, **self._profile.extra},
        }
