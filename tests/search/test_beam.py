import itertools
import math

import numpy as np
import pytest
import torch
import toys
from hypothesis import given
from hypothesis import strategies as st

from tc_fairseq.errors import UserError
from tc_fairseq.networks import generation
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.networks.spec import COMPRESSION
from tc_fairseq.nn.batches import is_text, padded
from tc_fairseq.search.beam import beam_search
from tc_fairseq.search.candidates import top_k
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.search.scoring import CompressionScoring
from tc_fairseq.search.stepper import DecoderStepper
from tc_fairseq.text.length import budget
from tc_fairseq.text.vocabulary import EOS, PAD, SPECIAL_SYMBOLS, Vocabulary

pytestmark = pytest.mark.usefixtures("no_grad")


def equation_4(model, source, output, alpha, beta):
    """Written out from the paper, on one uncached pass."""
    top, seen = model.decoder.stack.layers[-1].source_attention, []
    with top.query.register_forward_hook(lambda _, __, queries: seen.append(queries)):
        states = model.decoder(toys.previous([output]), memories := model.encoder(padded([source])))
    queries, keys = top.split(seen[0][None])[0], top.split(top.project(memories[0]))[0]
    attention = (queries @ keys.mT / math.sqrt(top.head_dim)).softmax(-1).mean(1)[0]
    log_probs = model.decoder.output(states[0]).log_softmax(-1)
    log_p = sum(log_probs[j, token].item() for j, token in enumerate([*output, EOS]))
    coverage = sum(math.log(min(attention[: len(output), i].sum().item(), 1.0)) for i in range(len(source)))
    return log_p / ((5 + len(output)) ** alpha / (5 + 1) ** alpha) + beta * coverage


@pytest.mark.parametrize(("alpha", "beta"), [(0.5, 0.2), (0.0, 0.0), (3.0, 0.05), (1.0, 2.0)])
def test_a_wide_beam_equals_exhaustive_search(stepper_class, alpha, beta):
    vocabulary = Vocabulary([*SPECIAL_SYMBOLS, "a", "b"])
    torch.manual_seed(2)
    model = Seq2SeqSpec(COMPRESSION, toys.config(), vocabulary, vocabulary).build().eval()
    sources, limits = [[4, 5, 5, 4, 5], [5, 4], [4, 4, 5]], [3, 1, 2]
    source = toys.left_padded(sources)
    stepper = stepper_class(model.decoder, model.encoder(source), attention=True)
    scoring = CompressionScoring(alpha, beta, is_text(source).numpy())
    found = beam_search(stepper, limits, scoring, SearchOptions(beam=100, nbest=3))

    writable = [token for token in range(len(vocabulary)) if token not in (PAD, EOS)]
    for sentence, limit, best in zip(sources, limits, found, strict=True):
        outputs = [list(output) for n in range(1, limit + 1) for output in itertools.product(writable, repeat=n)]
        ranked = sorted(
            ((equation_4(model, sentence, output, alpha, beta), output) for output in outputs), reverse=True
        )
        assert [hypothesis.tokens for hypothesis in best] == [output for _, output in ranked[:3]]
        assert [hypothesis.score for hypothesis in best] == pytest.approx([score for score, _ in ranked[:3]], abs=1e-4)


@given(st.lists(st.lists(st.integers(3, 29), max_size=14), min_size=1, max_size=4), st.floats(0, 1), st.integers(1, 4))
def test_a_compression_is_whole_words_within_its_own_budget(sources, ratio, beam):
    model = toys.network(task=COMPRESSION)
    found = generation.compress([model], padded(sources), ratio, SearchOptions(beam=beam))
    assert len(found) == len(sources)
    for source, (best,) in zip(sources, found, strict=True):
        allowed = budget(len(source), ratio)
        assert len(best.tokens) <= allowed or (allowed > 0 and len(toys.VOCABULARY.words(best.tokens)) == 1)
        assert len(best.log_probs) == len(best.tokens) + 1


def test_pruning_scores_fewer_hypotheses(monkeypatch):
    model, rows, step = toys.network(), [], DecoderStepper.step
    monkeypatch.setattr(DecoderStepper, "step", lambda self, tokens: rows.append(len(tokens)) or step(self, tokens))

    def search(**options):
        rows.clear()
        found = generation.translate([model], padded(toys.SOURCES), SearchOptions(max_length_b=6, **options))
        return [best[0].tokens for best in found], sum(rows)

    assert search(beam=5, margin=1e-4) == search(beam=1)
    assert search(beam=1)[1] < search(beam=5, margin=0.5)[1] < search(beam=5)[1]


@pytest.mark.parametrize("size", [1, 2, 3])
def test_blocking_leaves_no_repeated_ngram(size):
    def repeats(no_repeat_ngram):
        options = SearchOptions(beam=3, nbest=3, min_length=15, max_length_b=15, no_repeat_ngram=no_repeat_ngram)
        found = generation.translate([toys.network()], padded(toys.SOURCES), options)
        ngrams = [list(zip(*(h.tokens[i:] for i in range(size)), strict=False)) for best in found for h in best]
        return sum(len(each) - len(set(each)) for each in ngrams)

    assert repeats(size) == 0 < repeats(size + 1)


def test_banned_tokens_are_never_written():
    def written(banned):
        options = SearchOptions(beam=3, nbest=3, max_length_b=5, banned=banned)
        found = generation.translate([toys.network()], padded(toys.SOURCES), options)
        return {token for best in found for hypothesis in best for token in hypothesis.tokens}

    favourites = written(())
    others = written([*favourites, 10_000])
    assert others
    assert others.isdisjoint({*favourites, PAD})


def test_a_diverged_model_is_reported():
    model = toys.network()
    model.decoder.output.weight.fill_(torch.nan)
    with pytest.raises(UserError, match="not numbers"):
        generation.translate([model], padded(toys.SOURCES), SearchOptions())


def test_an_ensemble_averages_probabilities():
    models = [toys.network(seed=seed) for seed in (1, 2)]
    (best,) = generation.translate(models, padded(toys.SOURCES[:1]), SearchOptions(max_length_b=5))[0]
    each = [toys.log_probs(model, toys.SOURCES[:1], [best.tokens])[0].exp() for model in models]
    mean = (each[0] + each[1])[np.arange(len(best.tokens) + 1), [*best.tokens, EOS]] / 2
    assert best.log_probs == pytest.approx(mean.log().tolist(), abs=1e-4)


@pytest.mark.parametrize("size", [7, 4000, 4096, 40_003])
def test_top_k_equals_torchs(size):
    scores = torch.randn(20, size, generator=torch.Generator().manual_seed(1))
    scores[0, -1] = scores[1, 64 % size] = 9  # in the remainder, and at the edge of a block
    for ours, torchs in zip(top_k(scores, 6), scores.topk(6), strict=True):
        assert ours.equal(torchs)
