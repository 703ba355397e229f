"""Products of bytes are exact, even where the rounding has brought every sum to its limit."""

import numpy as np
import pytest
import torch

from stk_train.encoder.fast import byte_products, int8, rows

pytestmark = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="not an x86 CPU")


@pytest.fixture(params=[True, False], ids=["loop", "onednn"], autouse=True)
def each_way(request, monkeypatch):
    monkeypatch.setattr(byte_products, "_SUITS_LOOP", request.param)


@pytest.mark.parametrize("zero", [rows.INPUTS[0], rows.ACTIVATIONS[0]])
@pytest.mark.parametrize(("count", "inputs", "outputs"), [(6, 128, 16), (64, 384, 48), (101, 256, 32), (7, 40, 24)])
def test_the_product_equals_numpys(count, inputs, outputs, zero):
    generator = np.random.default_rng(0)
    weights, values = generator.integers(-24, 25, (outputs, inputs)), generator.integers(-24, 40, (count, inputs))
    product = byte_products.prepare_product(weights.astype(np.int8), zero)((values + zero).astype(np.uint8))
    np.testing.assert_array_equal(product, values @ weights.T)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("filled", [2, 5, 32, 64, 128])
def test_an_input_parallel_to_the_weights_overflows_nothing(filled, sign):
    linear = torch.nn.Linear(256, 16).requires_grad_(False)
    linear.weight[:] = sign * (torch.arange(256) < filled)
    linear.weight[:, -rows.OUTLIERS :] = 9
    values = np.tile(np.arange(256) < filled, (8, 1)).astype(np.float32)
    ours = rows.restore(*int8._Products(torch.ones(256), linear)(values)[0])
    np.testing.assert_allclose(ours, linear(torch.from_numpy(values)), atol=0.03 * filled)
