import pytest

from tc_fairseq.text.ranking import for_longer, for_shorter
from tc_fairseq.text.selection import best_units


def best(words, ranks, count):
    return " ".join(words[index] for index in best_units(ranks, [1] * len(words), count))


@pytest.mark.parametrize(
    ("count", "expected"),
    [(3, "the man fled"), (4, "the old man fled"), (7, "the old man fled from the town,")],
)
def test_a_longer_compression_grows_phrases_before_it_crosses_a_comma(count, expected):
    words = ["Sadly,", "the", "old", "man", "fled", "from", "the", "town,", "police", "said."]
    assert best(words, for_longer(words, [index in (1, 3, 4) for index in range(len(words))]), count) == expected


def test_a_shorter_paragraph_keeps_names_and_numbers_but_a_sentence_keeps_its_core():
    words = ["It", "fell", "in", "Rome.", "Then", "40", "left."]
    chances = [0.6, 0.9, 0.2, 0.2, 0.2, 0.2, 0.6]
    assert best(words, for_shorter(words, chances), 3) == "fell Rome. 40"
    assert best(words[:4], for_shorter(words[:4], chances[:4]), 2) == "It fell"


def test_a_tight_budget_is_not_spent_on_bare_punctuation():
    words = ["It", "fell", "."]
    assert best(words, for_shorter(words, [0.6, 0.7, 1.0]), 2) == "It fell"
