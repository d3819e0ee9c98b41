"""Feeds a transformers VLM one picture at a time, and encodes each picture once."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from ...media.images import Picture, image_hash, shrink
from ..protocols import LONGEST_SIDE, Part
from .text_reader import Cursor, TextReader, advance, checked, positions_of

KEPT_ENCODINGS = 48


@dataclass(frozen=True)
class _Encoding:
    tokens: list[int]
    grid: torch.Tensor | None
    features: Any


class Reader(TextReader):
    def __init__(self, folder: Path) -> None:
        from transformers import AutoProcessor

        self.processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
        super().__init__(self.processor.tokenizer, self.processor)
        if hasattr(self.processor.image_processor, "do_image_splitting"):
            self.processor.image_processor.do_image_splitting = False
        self._image_token = str(self.processor.image_token)
        self._encodings: OrderedDict[str, _Encoding] = OrderedDict()

    def _content(self, text: str) -> Any:
        return [{"type": "text", "text": self._plain(text)}]

    def layout(self, parts: Sequence[Part]) -> list[str]:
        """The chat's text before each picture, and after the last."""
        content = [self._content(part)[0] if isinstance(part, str) else {"type": "image"} for part in parts]
        return self._formatted([{"role": "user", "content": content}]).split(self._image_token)

    def forget(self) -> None:
        """Drop the kept encodings."""
        self._encodings.clear()

    def read_picture(self, model: Any, cursor: Cursor, text: str, picture: Picture) -> None:
        """Advance over the text and then the picture."""
        encoding = self._encode(model, picture)
        features = {"image": _moved(encoding.features, model.device)}
        advance(model, cursor, self.tokens(text) + encoding.tokens, grid=encoding.grid, mm_encoder_outputs=features)

    def read_each(self, model: Any, cursor: Cursor, runs: Sequence[list[int]]) -> torch.Tensor:
        """The next token's logits after each run, in one pass. Padding comes last, where nothing looks back at it."""
        cache, longest = cursor.fork().cache, max(map(len, runs))
        if cache is not None:
            cache.reorder_cache(torch.zeros(len(runs), dtype=torch.long, device=model.device))
        ids = torch.tensor([run + run[-1:] * (longest - len(run)) for run in runs])
        positions = positions_of(model, ids, None) + cursor.position
        output = model(
            input_ids=ids.to(model.device),
            position_ids=positions.expand(*positions.shape[:-2], len(runs), -1).to(model.device),
            cache=cache,
            use_cache=cache is not None,
            logits_to_keep=torch.tensor([len(run) - 1 for run in runs], device=model.device),
        )
        return checked(output.logits.diagonal().T)

    def _encode(self, model: Any, picture: Picture) -> _Encoding:
        key = image_hash(picture)
        if key not in self._encodings:
            inputs = self.processor(
                text=self._image_token,
                images=[shrink(picture, LONGEST_SIDE)],
                add_special_tokens=False,
                return_tensors="pt",
            )
            names = ("pixel_values", "pixel_attention_mask", "image_grid_thw")
            pixels = {name: inputs[name].to(model.device) for name in names if name in inputs}
            features = model.model.get_image_features(**pixels, return_dict=True)
            # Held in RAM, so that evicting the model frees all of its GPU memory.
            self._encodings[key] = _Encoding(
                inputs["input_ids"][0].tolist(), inputs.get("image_grid_thw"), _moved(features, "cpu")
            )
            if len(self._encodings) > KEPT_ENCODINGS:
                self._encodings.popitem(last=False)
        self._encodings.move_to_end(key)
        return self._encodings[key]


def _moved(value: Any, device: torch.device | str) -> Any:
    if isinstance(value, torch.Tensor):
        return value.to(device)
    if isinstance(value, list | tuple):
        return [_moved(item, device) for item in value]
    return type(value)(**{name: _moved(item, device) for name, item in value.items()})
