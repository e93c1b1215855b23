import pytest
import torch
import toys

from tc_fairseq.errors import UserError
from tc_fairseq.nn.batches import padded
from tc_fairseq.nn.precision import LONG_TEXT, freeze_for_decoding


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.1), ("int8", 0.25)])
def test_a_frozen_network_stays_close_to_the_original(precision, tolerance):
    model = toys.network("etc_pipeline", "bbf")
    with torch.no_grad():
        exact = torch.cat(toys.log_probs(model))
        assert freeze_for_decoding(model, precision) == precision
        error = (torch.cat(toys.log_probs(model)) - exact).abs().max()
    assert error < tolerance
    assert precision == "float32" or error > 1e-4, "the weights were not converted"


@pytest.mark.parametrize("precision", ["float16", "int4"])
def test_a_precision_that_cannot_run_is_refused(precision):
    with pytest.raises(UserError, match=precision):
        freeze_for_decoding(toys.network(), precision)


def test_rough_attention_over_a_long_text_is_close_and_ignores_padding(no_grad):
    encoder, tokens = toys.network().encoder.base, padded([[4, 5, 6] * 100, [7, 8] * 20])
    exact, mask, _ = encoder(tokens).memory
    for layer in encoder.stack.layers:
        layer.self_attention.bfloat16_from = LONG_TEXT
    rough = encoder(tokens).memory.states
    assert 0 < (rough - exact)[mask].abs().max() < 0.1
