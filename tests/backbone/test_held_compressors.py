"""ITC on a frozen word scorer, and the cache that it shares with a frozen ETC Joint."""

import copy
import json
from dataclasses import replace

import pytest
import torch
import toys
from reader_toys import tokenizer
from toys import SOURCES, TARGETS, close

from tc_fairseq.backbone.cache import BackboneCache
from tc_fairseq.errors import UserError
from tc_fairseq.networks.readers.config import ReaderConfig
from tc_fairseq.networks.readers.pretrained import Pretrained
from tc_fairseq.networks.readers.spec import ReaderSpec
from tc_fairseq.networks.spec import COMPRESSION, READER_COMPRESSION
from tc_fairseq.nn.batches import padded
from tc_fairseq.nn.memory import Memory

TEN_WORDS = list(range(4, 14))


def scorer_spec(task=READER_COMPRESSION, width=12):
    pieces = tokenizer("bert")
    shape = {"hidden_size": width, "intermediate_size": width, "num_attention_heads": 2, "num_hidden_layers": 1}
    encoder = json.dumps({"model_type": "bert", "vocab_size": len(pieces), "max_position_embeddings": 20, **shape})
    config = ReaderConfig.of(task, {"nat_layers": 0, "max_seq_len": 20})
    return ReaderSpec(task, config, Pretrained(encoder, pieces.backend_tokenizer.to_str(), 20))


def with_scorer(**options):
    torch.manual_seed(1)
    model = replace(toys.spec("itc_pretrained", "bbf", **options), compressor=scorer_spec()).build().eval()
    for weight in model.encoder.manner.compressor.parameters():
        weight.normal_(std=0.5)
    return model


FROZEN = {"itc_pretrained": with_scorer, "etc_joint": lambda: toys.network("etc_joint", "bbf", joint_training="none")}


def test_the_backbone_is_the_scorers_states_of_its_most_fertile_words(no_grad):
    manner = with_scorer().encoder.manner
    scorer, ids = manner.compressor.encoder, tokenizer("bert")("a b c d e f g h i j", return_tensors="pt").input_ids
    states = scorer.base.model(ids).last_hidden_state[0, 1:-1]
    best = scorer.manner.fertility_predictor(states)[:, 0].topk(4).indices.sort().values
    close(manner.compressor_states([TEN_WORDS], 0.4, "cpu").states[0], states[best])
    close(manner.compressor_states([TEN_WORDS], 1.0, "cpu").states[0], states)
    assert manner.compressor_states([TEN_WORDS * 5], 1.0, "cpu").mask.sum() == 18  # all that the scorer reads


def test_random_words_follow_the_sentence_and_not_the_scorer(no_grad):
    manner, sentences = with_scorer(random_words=True).encoder.manner, [[n, *TEN_WORDS[1:]] for n in range(4, 20)]
    _, keep = manner.choose_words(sentences, 0.4, "cpu")
    assert (keep.sum(1) == 4).all() and len(keep.unique(dim=0)) > 10
    manner.compressor.encoder.manner.fertility_predictor.weight.neg_()
    assert manner.choose_words(sentences, 0.4, "cpu")[1].equal(keep)


@pytest.mark.parametrize("random_words", [False, True])
def test_output_depends_on_neither_batch_mates_nor_padding_side(no_grad, random_words):
    model = copy.deepcopy(with_scorer(random_words=random_words))  # as for a second device
    alone = [toys.log_probs(model, [source], [target])[0] for source, target in zip(SOURCES, TARGETS, strict=True)]
    close(toys.log_probs(model, pad=toys.left_padded), alone)


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("manner", FROZEN)
def test_in_training_a_frozen_compressor_meets_each_sentence_once(manner, mixed):
    model, met = FROZEN[manner](), []
    names = model.state_dict().keys()
    with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
        expected = toys.log_probs(model)
        assert not model.encoder.manner.caches
        model.encoder.manner.compressor.encoder.base.register_forward_hook(lambda *call: met.append(call[2].tokens))
        toys.log_probs(model.train(), SOURCES[:2] * 2, TARGETS[:2] * 2)
        for pad in (padded, toys.left_padded):
            close(found := toys.log_probs(model, pad=pad), expected, 0.05 if mixed else 1e-4)
    assert list(map(len, met)) == [2, 3] and model.state_dict().keys() == names
    assert model.encoder.manner.caches[model.encoder.ratio].table.element_size() == (2 if mixed else 4)

    torch.cat(found)[:, 5].sum().backward()
    for name, parameter in model.encoder.manner.named_parameters():
        assert (parameter.grad is not None and bool(parameter.grad.any())) == name.startswith("to_host."), name


def test_a_compressor_that_trains_is_not_cached():
    model = toys.network("etc_joint", "bbf").train()
    toys.log_probs(model)
    assert not model.encoder.manner.caches


def test_beyond_its_bound_the_cache_computes_again():
    cache, computed = BackboneCache(most_bytes=8 * 4), []

    def compute(sentences):
        computed.extend(sentences)
        tokens = padded(sentences, end=0, fill=0)
        return Memory(tokens[..., None].float(), tokens > 0)

    kept, beyond = [(5, 6), (), (7, 8, 9)], [(10, 11, 12), (13,) * 9]
    for batch in ([kept[0]], kept[1:], [beyond[0], kept[2]], [kept[0], beyond[1]], [*kept, *beyond], [()]):
        states, mask, _ = cache.backbones(batch, compute)
        assert [tuple(row[real, 0].tolist()) for row, real in zip(states, mask, strict=True)] == batch
        assert cache.table.nbytes <= cache.most_bytes
    computed.clear()
    cache.backbones(kept, compute)
    cache.backbones(beyond, compute)
    assert computed == beyond


def test_each_manner_refuses_another_kind_of_compressor():
    for manner, compressor, message in [
        ("itc_pretrained", None, "needs a word scorer"),
        ("itc_pretrained", toys.spec(task=COMPRESSION), "needs a word scorer"),
        ("itc_pretrained", scorer_spec("entailment"), "needs a word scorer"),
        ("etc_joint", scorer_spec(), "needs a trained etc_compressor"),
    ]:
        with pytest.raises(UserError, match=message):
            replace(toys.spec(manner, "bbf"), compressor=compressor).build()
    with pytest.raises(UserError, match="--random-words is a control"):
        toys.config(manner="itc", random_words=True)

    ours, theirs = (replace(toys.spec("itc_pretrained", "bbf"), compressor=scorer_spec(width=n)) for n in (8, 12))
    with pytest.raises(UserError, match="has another encoder"):
        ours.check_donor(theirs, ["encoder.manner."], "the donor")
