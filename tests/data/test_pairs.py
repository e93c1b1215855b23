import pickle

import numpy as np
import torch
import toys

from tc_fairseq.data.pairs import GivenPairs, NoisedPairs
from tc_fairseq.text.noise import Noise
from tc_fairseq.text.vocabulary import EOS, SPECIAL_SYMBOLS, Vocabulary


def stream(rows):
    return [torch.tensor([*row, EOS]) for row in rows]


def test_a_word_is_kept_whatever_its_case_pieces_and_punctuation():
    vocabulary = Vocabulary([*SPECIAL_SYMBOLS, "▁Today", ",", "▁po", "lice", "▁Police", "▁came", "▁late", "."])
    source, target = "▁Today , ▁po lice ▁came ▁late .", "▁Police ▁came ."
    compression_pairs = GivenPairs(
        *(stream([vocabulary.encode(text.split())]) for text in (source, target)), vocabulary
    )
    assert compression_pairs(0, 1).kept == [False, False, True, True, True, False, False]


def noised(seed=1, longest=100, **noise):
    sentences = stream(np.random.default_rng(0).integers(4, 20, size=(6, 12)).tolist())
    return NoisedPairs(sentences, toys.VOCABULARY, Noise(**noise), seed=seed, longest=longest)


def test_noise_depends_on_seed_epoch_and_index_alone():
    first = noised()(2, 1)
    assert pickle.loads(pickle.dumps(noised()))(2, 1) == first  # as in a spawned worker
    assert noised()(2, 2).source != first.source != noised(seed=2)(2, 1).source
    assert noised()(2, 2).target == first.target


def test_the_labels_are_the_noisers_record():
    source, target, kept, _ = noised(shuffle=0, dropout=0.0)(0, 1)
    assert len(source) == 20
    assert [token for token, flag in zip(source, kept, strict=True) if flag] == target


def test_noise_never_outgrows_the_model():
    pair = noised(longest=13)(0, 1)
    assert len(pair.source) == len(pair.kept) == 13
