"""Linear layers that run through oneDNN give the results of torch's own."""

import pytest
import torch

from worldstate.backends.vlm.cpu_linear import OneDnnLinear, use_onednn

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this build of torch has no oneDNN")


@pytest.mark.parametrize("shape", [(6,), (1, 6), (2, 5, 6), (1, 0, 6), (2, 3, 4, 6)])
@pytest.mark.parametrize("bias", [True, False])
@torch.inference_mode()
def test_the_results_are_the_same(shape, bias):
    torch.manual_seed(0)
    layer = torch.nn.Linear(6, 4, bias=bias)
    inputs = torch.randn(*shape[:-1], 12)[..., ::2]  # They are not contiguous.
    expected = layer(inputs)
    use_onednn(layer)
    assert isinstance(layer, OneDnnLinear)
    torch.testing.assert_close(layer(inputs), expected)


def test_a_layer_of_another_type_is_left_alone():
    layer = torch.nn.Linear(6, 4, dtype=torch.bfloat16)
    use_onednn(layer)
    assert type(layer) is torch.nn.Linear
