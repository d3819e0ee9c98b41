"""Keeps the latents of the pictures that an editor was given lately, for ComfyUI's recipes and diffusers' alike.

A retry has a new prompt but the same pictures, and a story shows the same portraits in shot after shot.
"""

import hashlib
from collections import OrderedDict
from collections.abc import Callable

import torch

MAX_LATENTS = 64
"""Enough for a dozen scenes to be painted between an attempt and its retry. A megapixel's latent is 1 to 4 MB."""


class LatentCache:
    """The latents from one VAE, by their pixels. They are held in RAM, and the least recently used goes first."""

    def __init__(self) -> None:
        self._latents: OrderedDict[tuple[torch.Size, bytes], torch.Tensor] = OrderedDict()

    def get_or_encode(self, pixels: torch.Tensor, encode: Callable[[torch.Tensor], torch.Tensor]) -> torch.Tensor:
        """Returns the pixels' latent, on the CPU. `encode` is called only if it is not kept."""
        values = pixels.detach().to("cpu", torch.float32).contiguous().numpy()
        key = (pixels.shape, hashlib.sha256(values.data).digest())
        if key not in self._latents:
            self._latents[key] = encode(pixels).detach().cpu()
        self._latents.move_to_end(key)
        if len(self._latents) > MAX_LATENTS:
            self._latents.popitem(last=False)
        return self._latents[key].clone()
