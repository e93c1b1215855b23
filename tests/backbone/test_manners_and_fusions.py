"""What holds for every manner with every fusion."""

import numpy as np
import pytest
import torch
import toys
from toys import AIDED, ALL, COMPRESSIONS, SOURCES, TARGETS, close

from tc_fairseq.networks import generation
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.nn import tree_cache
from tc_fairseq.nn.batches import padded
from tc_fairseq.nn.loss import smoothed_cross_entropy
from tc_fairseq.nn.tree_cache import LEAST_KEYS
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.text.vocabulary import EOS

VARIANTS = [
    {"no_fusion_ffn": True, "share_memory_attention": True},
    {"fuse_top_layer_only": True, "encoder_normalize_before": True, "decoder_normalize_before": True},
    {"independent_encoders": True, "share_all_embeddings": True},
]
CASES = [(*pair, {}) for pair in ALL] + [("etc_pipeline", "bbf", options) for options in VARIANTS]


@pytest.mark.parametrize(("manner", "fusion", "options"), CASES)
def test_cached_equals_uncached(no_grad, monkeypatch, stepper_class, manner, fusion, options):
    """Hypotheses branch, die and outgrow the cache at random, and sentences drop out."""
    monkeypatch.setattr(tree_cache, "ENTRIES_PER_SOURCE_TOKEN", 0)
    model, rng = toys.network(manner, fusion, **options), np.random.default_rng(1)
    stepper = stepper_class(model.decoder, model.encoder(padded(SOURCES), padded(COMPRESSIONS)))
    sentences, prefixes, tokens = list(range(len(SOURCES))), [[]] * len(SOURCES), np.full(len(SOURCES), EOS)
    for size in (15, 9, 12, 4, 6, *[3] * LEAST_KEYS):
        rows = [[batch[sentence] for sentence in sentences] for batch in (SOURCES, COMPRESSIONS)]
        expected = toys.log_probs(model, rows[0], prefixes, rows[1])
        close(stepper.step(tokens).log_probs, torch.stack([scores[-1] for scores in expected]))

        parents = rng.integers(len(sentences), size=size)
        tokens = rng.integers(4, 30, size=size)
        sentences = [sentences[parent] for parent in parents]
        prefixes = [[*prefixes[parent], token] for parent, token in zip(parents, tokens, strict=True)]
        stepper.reorder(parents)


@pytest.mark.parametrize(("manner", "fusion"), ALL)
def test_output_depends_on_neither_batch_mates_nor_padding_side(no_grad, manner, fusion):
    model, options = toys.network(manner, fusion), SearchOptions(beam=3, max_length_a=1, max_length_b=2)
    alone = [toys.log_probs(model, [s], [t], [c])[0] for s, t, c in zip(SOURCES, TARGETS, COMPRESSIONS, strict=True)]
    searched = [
        generation.translate([model], padded([s]), options, padded([c]))[0]
        for s, c in zip(SOURCES, COMPRESSIONS, strict=True)
    ]
    for pad in (padded, toys.left_padded):
        close(toys.log_probs(model, pad=pad), alone)
        together = generation.translate([model], pad(SOURCES), options, pad(COMPRESSIONS))
        assert [best[0].tokens for best in together] == [best[0].tokens for best in searched]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    ("manner", "fusion", "options"),
    [*CASES, ("etc_joint", "bbf", {"joint_training": "all"}), ("etc_joint", "bbf", {"compression_ratio": 0.0})],
)
def test_the_translation_loss_reaches_every_trainable_parameter(manner, fusion, options, dtype):
    model = toys.network(manner, fusion, dropout=0.1, **options).train()
    with torch.autocast("cpu", torch.bfloat16, enabled=dtype == torch.bfloat16):
        states = model(padded(SOURCES), toys.previous(TARGETS), padded(COMPRESSIONS))
        loss, _ = smoothed_cross_entropy(states, model.decoder.output.weight, padded(TARGETS), 0.1)
    loss.backward()
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            assert parameter.grad is not None and parameter.grad.isfinite().all() and parameter.grad.any(), name
    assert manner != "itc" or model.encoder.manner.fertility_predictor.weight.requires_grad


@pytest.mark.parametrize(("manner", "fusion"), ALL)
def test_save_and_reload(no_grad, tmp_path, manner, fusion):
    model = toys.network(manner, fusion)
    torch.save((toys.spec(manner, fusion).to_state(), model.state_dict()), tmp_path / "saved")
    state, weights = torch.load(tmp_path / "saved", weights_only=True)
    again = Seq2SeqSpec.from_state(state).build().eval()
    again.load_state_dict(weights)
    close(toys.log_probs(again), toys.log_probs(model), 0)


def plain_twin(model):
    plain = toys.network()
    assert not plain.load_state_dict(model.state_dict(), strict=False).missing_keys
    return plain


@pytest.mark.parametrize(("manner", "fusion"), AIDED)
def test_ratio_0_is_the_plain_model(no_grad, manner, fusion):
    model = toys.network(manner, fusion, compression_ratio=0.0)
    plain = toys.log_probs(plain_twin(model))
    close(toys.log_probs(model), plain, 0)
    options = SearchOptions(beam=2, max_length_b=4)
    ours, theirs = (generation.translate([each], padded(SOURCES), options) for each in (model, plain_twin(model)))
    assert ours == theirs
    model.encoder.ratio = 0.6
    assert not torch.allclose(toys.log_probs(model)[0], plain[0], atol=1e-3)


@pytest.mark.parametrize("fusion", toys.FUSIONS)
def test_an_empty_compression_bypasses_fusion_in_its_row_alone(no_grad, fusion):
    model = toys.network("etc_pipeline", fusion)
    pairs = zip(toys.log_probs(model), toys.log_probs(plain_twin(model)), strict=True)
    assert [torch.allclose(a, b, atol=1e-5) for a, b in pairs] == [not row for row in COMPRESSIONS]


@pytest.mark.parametrize("fusion", ["bef", "bbf"])
def test_the_backbone_is_read_even_if_every_relu_of_the_fusion_has_died(no_grad, fusion):
    model = toys.network("etc_pipeline", fusion)
    model.encoder.fusion.encoder_side.feed_forward[1].expand.bias.fill_(-100)
    own, other = (toys.log_probs(model, SOURCES[:1], TARGETS[:1], [words])[0] for words in ([4, 20, 7], [16, 19]))
    assert not torch.allclose(own, other, atol=1e-3)


def linear(inputs, outputs):
    return inputs * outputs + outputs


def layer(dim, ffn, memory_dim=None):
    count = 4 * linear(dim, dim) + linear(dim, ffn) + linear(ffn, dim) + 2 * 2 * dim
    return count + (2 * linear(dim, dim) + 2 * linear(memory_dim, dim) + 2 * dim if memory_dim else 0)


def transformer(dim):
    return 3 * len(toys.VOCABULARY) * dim + toys.LAYERS * (layer(dim, toys.FFN) + layer(dim, toys.FFN, dim))


@pytest.mark.parametrize(("manner", "fusion"), ALL)
def test_parameter_counts_match_closed_forms(manner, fusion):
    d, nat = toys.DIM, toys.NAT_DIM
    encoder_side = 4 * linear(d, d) + 2 * d + linear(d, toys.FFN) + linear(toys.FFN, d)
    decoder_side = toys.LAYERS * (4 * linear(d, d) + linear(2 * d, d))
    of_fusion = {"none": 0, "bef": encoder_side, "bdf": decoder_side, "bbf": encoder_side + decoder_side}
    of_manner = {
        "etc_joint": transformer(toys.COMPRESSOR_DIM) + linear(toys.COMPRESSOR_DIM, d),
        "itc": linear(d, 1) + linear(d, nat) + layer(nat, toys.NAT_FFN, d) + linear(nat, d) + linear(d, 2 * d),
    }
    count = sum(parameter.numel() for parameter in toys.network(manner, fusion).parameters())
    assert count == transformer(d) + of_fusion[fusion] + of_manner.get(manner, 0)


def test_etc_joint_trains_only_the_compressors_decoder_self_attention():
    compressor = toys.network("etc_joint", "bbf").encoder.manner.compressor
    for name, parameter in compressor.named_parameters():
        assert parameter.requires_grad == (name.startswith("decoder.") and ".self_attention." in name), name
