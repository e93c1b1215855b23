"""Sources lose a third of their words. Given those as its backbone, every fusion must win them back."""

import functools
import random

import pytest
import torch
import toys

from tc_fairseq.corpora.evidence import lose_words
from tc_fairseq.metrics.bleu import multi_bleu
from tc_fairseq.networks import generation
from tc_fairseq.nn.batches import padded
from tc_fairseq.nn.loss import smoothed_cross_entropy
from tc_fairseq.search.options import SearchOptions

UPDATES, BATCH = 150, 48


def examples(count, seed):
    """Sources, lost words and targets. Each of six places has four words of its own, so a word tells its place."""
    rng = random.Random(seed)
    targets = [[4 + 4 * place + rng.randrange(4) for place in range(6)] for _ in range(count)]
    sides = zip(*(lose_words(" ".join(map(str, target))) for target in targets), strict=True)
    return *([list(map(int, line.split())) for line in side] for side in sides), targets


@functools.cache
def trained(fusion):
    shape = {"encoder_layers": 1, "decoder_layers": 1, "dim": 32}
    shape |= {"encoder_normalize_before": True, "decoder_normalize_before": True}
    model = toys.network("none" if fusion == "none" else "etc_pipeline", fusion, **shape).train()
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-2, betas=(0.9, 0.98), fused=True)
    for update in range(UPDATES):
        sources, lost, targets = examples(BATCH, update)
        states = model(padded(sources), toys.previous(targets), padded(lost))
        optimizer.zero_grad()
        smoothed_cross_entropy(states, model.decoder.output.weight, padded(targets), 0.1)[0].backward()
        optimizer.step()
    return model.eval()


def bleu(model, *, swapped=False):
    sources, lost, targets = examples(200, UPDATES)
    with torch.no_grad():
        backbones = padded(lost).roll(int(swapped), dims=0)
        found = generation.translate([model], padded(sources), SearchOptions(beam=1, max_length_b=8), backbones)
    return multi_bleu(*([" ".join(map(str, row)) for row in rows] for rows in ([f[0].tokens for f in found], targets)))


@pytest.mark.parametrize("fusion", toys.FUSIONS)
def test_a_fusion_wins_back_the_lost_words_and_loses_them_when_backbones_are_swapped(fusion):
    short, aided, misled = bleu(trained("none")), bleu(trained(fusion)), bleu(trained(fusion), swapped=True)
    assert aided > 90 and 25 < short < 60 and misled < short + 5
