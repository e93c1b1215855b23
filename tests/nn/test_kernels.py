"""These operators are private to torch. If a release changes one, a test here names it."""

import pytest
import torch

from tc_fairseq.nn import kernels

pytestmark = pytest.mark.skipif(not kernels.has_avx2(), reason="these products need oneDNN and AVX2")


def integers(low, high, *shape):
    return torch.randint(low, high + 1, shape, generator=torch.Generator().manual_seed(1))


@pytest.mark.skipif(not kernels.has_vnni(), reason="it saturates without VNNI, and is not used")
def test_the_integer_product_is_exact():
    x, weight = integers(-127, 127, 5, 70), integers(-127, 127, 9, 70)
    assert kernels.integer_product(x.to(torch.int8), weight.to(torch.int8).T).equal((x @ weight.T).int())


def test_the_packed_integer_product_is_exact():
    x, weight, scales, bias = integers(0, 255, 5, 70), integers(-63, 63, 9, 70), 2.0 ** torch.arange(9), torch.ones(9)
    packed = kernels.pack_integers(weight.to(torch.int8), scales)
    found = kernels.packed_integer_product(x.to(torch.uint8), packed, scales, bias * scales)
    assert found.equal((x @ weight.T + bias) * scales)


@pytest.mark.parametrize("dtype", [torch.float32, *[torch.bfloat16] * kernels.has_native_bfloat16()])
def test_the_packed_float_product_is_a_linear_layer(dtype):
    x, weight, bias = integers(-2, 2, 5, 20), integers(-2, 2, 9, 20), integers(-2, 2, 9)
    found = kernels.packed_float_product(x.to(dtype), kernels.pack_floats(weight.to(dtype)), bias.to(dtype))
    assert found.equal((x @ weight.T + bias).to(dtype))


def test_products_meet_few_shapes_and_give_back_only_their_own_rows():
    shapes = set()

    def doubled(x):
        shapes.add(len(x))
        return 2 * x

    for rows in range(1, 1025):
        x = torch.arange(2.0 * rows).view(rows, 2)
        assert kernels._in_few_shapes(doubled, x).equal(2 * x)
    assert len(shapes) <= 64
    assert kernels._in_few_shapes(doubled, torch.ones(3, 7, 2)).shape == (3, 7, 2)
