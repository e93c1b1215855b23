"""What is compiled, run as it is. tests/inference/test_compiling.py runs the compiler."""

import numpy as np
import pytest
import torch
import toys

from tc_fairseq.nn import tree_cache
from tc_fairseq.nn.batches import padded
from tc_fairseq.search.compiled_stepper import CompiledStepper, OneStep
from tc_fairseq.search.stepper import DecoderStepper
from tc_fairseq.text.vocabulary import EOS

CASES = [
    ("none", "none", {"position_encoding": "relative", "start_from_bos": True}),
    ("none", "none", {"task": "compression", "length_control": True, "bos_token": True}),
    ("etc_pipeline", "bbf", {"fuse_top_layer_only": True}),
    ("itc", "bdf", {}),
]


@pytest.mark.parametrize(("manner", "fusion", "options"), CASES)
def test_it_gives_the_probabilities_of_the_sparse_stepper(no_grad, monkeypatch, manner, fusion, options):
    """Hypotheses branch, die and outgrow the cache at random, in numbers that need padding too."""
    monkeypatch.setattr(tree_cache, "ENTRIES_PER_SOURCE_TOKEN", 0)
    model, rng = toys.network(manner, fusion, **options), np.random.default_rng(1)
    decoder, layers = model.decoder, len(model.decoder.stack.layers)
    for weight in decoder.parameters():
        weight += 0.1 * torch.randn_like(weight)  # some start at zero
    decoder.compiled_step = lambda flat: OneStep(decoder)(*flat[:3], flat[3:-layers], flat[-layers:])
    memories = model.encoder(padded(toys.SOURCES), padded(toys.COMPRESSIONS))
    steppers = [kind(decoder, memories, budgets=[3, 1, 9, 2, 5]) for kind in (CompiledStepper, DecoderStepper)]
    tokens = np.full(len(toys.SOURCES), EOS)
    for size in (17, 9, 37, 4, 1, *[3] * tree_cache.LEAST_KEYS):
        toys.close(*(stepper.step(tokens).log_probs for stepper in steppers))
        parents, tokens = rng.integers(len(tokens), size=size), rng.integers(4, 30, size=size)
        for stepper in steppers:
            stepper.reorder(parents)
