"""Describes this computer's RAM and GPU, with nothing that would identify it or its user."""

from ...state.values import Value
from .ram import GIB, total_ram


class Computer(Value):
    """The hardware that decides which models can run."""

    ram_gib: float
    device: str = "cpu"
    """The kind of device that torch runs models on, such as 'cpu', 'cuda' or 'mps'."""
    gpu: str = ""
    """The name of the first CUDA GPU, if there is one."""
    vram_gib: float = 0
    has_bfloat16: bool = True

    def __str__(self) -> str:
        processor = f"no CUDA GPU (torch uses {self.device})"
        if self.gpu:
            processor = f"{self.gpu} with {self.vram_gib:.0f} GiB of VRAM"
        return f"{processor}, and {self.ram_gib:.0f} GiB of RAM"


def this_computer() -> Computer:
    """Returns the hardware as torch and the operating system report it."""
    import torch

    from ..vlm.weights import best_device, best_dtype

    device = best_device()
    computer = Computer(
        ram_gib=round(total_ram() / GIB, 1), device=device.type, has_bfloat16=best_dtype(device) == torch.bfloat16
    )
    if device.type != "cuda":
        return computer
    gpu = torch.cuda.get_device_properties(0)
    return computer.but(gpu=gpu.name, vram_gib=round(gpu.total_memory / GIB, 1))
