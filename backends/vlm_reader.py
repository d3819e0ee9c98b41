"""Feeds a transformers VLM one picture or run of text at a time, so that what it has read can be reused."""

import copy
import re
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from ..errors import ModelError
from ..media.images import Picture, image_hash, shrink
from .protocols import LONGEST_SIDE, Monitor, Part

KEPT_ENCODINGS = 48


@dataclass
class Cursor:
    """How far the model has read."""

    cache: Any = None
    position: int = 0

    def fork(self) -> "Cursor":
        # A copy, because recurrent layers (Qwen3.5) cannot be cropped back.
        return Cursor(copy.deepcopy(self.cache), self.position)


@dataclass(frozen=True)
class _Encoding:
    tokens: list[int]
    grid: torch.Tensor | None
    features: Any


class Reader:
    def __init__(self, folder: Path) -> None:
        from transformers import AutoProcessor

        self.processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
        self.tokenizer = self.processor.tokenizer
        if hasattr(self.processor.image_processor, "do_image_splitting"):
            self.processor.image_processor.do_image_splitting = False
        # A model that thinks first would put no answer in the next token's logits.
        self._switches = {"enable_thinking": False} if "enable_thinking" in str(self.processor.chat_template) else {}
        self._image_token = str(self.processor.image_token)
        self._control_tokens = re.compile("|".join(map(re.escape, self.tokenizer.get_added_vocab())))
        self._encodings: OrderedDict[str, _Encoding] = OrderedDict()

    def layout(self, parts: Sequence[Part]) -> list[str]:
        """The chat's text before each picture, and after the last."""
        content = [
            {"type": "text", "text": self._plain(part)} if isinstance(part, str) else {"type": "image"}
            for part in parts
        ]
        text = self.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True, tokenize=False, **self._switches
        )
        return str(text).split(self._image_token)

    def _plain(self, text: str) -> str:
        """Breaks up anything in a user's text that would be read as a control token."""
        return self._control_tokens.sub(lambda match: f"{match[0][0]} {match[0][1:]}", text)

    def forget(self) -> None:
        """Drop the kept encodings."""
        self._encodings.clear()

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False)

    def read(self, model: Any, cursor: Cursor, tokens: list[int], picture: Picture | None = None) -> torch.Tensor:
        """Advance over the tokens and then the picture, and return the logits for the next token."""
        inputs: dict[str, Any] = {}
        grid = None
        if picture is not None:
            encoding = self._encode(model, picture)
            tokens, grid = tokens + encoding.tokens, encoding.grid
            inputs["mm_encoder_outputs"] = {"image": _moved(encoding.features, model.device)}
        ids = torch.tensor([tokens])
        positions = _positions(model, ids, grid) + cursor.position
        output = model(
            input_ids=ids.to(model.device),
            position_ids=positions.to(model.device),
            cache=cursor.cache,
            use_cache=True,
            logits_to_keep=1,
            **inputs,
        )
        cursor.cache, cursor.position = output.cache, int(positions.max()) + 1
        return _checked(output.logits[0, -1])

    def read_each(self, model: Any, cursor: Cursor, runs: Sequence[list[int]]) -> torch.Tensor:
        """The next token's logits after each run, in one pass. Padding comes last, where nothing looks back at it."""
        cache, longest = cursor.fork().cache, max(map(len, runs))
        if cache is not None:
            cache.reorder_cache(torch.zeros(len(runs), dtype=torch.long, device=model.device))
        ids = torch.tensor([run + run[-1:] * (longest - len(run)) for run in runs])
        positions = _positions(model, ids, None) + cursor.position
        output = model(
            input_ids=ids.to(model.device),
            position_ids=positions.expand(*positions.shape[:-2], len(runs), -1).to(model.device),
            cache=cache,
            use_cache=cache is not None,
            logits_to_keep=torch.tensor([len(run) - 1 for run in runs], device=model.device),
        )
        return _checked(output.logits.diagonal().T)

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


def _checked(logits: torch.Tensor) -> torch.Tensor:
    if logits.isnan().any():
        raise ModelError("The VLM gave NaN logits. Load it without quantisation, or on another device.")
    return logits.float().cpu()


def _positions(model: Any, ids: torch.Tensor, grid: torch.Tensor | None) -> torch.Tensor:
    """From 0. Qwen's are on three axes, and a picture advances them by its side, not by its number of tokens."""
    if not hasattr(model.model, "get_rope_index"):
        return torch.arange(ids.shape[1])[None]
    if grid is None:
        return torch.arange(ids.shape[1]).expand(3, 1, -1)
    kinds = (ids == model.config.image_token_id).int()
    return model.model.get_rope_index(ids, mm_token_type_ids=kinds, image_grid_thw=grid)[0]


def _moved(value: Any, device: torch.device | str) -> Any:
    if isinstance(value, torch.Tensor):
        return value.to(device)
    if isinstance(value, list | tuple):
        return [_moved(item, device) for item in value]
    return type(value)(**{name: _moved(item, device) for name, item in value.items()})


@contextmanager
def cancellable(model: torch.nn.Module, monitor: Monitor) -> Iterator[None]:
    """Looks for a cancel before every layer, of the vision tower and the language model alike."""
    layers = [layer for stack in model.modules() if isinstance(stack, torch.nn.ModuleList) for layer in stack]
    hooks = [layer.register_forward_pre_hook(lambda *_: monitor.check_cancel()) for layer in layers]
    try:
        yield
    finally:
        for hook in hooks:
            hook.remove()
