import math
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import toys

from tc_fairseq.errors import UserError
from tc_fairseq.networks import generation
from tc_fairseq.nn import kernels
from tc_fairseq.nn.attention import attend_by_length, attention_bias
from tc_fairseq.nn.batches import padded
from tc_fairseq.nn.precision import LONG_TEXT, freeze_for_decoding, training_autocast
from tc_fairseq.search.options import SearchOptions

NATIVE = {"float32": True, "bfloat16": kernels.has_native_bfloat16(), "int8": kernels.has_avx2()}


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.1), ("int8", 0.25)])
def test_a_frozen_network_stays_close_to_the_original(precision, tolerance):
    model = toys.network("etc_pipeline", "bbf")
    with torch.no_grad():
        exact = torch.cat(toys.log_probs(model))
        used = freeze_for_decoding(model, precision)
        error = (torch.cat(toys.log_probs(model)) - exact).abs().max()
    assert error < tolerance
    assert used == (precision if NATIVE[precision] else "float32")
    assert used == "float32" or error > 1e-4, "the weights were not converted"


@pytest.mark.parametrize("precision", ["float16", "int4"])
def test_a_precision_that_cannot_run_is_refused(precision):
    with pytest.raises(UserError, match=precision):
        freeze_for_decoding(toys.network(), precision)


def test_only_a_long_text_attends_in_bfloat16(no_grad):
    encoder, tokens = toys.network().encoder.base, padded([[4, 5, 6] * 100, [7, 8] * 50, [9] * 10])
    exact, mask, _ = encoder(tokens).memory
    for layer in encoder.stack.layers:
        layer.self_attention.batch_invariant, layer.self_attention.bfloat16_from = True, LONG_TEXT
    long, *others = ((encoder(tokens).memory.states - exact).abs().amax(2) * mask).amax(1)
    assert max(others) < 1e-4 < long < 0.1


def test_attention_by_length_gives_a_text_the_same_bits_alone_and_in_a_padded_batch():
    lengths, generator = [130, 37, 37, 5], torch.Generator().manual_seed(1)
    queries, keys, values = torch.randn(3, len(lengths), 4, 130, 24, generator=generator)
    bias = attention_bias(torch.arange(130) < torch.tensor(lengths)[:, None, None])
    together = attend_by_length(queries, keys, values, bias, math.inf)
    expected = torch.nn.functional.scaled_dot_product_attention(queries, keys, values, bias)
    for row, length in enumerate(lengths):
        own = slice(row, row + 1), slice(None), slice(length)
        parts = (part[own].clone() for part in (queries, keys, values))
        assert attend_by_length(*parts, torch.zeros(1, 1, 1, length), math.inf).equal(together[own])
        torch.testing.assert_close(together[own], expected[own])


@pytest.mark.parametrize("precision", NATIVE)
@pytest.mark.parametrize(("manner", "fusion"), [("none", "none"), *((manner, "bbf") for manner in toys.MANNERS)])
def test_no_translation_depends_on_its_batch_mates(manner, fusion, precision, no_grad):
    model, options = toys.network(manner, fusion), SearchOptions(beam=3, max_length_b=6)
    freeze_for_decoding(model, precision)
    longest = 70 if manner == "etc_joint" else LONG_TEXT + 9  # it writes its compression, a step for each token
    sources = [torch.randint(4, 30, (length,)).tolist() for length in (1, 3, 8, 17, 30, 62, 63, longest)]

    def best(rows):
        compressions = padded([row[::2] for row in rows]) if manner == "etc_pipeline" else None
        return [found[0] for found in generation.translate([model], padded(rows), options, compressions)]

    for source, together in zip(sources, best(sources), strict=True):
        (alone,) = best([source])
        assert together.tokens == alone.tokens
        assert together.log_probs == pytest.approx(alone.log_probs, abs=1e-4)


@pytest.mark.parametrize("precision", ["auto", "float32", "bfloat16"])
def test_training_runs_in_its_precision(precision):
    model = toys.network("etc_pipeline", "bbf").train()
    with training_autocast(precision, model.decoder.output.weight):
        assert torch.is_autocast_enabled("cpu") == {"auto": NATIVE["bfloat16"], "bfloat16": True}.get(precision, False)
        loss = torch.cat(toys.log_probs(model)).sum()
    loss.backward()
    assert model.decoder.output.weight.grad.isfinite().all()


@pytest.mark.skipif(not kernels.has_avx2(), reason="this processor cannot stand in for one with AVX2")
def test_every_precision_runs_on_a_processor_with_only_avx2():
    chosen = "frozen_network or training_runs or 8_bit or product"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", Path(__file__).parent, "-k", chosen]
    older = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    result = subprocess.run(command, env=older, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout


def test_importing_adds_no_warning_filter_and_sparse_products_do_not_warn():
    program = """
import warnings, torch
before = list(warnings.filters)
from tc_fairseq.nn.lookup import Lookup
assert warnings.filters == before
with warnings.catch_warnings(action="error"):
    Lookup.of(torch.arange(4)[None], torch.zeros(1, 1, 4), heads=1, table_size=4)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
