"""Holds what a VLM and a language model have in common when they run through transformers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch

from ..catalogue import Quantization
from ..model_errors import reporting_model_errors
from ..protocols import Monitor
from .files import ModelFiles
from .text_reader import TextReader
from .weights import Weights, best_device

MakeRoom = Callable[[Weights], None]
"""Frees enough of the device for these weights. It is called before each use of them."""


class LocalModel:
    """A model's weights, which load on first use, and the tokenizer that goes with them."""

    ROLE = "The reasoner"
    """What an error message calls the model."""
    OUT_OF_MEMORY_REMEDY = "Use 4-bit loading or a smaller reasoner."

    def __init__(
        self, files: ModelFiles, quantization: Quantization, device: torch.device | None, make_room: MakeRoom | None
    ) -> None:
        self.name = files.name
        self.identity = files.identity
        self.weights = Weights(files.folder, device or best_device(), quantization)
        self._make_room = make_room

    @cached_property
    def reader(self) -> TextReader:
        """The model's tokenizer and chat template."""
        from transformers import AutoTokenizer

        return TextReader(AutoTokenizer.from_pretrained(self.weights.folder, trust_remote_code=False))

    @contextmanager
    def running(self, monitor: Monitor) -> Iterator[Any]:
        """Yields the transformers model on its device. Whatever fails in the block is reported as its failure."""
        monitor.check_cancel()
        with (
            reporting_model_errors(f"{self.ROLE} {self.name}", self.OUT_OF_MEMORY_REMEDY, monitor),
            torch.inference_mode(),
        ):
            if self._make_room:
                self._make_room(self.weights)
            if not self.weights.loaded:
                monitor.report(f"Loading {self.name}")
            model = self.weights.ready()
            with _cancellable(model, monitor):
                yield model


@contextmanager
def _cancellable(model: torch.nn.Module, monitor: Monitor) -> Iterator[None]:
    """Looks for a cancel before every layer, of the vision encoder and the language model alike."""

    def check_cancel(*_: Any) -> None:
        monitor.check_cancel()

    hooks = []
    for module in model.modules():
        if isinstance(module, torch.nn.ModuleList):
            hooks += [layer.register_forward_pre_hook(check_cancel) for layer in module]
    try:
        yield
    finally:
        for hook in hooks:
            hook.remove()
