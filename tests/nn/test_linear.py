import pytest
import torch

from tc_fairseq.nn import kernels
from tc_fairseq.nn.linear import PACKED_FROM, Int8Linear

pytestmark = [
    pytest.mark.skipif(not kernels.has_avx2(), reason="8-bit products need oneDNN and AVX2"),
    pytest.mark.parametrize("outputs", [37, PACKED_FROM // 250 + 1], ids=["small", "packed"]),
]


def test_8_bit_rows_are_close_and_independent_of_each_other(outputs):
    torch.manual_seed(1)
    weight, bias, x = torch.randn(outputs, 250), torch.randn(outputs), torch.randn(70, 250)
    x[0], x[1] = 0, x[1] * 1000
    layer = Int8Linear(weight, bias)
    together = layer(x)
    assert together[0].equal(bias)
    assert ((together - bias - x @ weight.T).norm(dim=1) <= 0.03 * (x @ weight.T).norm(dim=1)).all()
    assert together.equal(torch.cat([layer(rows) for rows in x.split([1, 1, 1, 5, 62])]))
    assert together.equal(layer(x.view(7, 10, 250)).flatten(0, 1))


def test_the_largest_8_bit_sums_do_not_saturate(outputs):
    signs = torch.tensor([[1.0], [-1.0]])
    found = Int8Linear(torch.ones(outputs, 250), None)(signs.expand(2, 250))
    torch.testing.assert_close(found, 250 * signs.expand(2, outputs))
