"""Sentences, chunks, and the noises beyond the paper's sentence noise."""

import random
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tc_fairseq.text.chunks import chunk_ends
from tc_fairseq.text.noise import OBJECTIVES, Noise
from tc_fairseq.text.sentences import split_outside_quotations, split_sentences
from tc_fairseq.text.units import split_words
from tc_fairseq.text.vocabulary import SPECIAL_SYMBOLS, Vocabulary

VOCABULARY = Vocabulary([*SPECIAL_SYMBOLS, "▁Aa", "▁bb", "c", "."])
WORDS = [f"w{number}" for number in range(40)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Mr. Lee met J. K. Smith in the U.S. on Monday.", "It cost $3.50!", "Why?"],
        ['He said "Go."', "She went (at last.)", "The end"],
        ["he said , `` go . ''", "she went ."],
        ["Apple Inc. CEO Tim Cook was No. 1 on Jan. 5.", "No.", "He left."],
        ["SALEM, Ore. Police closed a road.", "It is open now."],
        ["Is it plan B?", "Yes."],
        ["Er kam am 3. Oktober, z.B. mit Dr. Roth.", "Es waren 3.", "Dann ging er."],
        ["The Dept. Of Health sued non-U.S. Firms over Nos. 4 and 5.", "It wasn't.", "They won."],
    ],
)
def test_sentences_are_found(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


@given(st.text())
def test_splitting_loses_no_word(text):
    assert split_words(" ".join(split_sentences(text))) == split_words(text)


def test_chinese_sentences_end_without_a_space():
    assert split_sentences("他来了。她说：「好！」再见") == ["他来了。", "她说：「好！」", "再见"]


@given(st.lists(st.integers(4, 7), max_size=200), st.integers(1, 30))
def test_chunks_cover_the_text_within_the_limit(tokens, longest):
    ends = chunk_ends(len(tokens), longest, VOCABULARY.sentence_ends(tokens), VOCABULARY.word_ends(tokens))
    assert ends[-1] == len(tokens)
    assert all(0 < end - start <= longest for start, end in pairwise([0, *ends])) or not tokens


def test_chunks_are_even_and_end_with_sentences():
    assert chunk_ends(30, 27, VOCABULARY.sentence_ends([4, 5, 5, 6, 7] * 6), range(30)) == [15, 30]


@given(st.integers(), st.sampled_from([0, 2]))
def test_paragraph_noise_moves_whole_sentences(seed, shuffle):
    own, others = ["Aa one.", "Bb two three.", "Cc four."], ["Xx five six.", "Yy seven.", "Zz eight."]
    noise = Noise(0.5, shuffle=shuffle, dropout=0, sentences=True)
    noisy, kept = noise.apply(" ".join(own).split(), [" ".join(others).split()], random.Random(seed))
    sentences = split_sentences(" ".join(noisy))
    assert {*own} < {*sentences} <= {*own, *others}
    assert shuffle or [sentence for sentence in sentences if sentence in own] == own
    assert Counter(word for word, flag in zip(noisy, kept, strict=True) if flag) == Counter(" ".join(own).split())


@given(st.integers())
def test_asides_keep_the_sentence_in_order_and_its_full_stop_last(seed):
    own = [*WORDS[:16], "."]
    donors = [
        text.split() for text in ("In May , it rained for days on end .", "Lee , a cook , won the big prize there .")
    ]
    noisy, kept = Noise(0.55, dropout=0, objective="asides").apply(own, donors, random.Random(seed))
    assert [word for word, flag in zip(noisy, kept, strict=True) if flag] == own
    assert len(own) + 8 < len(noisy) <= round(len(own) / 0.55)
    assert noisy[:3] == ["In", "May", ","] and noisy[-1] == "."
    assert ", a cook ," in " ".join(noisy)


@given(
    st.sampled_from(OBJECTIVES), st.lists(st.lists(st.sampled_from(["a", "B.", ",", "."])), min_size=1), st.booleans()
)
def test_every_objective_takes_any_text(objective, texts, sentences):
    noise = Noise(sentences=sentences, objective=objective)
    noisy, kept, target = noise.pair(texts[0], texts[1:], random.Random(1), mask="_", spell=str)
    assert len(noisy) == len(kept) and bool(noisy) == bool(target) == bool(texts[0])


@pytest.mark.parametrize(("objective", "hidden"), [("mlm", 6), ("mass", 20)])
def test_masking_objectives_ask_for_what_they_hide(objective, hidden):
    pairs = [Noise(objective=objective).pair(WORDS, [], random.Random(n), mask="_", spell=str) for n in range(200)]
    for noisy, _, target in pairs:
        assert len(target) == hidden
        assert all(word in target for word, shown in zip(WORDS, noisy, strict=True) if word != shown)
    assert all(" ".join(target) in " ".join(WORDS) for *_, target in pairs) == (objective == "mass")
    assert sum(noisy.count("_") for noisy, *_ in pairs) / (200 * hidden) == pytest.approx(0.8, abs=0.03)


@given(st.integers())
def test_dae_moves_words_by_three_places_at_most(seed):
    noisy, _, target = Noise(dropout=0, objective="dae").pair(WORDS, [], random.Random(seed), mask="_", spell=str)
    assert target == WORDS != noisy
    assert max(abs(WORDS.index(word) - place) for place, word in enumerate(noisy)) <= 3


def test_a_reported_quotation_stays_with_its_sentence():
    sentences = ['"It rained. We left," she said.', 'He said "Go.', 'Now."', "``Yes. No,'' he said.", "Done."]
    assert split_outside_quotations(" ".join(sentences)) == sentences


def test_full_chunks_end_with_the_last_sentence_that_fits():
    assert chunk_ends(30, 27, VOCABULARY.sentence_ends([4, 5, 5, 6, 7] * 6), range(30), full=True) == [25, 30]
