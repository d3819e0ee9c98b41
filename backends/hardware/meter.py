"""Measures the time and the peak memory of a piece of work."""

import threading
import time
from contextlib import suppress
from typing import Self

import torch

from ...state.values import Value
from .ram import GIB, used_ram

_SAMPLE_SECONDS = 0.05


class PeakUsage(Value):
    """What a piece of work took. A figure that this computer cannot give is None."""

    seconds: float
    peak_ram_gib: float
    """The most RAM that this process held, counting the model files that it had mapped."""
    peak_vram_gib: float | None = None
    """The most memory that was in use on the whole card, by any program."""
    peak_tensors_gib: float | None = None
    """The most that torch had allocated on the card. ComfyUI's dynamic VRAM keeps its weights outside of this."""


class Meter:
    """A context manager that measures its block. Memory is sampled by a thread, so a brief peak can be missed.

    After some CUDA errors every later call fails too. The meter then has fewer figures, and raises nothing of its own.
    """

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._finished = threading.Event()
        self._sampler = threading.Thread(target=self._keep_sampling, daemon=True)
        self._start_time = 0.0
        self._seconds = 0.0
        self._peak_ram = 0
        self._peak_vram: int | None = None
        self._peak_tensors: int | None = None

    def __enter__(self) -> Self:
        if self._device.type == "cuda":
            with suppress(RuntimeError):
                torch.cuda.empty_cache()  # What torch has kept from earlier work would count as this block's.
                torch.cuda.reset_peak_memory_stats(self._device)
        self._sample()
        self._sampler.start()
        self._start_time = time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        self._seconds = time.perf_counter() - self._start_time
        self._finished.set()
        self._sampler.join()
        self._sample()
        if self._device.type == "cuda":
            with suppress(RuntimeError):
                self._peak_tensors = torch.cuda.max_memory_allocated(self._device)

    @property
    def usage(self) -> PeakUsage:
        """The figures of the finished block."""
        return PeakUsage(
            seconds=round(self._seconds, 2),
            peak_ram_gib=round(self._peak_ram / GIB, 2),
            peak_vram_gib=_in_gib(self._peak_vram),
            peak_tensors_gib=_in_gib(self._peak_tensors),
        )

    def _keep_sampling(self) -> None:
        while not self._finished.wait(_SAMPLE_SECONDS):
            self._sample()

    def _sample(self) -> None:
        self._peak_ram = max(self._peak_ram, used_ram())
        with suppress(RuntimeError):
            vram = _used_vram(self._device)
            if vram is not None:
                self._peak_vram = max(self._peak_vram or 0, vram)


def _used_vram(device: torch.device) -> int | None:
    if device.type == "cuda":
        free, total = torch.cuda.mem_get_info(device)
        return total - free
    if device.type == "mps":
        return torch.mps.driver_allocated_memory()
    return None


def _in_gib(byte_count: int | None) -> float | None:
    if byte_count is None:
        return None
    return round(byte_count / GIB, 2)
