import pytest

from tc_fairseq.text.words import Marking


@pytest.mark.parametrize(
    ("symbols", "expected"),
    [
        (["<s>", "▁a", "▁b", "x@@"], Marking.SENTENCEPIECE),
        (["<s>", "a@@", "b@@", "▁"], Marking.SUBWORD_NMT),
        (["<s>", "a", "@@"], Marking.NONE),
        ([], Marking.NONE),
    ],
)
def test_the_marking_is_known_from_the_symbols(symbols, expected):
    assert Marking.of(iter(symbols)) is expected


@pytest.mark.parametrize(
    ("marking", "pieces", "text"),
    [
        (Marking.SENTENCEPIECE, ["▁a", "▁do", "g", "▁"], "a dog"),
        (Marking.SUBWORD_NMT, ["a", "do@@", "g@@"], "a dog"),
        (Marking.NONE, ["a", "dog@@"], "a dog@@"),
    ],
)
def test_joining_a_cut_sentence_leaves_no_mark(marking, pieces, text):
    assert marking.join(pieces) == text
    assert marking.join([]) == ""
