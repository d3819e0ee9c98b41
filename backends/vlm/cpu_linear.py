"""Runs a float32 model's linear layers through oneDNN on a CPU.

Torch gives them to MKL, which is much slower on AMD's processors. It already gives bfloat16 ones to oneDNN.
"""

import torch
from torch.nn import functional


class OneDnnLinear(torch.nn.Linear):
    """A linear layer that hands torch its input in oneDNN's layout, which is what selects that library."""

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Returns what `Linear` would, apart from rounding."""
        rows = inputs.reshape(-1, self.in_features).to_mkldnn()
        outputs = functional.linear(rows, self.weight, self.bias).to_dense()
        return outputs.reshape(*inputs.shape[:-1], self.out_features)


def use_onednn(model: torch.nn.Module) -> None:
    """Converts the model's plain float32 linear layers, if they are on the CPU and this build of torch has oneDNN."""
    if not torch.backends.mkldnn.is_available():
        return
    for layer in model.modules():
        if type(layer) is torch.nn.Linear and layer.weight.is_cpu and layer.weight.dtype == torch.float32:
            layer.__class__ = OneDnnLinear
