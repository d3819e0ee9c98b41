"""The small models that measure a video, through transformers. Each loads on first use."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..media.images import Picture
from .catalogue import catalogue
from .downloads import fingerprint, locate, require_folder
from .model_errors import model_faults
from .protocols import SILENT, Monitor

Box = tuple[float, float, float, float]
_CLASSES = {"detector": "AutoModelForZeroShotObjectDetection", "segmenter": "Sam2Model"}
_FOUND = 0.35


class Lacking(InputError):
    """A model or an input that one measure needs is not there. The others go on."""

    def __init__(self, message: str, model: bool = False) -> None:
        super().__init__(message)
        self.model = model


def read_swaps(lines: Sequence[str], folders: bool = True) -> dict[str, str]:
    """From 'ROLE=NAME' or 'ROLE=FOLDER'."""
    swaps, roles = {}, catalogue().measures
    for line in filter(str.strip, lines):
        role, _, source = (part.strip() for part in line.partition("="))
        if role not in roles or not source:
            raise InputError(f"'{line}' names no model. Write ROLE=NAME, with one of: {', '.join(roles)}.")
        if folders and Path(source).is_dir():
            source = str(require_folder(Path(source)).resolve())
        else:
            catalogue().model(source, "feature")
        swaps[role] = source
    return swaps


class Features:
    def __init__(self, swaps: Mapping[str, str] | None = None, monitor: Monitor = SILENT) -> None:
        self.sources = {role: entry.default for role, entry in catalogue().measures.items()} | dict(swaps or {})
        self.used: dict[str, str] = {}
        self._monitor, self._loaded = monitor, dict[tuple[str, str], Any]()

    @property
    def identity(self) -> list[str]:
        return [name if name in catalogue().models else fingerprint(Path(name)) for name in self.sources.values()]

    def _load(self, role: str) -> tuple[Any, Any]:
        import transformers

        from .vlm.weights import best_device

        source, kind = self.sources[role], _CLASSES.get(role, "AutoModel")
        if (source, kind) not in self._loaded:
            try:
                folder = locate(source, "feature", self._monitor) if source in catalogue().models else Path(source)
                self._monitor.report(f"Loading {Path(source).name}")
                processor = "AutoProcessor" if role in ("detector", "segmenter", "text") else "AutoImageProcessor"
                model = getattr(transformers, kind).from_pretrained(
                    folder, use_safetensors=True, trust_remote_code=False
                )
                loaded: Any = getattr(transformers, processor).from_pretrained(folder), model.to(best_device()).eval()
            except (InputError, OSError, ValueError, ImportError) as error:
                cause = str(error).strip().partition("\n")[0]
                loaded = Lacking(f"Its {role} model is missing. {cause} Another can be named as {role}=FOLDER.", True)
            self._loaded[source, kind] = loaded
        if isinstance(found := self._loaded[source, kind], Lacking):
            raise found
        self.used[role] = Path(source).name
        return found

    def _run(self, role: str, method: str = "forward", options: Any = None, **inputs: Any) -> tuple[Any, Any, Any]:
        import torch

        processor, model = self._load(role)
        self._monitor.check_cancel()
        with model_faults(f"The {role} model", "Name a smaller one.", self._monitor), torch.inference_mode():
            batch = processor(**inputs, return_tensors="pt").to(model.device)
            return processor, batch, getattr(model, method)(**batch, **(options or {}))

    def embed(self, pictures: Sequence[Picture], role: str = "features") -> np.ndarray:
        """Unit vectors. The `text` role's can be compared with `embed_texts`."""
        method = "get_image_features" if role == "text" else "forward"
        return np.stack([_unit(self._run(role, method, images=[picture])[2].pooler_output) for picture in pictures])

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        length = self._load("text")[1].config.text_config.max_position_embeddings
        fit = {"padding": "max_length", "truncation": True, "max_length": length}
        return np.stack(
            [_unit(self._run("text", "get_text_features", text=[text], **fit)[2].pooler_output) for text in texts]
        )

    def grams(self, picture: Picture) -> list[np.ndarray]:
        """The unit Gram matrix of each stage of a convolutional network."""
        stages = self._run("style", options={"output_hidden_states": True}, images=[picture])[2].hidden_states
        return [_unit(flat @ flat.T) for flat in (stage[0].flatten(1) for stage in stages[:4])]

    def find(self, picture: Picture, name: str) -> Box | None:
        processor, _, output = self._run("detector", images=[picture], text=[[name.lower()]])
        found = processor.post_process_grounded_object_detection(
            output, threshold=_FOUND, target_sizes=[picture.size[::-1]]
        )[0]
        return tuple(found["boxes"][found["scores"].argmax()].tolist()) if len(found["scores"]) else None

    def mask(self, picture: Picture, place: Sequence[float]) -> np.ndarray:
        """Of the thing in a box, or at a point."""
        prompt = {"input_boxes": [[list(place)]]} if len(place) == 4 else {"input_points": [[[list(place)]]]}
        processor, batch, output = self._run("segmenter", options={"multimask_output": False}, images=picture, **prompt)
        return processor.post_process_masks(output.pred_masks.cpu(), batch["original_sizes"])[0][0, 0].numpy()


def _unit(tensor: Any) -> np.ndarray:
    vector = tensor.flatten().float().cpu().numpy()
    return vector / (np.linalg.norm(vector) or 1)
