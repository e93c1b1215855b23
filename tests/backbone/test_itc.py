import pytest
import torch
import toys
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from tc_fairseq.backbone.selection import in_source_order, top_words
from tc_fairseq.networks.spec import COMPRESSION
from tc_fairseq.nn.batches import is_text, padded
from tc_fairseq.nn.memory import Memory
from tc_fairseq.text.length import budget

sentences = st.lists(st.lists(st.integers(3, 29), max_size=14), min_size=1, max_size=4)


def compressor(**options):
    return toys.network("itc", task=COMPRESSION, **options)


@given(sentences, st.floats(0, 1), st.sampled_from([padded, toys.left_padded]))
def test_top_k_keeps_the_most_fertile_whole_words_in_source_order(sources, ratio, pad):
    model, tokens = compressor(), pad(sources)
    fertility, words = model.itc.fertility(model.encoder.base(tokens))
    positions, mask = in_source_order(top_words(fertility, words, words.budgets(ratio)))

    for row, source in enumerate(sources):
        scores = fertility[row, words.starts[row]].tolist()
        ranked = sorted(enumerate(toys.VOCABULARY.words(source)), key=lambda item: -scores[item[0]])
        allowed, chosen = budget(len(source), ratio), []
        for index, word in ranked:
            if not allowed or (chosen and sum(len(kept) for _, kept in chosen) + len(word) > allowed):
                break
            chosen.append((index, word))
        assert tokens[row, positions[row, mask[row]]].tolist() == [
            token for _, word in sorted(chosen) for token in word
        ]


@given(sentences, st.floats(0, 1), st.booleans(), st.sampled_from(["ctc", "cross_entropy"]))
def test_every_line_gets_a_compression_within_its_budget(sources, ratio, kept_words, predictor):
    with torch.no_grad():
        found = compressor(text_predictor=predictor).compress(padded(sources), ratio, kept_words=kept_words)
    for source, (best,) in zip(sources, found, strict=True):
        allowed = budget(len(source), ratio)
        assert bool(best.tokens) == (allowed > 0)
        assert len(best.tokens) <= allowed or len(toys.VOCABULARY.words(best.tokens)) == 1


def test_ctc_on_the_targets_own_columns_equals_ctc_on_the_whole_vocabulary():
    predictor = compressor().itc.text_predictor
    states, target = torch.randn(3, 4, toys.DIM, requires_grad=True), padded([[5, 5, 6, 5], [7], []])
    mask = torch.arange(4) < torch.tensor([[4], [2], [1]])
    ours, unaligned = predictor.loss(Memory(states, mask), target, 0.0)

    log_probs = predictor.output(predictor.upsample(states).view(3, 8, -1)).log_softmax(-1)
    whole = F.ctc_loss(log_probs.transpose(0, 1), target, 2 * mask.sum(1), is_text(target).sum(1), reduction="sum")
    toys.close(ours, whole)
    toys.close(torch.autograd.grad(ours, states), torch.autograd.grad(whole, states))
    assert unaligned == 0


@pytest.mark.parametrize("predictor", ["ctc", "cross_entropy"])
@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
@pytest.mark.parametrize(
    ("sources", "targets", "unalignable"),
    [
        ([[4], [], [5, 6], [7], [8, 9, 10]], [[4], [5], [5, 6, 7], [7, 7], []], 2),
        ([[]], [[]], 0),
        ([[4]], [[4, 5, 6, 7, 8]], 1),
    ],
)
def test_awkward_pairs_give_finite_losses_and_gradients(predictor, precision, sources, targets, unalignable):
    model = compressor(text_predictor=predictor).train()
    if precision == "float16":  # as --fp16 does
        model.half()
    model.itc.enable_losses()
    kept = padded(
        [[token in target for token in source] for source, target in zip(sources, targets, strict=True)], end=0, fill=0
    )
    with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16"):
        losses = model.itc.losses(model.encoder.base(padded(sources)), padded(targets), kept, 0.1)
    total = losses["compression"] + losses["fertility"]
    total.backward()
    assert total.isfinite()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
    assert losses["unaligned"] == (unalignable if predictor == "ctc" else 0)


@pytest.mark.parametrize(("paragraphs", "count"), [(False, 1), (True, 12)])
def test_of_a_paragraph_as_many_unlikely_words_are_kept_as_are_expected(no_grad, paragraphs, count):
    model = toys.network("itc", task=COMPRESSION, paragraphs=paragraphs)
    model.itc.fertility_predictor.weight.zero_()
    model.itc.fertility_predictor.bias.fill_(torch.tensor(0.125).logit())
    assert len(model.compress(padded([[4] * 100]), 0.4, kept_words=True)[0][0].tokens) == count
