"""An attention cache whose copies cost nothing, so that many questions can follow one prompt."""

import copy
from typing import Any

import torch
from transformers.cache_utils import DynamicLayer

_SPARE_TOKENS = 128


class InPlaceLayer(DynamicLayer):
    """Appends into spare room, where the library's copies everything for each token.

    Its copies share that room, so only the newest of them may be used.
    """

    def __init__(self, layer: DynamicLayer) -> None:
        self.__dict__.update(vars(layer))
        self._room = (self.keys, self.values)
        self._grow(_SPARE_TOKENS)

    def _grow(self, tokens: int) -> None:
        length = self.get_seq_length()
        keys, values = (torch.nn.functional.pad(each, (0, 0, 0, tokens)) for each in (self.keys, self.values))
        self._room = (keys, values)
        self._use(length)

    def _use(self, length: int) -> None:
        self.keys: torch.Tensor = self._room[0][..., :length, :]
        self.values: torch.Tensor = self._room[1][..., :length, :]

    def update(self, keys: torch.Tensor, values: torch.Tensor, *_: Any, **__: Any) -> tuple[torch.Tensor, torch.Tensor]:
        start = self.get_seq_length()
        end = start + keys.shape[-2]
        if end > self._room[0].shape[-2]:
            self._grow(end - start + _SPARE_TOKENS)
        self._room[0][..., start:end, :] = keys
        self._room[1][..., start:end, :] = values
        self._use(end)
        return self.keys, self.values

    def __deepcopy__(self, memo: dict[int, Any]) -> "InPlaceLayer":
        return copy.copy(self)


def share_between_copies(cache: Any) -> bool:
    """Changes each layer that can be changed. True if that is all of them, so that the cache can be cropped."""
    cache.layers[:] = [InPlaceLayer(layer) if type(layer) is DynamicLayer else layer for layer in cache.layers]
    return all(type(layer) is InPlaceLayer for layer in cache.layers)
