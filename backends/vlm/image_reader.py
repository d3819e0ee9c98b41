"""Feeds a transformers VLM one picture at a time, and runs its vision encoder only once for each picture."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from ...media.images import Picture, image_hash, shrink
from ..protocols import LONGEST_SIDE, Part
from .text_reader import Cursor, TextReader, advance, checked_logits, position_ids

MAX_CACHED_PICTURES = 48
_VISION_INPUTS = ("pixel_values", "pixel_attention_mask", "image_grid_thw")


@dataclass(frozen=True)
class _EncodedPicture:
    tokens: list[int]
    """The placeholder tokens that stand for the picture in the text."""
    grid: torch.Tensor | None
    """The picture's size in patches, for a model whose positions depend on it."""
    features: Any
    """The vision encoder's output."""


class ImageReader(TextReader):
    """A VLM's processor and chat template, with a cache of the pictures that it has encoded."""

    def __init__(self, folder: Path) -> None:
        from transformers import AutoProcessor

        self.processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
        super().__init__(self.processor.tokenizer, templater=self.processor)
        if hasattr(self.processor.image_processor, "do_image_splitting"):
            self.processor.image_processor.do_image_splitting = False
        self._image_token = str(self.processor.image_token)
        self._encoded_pictures: OrderedDict[str, _EncodedPicture] = OrderedDict()

    def _message_content(self, text: str) -> Any:
        return [self._content_item(text)]

    def _content_item(self, part: Part) -> dict[str, str]:
        if isinstance(part, str):
            return {"type": "text", "text": self._escape_control_tokens(part)}
        return {"type": "image"}

    def layout(self, parts: Sequence[Part]) -> list[str]:
        """Formats the parts as a chat, and returns its text before each picture and after the last."""
        content = [self._content_item(part) for part in parts]
        chat = self._apply_template([{"role": "user", "content": content}])
        return chat.split(self._image_token)

    def forget(self) -> None:
        """Empties the cache of encoded pictures."""
        self._encoded_pictures.clear()

    def read_picture(self, model: Any, cursor: Cursor, text: str, picture: Picture) -> None:
        """Advances the cursor over the text and then the picture."""
        encoded = self._cached_encoding(model, picture)
        tokens = self.tokens(text) + encoded.tokens
        features = {"image": _to_device(encoded.features, model.device)}
        advance(model, cursor, tokens, grid=encoded.grid, mm_encoder_outputs=features)

    def read_batch(self, model: Any, cursor: Cursor, sequences: Sequence[list[int]]) -> torch.Tensor:
        """Returns the next token's logits after each of several continuations of the cursor, from one pass."""
        batch_size = len(sequences)
        cache = cursor.fork().cache
        if cache is not None:
            # Taking row 0 for every row repeats the cache across the batch.
            cache.reorder_cache(torch.zeros(batch_size, dtype=torch.long, device=model.device))

        ids = torch.tensor(_pad_to_longest(sequences))
        positions = position_ids(model, ids, grid=None) + cursor.position
        positions = positions.expand(*positions.shape[:-2], batch_size, -1)
        last_indices = [len(sequence) - 1 for sequence in sequences]
        output = model(
            input_ids=ids.to(model.device),
            position_ids=positions.to(model.device),
            cache=cache,
            use_cache=cache is not None,
            logits_to_keep=torch.tensor(last_indices, device=model.device),
        )
        # Every sequence has logits at all of those indices, and the diagonal holds each at its own.
        return checked_logits(output.logits.diagonal().T)

    def _cached_encoding(self, model: Any, picture: Picture) -> _EncodedPicture:
        key = image_hash(picture)
        if key not in self._encoded_pictures:
            self._encoded_pictures[key] = self._encode(model, picture)
            if len(self._encoded_pictures) > MAX_CACHED_PICTURES:
                self._encoded_pictures.popitem(last=False)
        self._encoded_pictures.move_to_end(key)
        return self._encoded_pictures[key]

    def _encode(self, model: Any, picture: Picture) -> _EncodedPicture:
        inputs = self.processor(
            text=self._image_token,
            images=[shrink(picture, LONGEST_SIDE)],
            add_special_tokens=False,
            return_tensors="pt",
        )
        vision_inputs = {name: inputs[name].to(model.device) for name in _VISION_INPUTS if name in inputs}
        features = model.model.get_image_features(**vision_inputs, return_dict=True)
        return _EncodedPicture(
            tokens=inputs["input_ids"][0].tolist(),
            grid=inputs.get("image_grid_thw"),
            # Held in RAM, so that evicting the model frees all of its GPU memory.
            features=_to_device(features, "cpu"),
        )


def _pad_to_longest(sequences: Sequence[list[int]]) -> list[list[int]]:
    """Repeats each sequence's last token. The padding comes last, where no real token attends to it."""
    longest = max(len(sequence) for sequence in sequences)
    padded = []
    for sequence in sequences:
        padding = sequence[-1:] * (longest - len(sequence))
        padded.append(sequence + padding)
    return padded


def _to_device(value: Any, device: torch.device | str) -> Any:
    """Moves a tensor, or all the tensors in a list or in a transformers output."""
    if isinstance(value, torch.Tensor):
        return value.to(device)
    if isinstance(value, list | tuple):
        return [_to_device(item, device) for item in value]
    fields = {name: _to_device(item, device) for name, item in value.items()}
    return type(value)(**fields)
