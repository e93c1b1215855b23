"""Our core against stock fairseq's, on the same weights."""

from argparse import Namespace
from types import SimpleNamespace

import pytest
import torch
import toys
from fairseq.data import Dictionary
from fairseq.models.transformer import TransformerModel
from fairseq.sequence_generator import SequenceGenerator

from tc_fairseq.checkpoints.checkpoint import weights_for
from tc_fairseq.checkpoints.stock import stock_config
from tc_fairseq.errors import UserError
from tc_fairseq.networks import generation
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.networks.spec import TRANSLATION
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.text.vocabulary import EOS, PAD

SOURCE = toys.left_padded([row for row in toys.SOURCES if row])
LENGTHS = (SOURCE != PAD).sum(1)
SHAPE = {"encoder_embed_dim": 16, "encoder_ffn_embed_dim": 24, "encoder_layers": 2, "decoder_layers": 2}


def twins(**options):
    dictionary = Dictionary()
    for symbol in toys.VOCABULARY.symbols:
        dictionary.add_symbol(symbol)
    args = Namespace(arch="transformer", encoder_attention_heads=2, decoder_attention_heads=4, **SHAPE, **options)
    torch.manual_seed(1)
    stock = TransformerModel.build_model(
        args, SimpleNamespace(source_dictionary=dictionary, target_dictionary=dictionary)
    )
    with torch.no_grad():
        for name, parameter in stock.named_parameters():
            if "norm" in name or "bias" in name:  # as built they are all alike, and a mix-up would not show
                parameter += 0.2 * torch.randn_like(parameter)
    spec = Seq2SeqSpec(TRANSLATION, stock_config(vars(args)), toys.VOCABULARY, toys.VOCABULARY)
    ours = spec.build()
    ours.load_state_dict(weights_for(spec, stock.state_dict()))
    return stock.eval(), ours.eval(), dictionary


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"encoder_normalize_before": True, "decoder_normalize_before": True, "share_all_embeddings": True},
        {"decoder_embed_dim": 24, "share_decoder_input_output_embed": True, "activation_fn": "gelu"},
        {
            "encoder_learned_pos": True,
            "decoder_learned_pos": True,
            "layernorm_embedding": True,
            "no_scale_embedding": True,
        },
    ],
)
def test_logits_equal_stocks(options):
    stock, ours, _ = twins(**options)
    previous = toys.previous(toys.TARGETS[: len(SOURCE)])
    real = previous != PAD
    toys.close(ours.decoder.output(ours(SOURCE, previous))[real], stock(SOURCE, LENGTHS, previous)[0][real])


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ({"beam_size": 1}, {"beam": 1}),
        ({"beam_size": 4, "len_penalty": 0.6}, {"beam": 4, "length_penalty": 0.6}),
        ({"beam_size": 4, "len_penalty": 0.6}, {"beam": 4, "length_penalty": 0.6, "nbest": 4}),
        ({"beam_size": 3, "min_len": 6}, {"beam": 3, "min_length": 6}),
        (
            {"beam_size": 3, "temperature": 0.7, "unk_penalty": -2},
            {"beam": 3, "temperature": 0.7, "unknown_penalty": -2},
        ),
    ],
)
@pytest.mark.parametrize("eagerness_to_end", [0.0, 0.5, 1.0])
def test_search_gives_stocks_hypotheses_and_scores(theirs, ours, eagerness_to_end):
    stock, network, dictionary = twins(decoder_normalize_before=True)
    with torch.no_grad():
        for weight, norm in (
            (stock.decoder.output_projection.weight, stock.decoder.layer_norm),
            (network.decoder.output.weight, network.decoder.stack.norm),
        ):
            weight[EOS] += eagerness_to_end * 2 * norm.bias / norm.bias.square().sum()
        generator = SequenceGenerator([stock], dictionary, max_len_b=12, **theirs)
        expected = generator.generate([stock], {"net_input": {"src_tokens": SOURCE, "src_lengths": LENGTHS}})
        options = SearchOptions(max_length_b=12, **ours)
        found = generation.translate([network], SOURCE, options)
    for best, reference in zip(found, expected, strict=True):
        for hypothesis, stocks in zip(best, reference[: options.nbest], strict=True):
            assert [*hypothesis.tokens, EOS] == stocks["tokens"].tolist()
            assert hypothesis.score == pytest.approx(stocks["score"].item(), abs=1e-4)
            assert hypothesis.log_probs == pytest.approx(stocks["positional_scores"].tolist(), abs=1e-4)


def test_unsupported_options_are_refused_together():
    options = {"arch": "transformer", "decoder_embed_dim": 8, "cross_self_attention": True, "activation_fn": "tanh"}
    with pytest.raises(UserError, match="--cross-self-attention, --activation-fn tanh"):
        stock_config(options)
    with pytest.raises(UserError, match="lstm"):
        stock_config({"arch": "lstm"})
