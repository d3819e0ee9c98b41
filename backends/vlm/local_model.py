"""What a VLM and a language model have in common when they run through transformers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch

from ..catalogue import Quantization
from ..model_errors import model_faults
from ..protocols import Monitor
from .files import ModelFiles
from .text_reader import TextReader, cancellable
from .weights import Weights, best_device

Claim = Callable[[Weights], None]
"""Makes room on the device before each call."""


class LocalModel:
    """Weights that load on first use, and the tokenizer that goes with them."""

    ROLE = "The reasoner"
    REMEDY = "Use 4-bit loading or a smaller reasoner."

    def __init__(
        self, found: ModelFiles, quantization: Quantization, device: torch.device | None, claim: Claim | None
    ) -> None:
        self.name, self.identity = found.name, found.identity
        self.weights = Weights(found.folder, device or best_device(), quantization)
        self._claim = claim

    @cached_property
    def reader(self) -> TextReader:
        from transformers import AutoTokenizer

        return TextReader(AutoTokenizer.from_pretrained(self.weights.folder, trust_remote_code=False))

    @contextmanager
    def running(self, monitor: Monitor) -> Iterator[Any]:
        """The model on its device. Whatever fails meanwhile is reported as this model's failure."""
        monitor.check_cancel()
        with model_faults(f"{self.ROLE} {self.name}", self.REMEDY, monitor), torch.inference_mode():
            if self._claim:
                self._claim(self.weights)
            if not self.weights.loaded:
                monitor.report(f"Loading {self.name}")
            model = self.weights.ready()
            with cancellable(model, monitor):
                yield model
