import pytest
from hypothesis import given
from hypothesis import strategies as st

from tc_fairseq.errors import UserError
from tc_fairseq.text.trimming import trimmed
from tc_fairseq.text.vocabulary import SPECIAL_SYMBOLS, UNK, Vocabulary

PIECES = Vocabulary([*SPECIAL_SYMBOLS, "▁a", "▁b", "c", "▁"])
CODES = Vocabulary([*SPECIAL_SYMBOLS, "a", "b@@", "c", "d@@"])


@pytest.mark.parametrize(
    ("vocabulary", "pieces", "budget", "following", "expected"),
    [
        (PIECES, "▁a ▁b c", 3, "▁a", "a bc"),
        (PIECES, "▁a ▁b c", 3, "c", "a"),  # the model wanted to go on with the word
        (PIECES, "▁a ▁b c", 2, "▁a", "a"),
        (PIECES, "▁a ▁", 2, "▁a", "a"),
        (PIECES, "▁b c c ▁a", 1, "▁a", "bcc"),  # one word even where it does not fit
        (PIECES, "▁a", 0, "▁a", ""),
        (CODES, "a b@@ c", 2, "a", "a"),
        (CODES, "a b@@", 2, "c", "a"),
    ],
)
def test_cut_keeps_whole_words(vocabulary, pieces, budget, following, expected):
    written, marking = pieces.split(), vocabulary.marking
    assert marking.join(trimmed(written, written, marking, budget, following=following).pieces) == expected


def test_the_dictionarys_padding_is_neither_read_nor_written():
    vocabulary = Vocabulary([*SPECIAL_SYMBOLS, "a", "madeupword0000"])
    assert (vocabulary.encode(["madeupword0000"]), vocabulary.decode([4, 5])) == ([UNK], "a")


@given(st.sampled_from([PIECES, CODES]), st.lists(st.integers(3, 7)))
def test_words_hold_every_token_in_order(vocabulary, tokens):
    assert [token for word in vocabulary.words(tokens) for token in word] == tokens


def test_text_that_looks_like_a_special_symbol_is_unknown():
    assert CODES.encode(["<pad>", "</s>", "<s>"]) == [UNK] * 3


def test_a_dictionary_file_is_read_as_fairseq_reads_it(tmp_path):
    from fairseq.data import Dictionary

    PIECES.write(tmp_path / "dict.txt")
    assert Vocabulary.read(tmp_path / "dict.txt").symbols == Dictionary.load(str(tmp_path / "dict.txt")).symbols


def test_the_same_symbols_in_another_order_are_refused():
    with pytest.raises(UserError, match="same size"):
        CODES.require(CODES.symbols[::-1], mine="a", theirs="b", cure="")
