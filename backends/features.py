"""The small models that memory scores are measured with: embeddings, Gram matrices, a detector and a segmenter.

Each model has a role in the catalogue, runs through transformers, and is loaded on first use.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from ..errors import InputError
from ..media.images import Picture
from .catalogue import catalogue
from .downloads import fingerprint, model_folder, require_complete_folder
from .model_errors import reporting_model_errors
from .protocols import SILENT, Monitor

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""

_MODEL_CLASSES = {"detector": "AutoModelForZeroShotObjectDetection", "segmenter": "Sam2Model"}
_ROLES_WITH_PROMPTS = ("detector", "segmenter", "text")
"""These take text, points or boxes as well as images, so an image processor is not enough for them."""
_DETECTION_THRESHOLD = 0.35
_STYLE_STAGES = 4


class MissingRequirement(InputError):
    """A model or an input that one dimension needs is not there. The other dimensions can still be measured."""

    def __init__(self, message: str, kind: Literal["model", "input"] = "input") -> None:
        super().__init__(message)
        self.kind = kind


def parse_model_overrides(lines: Sequence[str], folders: bool = True) -> dict[str, str]:
    """Returns the model that the user chose for each role, from lines such as 'ROLE=NAME' or 'ROLE=FOLDER'.

    Without `folders`, only names from the catalogue are accepted.
    """
    roles = catalogue().measures
    overrides = {}
    for line in lines:
        if not line.strip():
            continue
        role, _, source = (part.strip() for part in line.partition("="))
        if role not in roles or not source:
            raise InputError(f"'{line}' names no model. Write ROLE=NAME, with one of: {', '.join(roles)}.")
        if folders and Path(source).is_dir():
            source = str(require_complete_folder(Path(source)).resolve())
        else:
            catalogue().model(source, "feature")  # This refuses an unknown name.
        overrides[role] = source
    return overrides


class _LoadedModel(NamedTuple):
    processor: Any
    model: Any


class _Inference(NamedTuple):
    processor: Any
    inputs: Any
    output: Any


class FeatureModels:
    """Runs the feature models. `overrides` maps a role to the catalogue name or folder that replaces its default."""

    def __init__(self, overrides: Mapping[str, str] | None = None, monitor: Monitor = SILENT) -> None:
        self.sources = {role: entry.default for role, entry in catalogue().measures.items()}
        self.sources.update(overrides or {})
        self.used: dict[str, str] = {}
        """The name of the model for each role that has run."""
        self._monitor = monitor
        self._loaded: dict[tuple[str, str], _LoadedModel | MissingRequirement] = {}

    @property
    def identity(self) -> list[str]:
        """Returns what identifies each role's model in a cache key: its name, or its folder's fingerprint."""
        identities = []
        for source in self.sources.values():
            if source in catalogue().models:
                identities.append(source)
            else:
                identities.append(fingerprint(Path(source)))
        return identities

    def embed(self, pictures: Sequence[Picture], role: str = "features") -> np.ndarray:
        """Returns a unit vector for each picture. Those of the `text` role can be compared with `embed_texts`."""
        method = "get_image_features" if role == "text" else "forward"
        vectors = []
        for picture in pictures:
            output = self._run(role, {"images": [picture]}, method).output
            vectors.append(_unit_vector(output.pooler_output))
        return np.stack(vectors)

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """Returns a unit vector for each text."""
        max_length = self._model("text").model.config.text_config.max_position_embeddings
        vectors = []
        for text in texts:
            inputs = {"text": [text], "padding": "max_length", "truncation": True, "max_length": max_length}
            output = self._run("text", inputs, "get_text_features").output
            vectors.append(_unit_vector(output.pooler_output))
        return np.stack(vectors)

    def gram_matrices(self, picture: Picture) -> list[np.ndarray]:
        """Returns the Gram matrix of each early stage of a convolutional network, flattened to a unit vector."""
        output = self._run("style", {"images": [picture]}, output_hidden_states=True).output
        matrices = []
        for stage in output.hidden_states[:_STYLE_STAGES]:
            channels = stage[0].flatten(1)
            matrices.append(_unit_vector(channels @ channels.T))
        return matrices

    def detect(self, picture: Picture, name: str) -> Box | None:
        """Returns the likeliest box round the thing called `name`, or None if it is not in the picture."""
        inference = self._run("detector", {"images": [picture], "text": [[name.lower()]]})
        detections = inference.processor.post_process_grounded_object_detection(
            inference.output, threshold=_DETECTION_THRESHOLD, target_sizes=[(picture.height, picture.width)]
        )[0]
        if len(detections["scores"]) == 0:
            return None
        best = detections["scores"].argmax()
        return tuple(detections["boxes"][best].tolist())

    def segment_box(self, picture: Picture, box: Box) -> np.ndarray:
        """Returns the mask of the thing in a box."""
        return self._segment({"images": picture, "input_boxes": [[list(box)]]})

    def segment_point(self, picture: Picture, point: Sequence[float]) -> np.ndarray:
        """Returns the mask of the thing at a pixel."""
        return self._segment({"images": picture, "input_points": [[[list(point)]]]})

    def _segment(self, inputs: Mapping[str, Any]) -> np.ndarray:
        inference = self._run("segmenter", inputs, multimask_output=False)
        small_masks = inference.output.pred_masks.cpu()
        masks = inference.processor.post_process_masks(small_masks, inference.inputs["original_sizes"])[0]
        return masks[0, 0].numpy()

    def _run(self, role: str, inputs: Mapping[str, Any], method: str = "forward", **options: Any) -> _Inference:
        """Passes `inputs` through a role's processor, and calls a method of its model with them and `options`."""
        import torch

        processor, model = self._model(role)
        self._monitor.check_cancel()
        with reporting_model_errors(f"The {role} model", "Name a smaller one.", self._monitor), torch.inference_mode():
            tensors = processor(**inputs, return_tensors="pt").to(model.device)
            output = getattr(model, method)(**tensors, **options)
        return _Inference(processor, tensors, output)

    def _model(self, role: str) -> _LoadedModel:
        """Returns a role's model. Roles that name the same model share it, and a failed load is not tried again."""
        source = self.sources[role]
        model_class = _MODEL_CLASSES.get(role, "AutoModel")
        key = (source, model_class)
        if key not in self._loaded:
            self._loaded[key] = self._try_to_load(role, source, model_class)
        loaded = self._loaded[key]
        if isinstance(loaded, MissingRequirement):
            raise loaded
        self.used[role] = Path(source).name
        return loaded

    def _try_to_load(self, role: str, source: str, model_class: str) -> _LoadedModel | MissingRequirement:
        import transformers

        from .vlm.weights import best_device

        processor_class = "AutoProcessor" if role in _ROLES_WITH_PROMPTS else "AutoImageProcessor"
        try:
            folder = model_folder(source, "feature", self._monitor) if source in catalogue().models else Path(source)
            self._monitor.report(f"Loading {Path(source).name}")
            model = getattr(transformers, model_class).from_pretrained(
                folder, use_safetensors=True, trust_remote_code=False
            )
            processor = getattr(transformers, processor_class).from_pretrained(folder)
            return _LoadedModel(processor, model.to(best_device()).eval())
        except (InputError, OSError, ValueError, ImportError) as error:
            cause = str(error).strip().partition("\n")[0]
            message = f"Its {role} model is missing. {cause} Another can be named as {role}=FOLDER."
            return MissingRequirement(message, kind="model")


def _unit_vector(tensor: Any) -> np.ndarray:
    vector = tensor.flatten().float().cpu().numpy()
    length = np.linalg.norm(vector)
    if length == 0:
        return vector
    return vector / length
