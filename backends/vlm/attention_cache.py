"""An attention (key-value) cache whose copies cost nothing, so that many questions can follow one prompt."""

import copy
from typing import Any

import torch
from transformers.cache_utils import DynamicLayer

_SPARE_TOKENS = 128
_TOKEN_AXIS = -2


class InPlaceLayer(DynamicLayer):
    """One layer's cache, which appends into a buffer where the library's copies everything for each token.

    Its copies share that buffer, so only the newest of them may be used.
    """

    def __init__(self, layer: DynamicLayer) -> None:
        self.__dict__.update(vars(layer))
        self._grow(_SPARE_TOKENS)

    def _grow(self, spare_tokens: int) -> None:
        """Moves the contents into new buffers that have room for this many more tokens."""
        length = self.get_seq_length()
        padding = (0, 0, 0, spare_tokens)  # At the end of the token axis.
        self._key_buffer = torch.nn.functional.pad(self.keys, padding)
        self._value_buffer = torch.nn.functional.pad(self.values, padding)
        self._set_length(length)

    def _set_length(self, length: int) -> None:
        self.keys: torch.Tensor = self._key_buffer[..., :length, :]
        self.values: torch.Tensor = self._value_buffer[..., :length, :]

    def update(self, keys: torch.Tensor, values: torch.Tensor, *_: Any, **__: Any) -> tuple[torch.Tensor, torch.Tensor]:
        """Appends the keys and values of new tokens, and returns those of all tokens."""
        new_tokens = keys.shape[_TOKEN_AXIS]
        start = self.get_seq_length()
        end = start + new_tokens
        if end > self._key_buffer.shape[_TOKEN_AXIS]:
            self._grow(new_tokens + _SPARE_TOKENS)
        self._key_buffer[..., start:end, :] = keys
        self._value_buffer[..., start:end, :] = values
        self._set_length(end)
        return self.keys, self.values

    def __deepcopy__(self, memo: dict[int, Any]) -> "InPlaceLayer":
        return copy.copy(self)


def share_between_copies(cache: Any) -> bool:
    """Replaces each plain attention layer of a cache with an `InPlaceLayer`.

    Returns whether the cache has no other kind of layer, in which case it can be cropped.
    """
    for index, layer in enumerate(cache.layers):
        if type(layer) is DynamicLayer:
            cache.layers[index] = InPlaceLayer(layer)
    return all(type(layer) is InPlaceLayer for layer in cache.layers)
