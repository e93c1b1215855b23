import pickle
from itertools import pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import clean, write_lines
from tc_fairseq.text.subwords import Subwords, learn
from tc_fairseq.text.words import Marking

KINDS = ["sentencepiece", "subword-nmt"]
CORPUS = ["the lower tower is newer", "the newest flower is lowest", "größer @@ 5 m²"] * 3


def learned(folder, kind, lines=CORPUS, size=10_000):
    write_lines(folder / "corpus", lines)
    learn(kind, [folder / "corpus"], size, folder / "model")
    return Subwords.read(folder / "model")


@pytest.fixture(scope="module", params=KINDS)
def subwords(request, tmp_path_factory):
    return learned(tmp_path_factory.mktemp("subwords"), request.param)


@given(text=st.text(st.characters(codec="utf-8", exclude_characters="▁")))
@example(text="the\xa0lowest 日本 m² … @@ x@@ @@@ <unk> y")
def test_pieces_join_to_the_text_and_show_its_word_boundaries(subwords, text):
    pieces, marking = subwords.encode(text), subwords.marking
    assert marking.join(pieces) == clean(text)
    assert " ".join(pieces).split() == pieces
    assert sum(marking.closes(a) and marking.opens(b) for a, b in pairwise(pieces)) == clean(text).count(" ")


def test_frequent_words_are_one_piece_and_the_marking_shows(subwords):
    assert len(subwords.encode("the tower")) == 2
    assert Marking.of(subwords.encode("flowers")) is subwords.marking


def test_a_model_survives_pickling(subwords):
    copy = pickle.loads(pickle.dumps(subwords))
    assert (copy.model, copy.encode("lowering")) == (subwords.model, subwords.encode("lowering"))


@pytest.mark.parametrize(
    ("kind", "filename"), [("sentencepiece", "sentencepiece.bpe.model"), ("subword-nmt", "bpecodes")]
)
def test_learning_is_quiet_and_repeatable(tmp_path, capfd, kind, filename):
    first, second = learned(tmp_path, kind), learned(tmp_path, kind)
    assert first.model == second.model
    assert first.filename == filename
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("line", ["a", "once only"])
def test_a_corpus_with_nothing_to_merge_gives_a_working_model(tmp_path, kind, line):
    subwords = learned(tmp_path, kind, [line])
    assert subwords.marking.join(subwords.encode("a cat")) == "a cat"


@pytest.mark.parametrize(
    ("kind", "lines", "size", "message"),
    [
        ("sentencepiece", ["abcdef"], 5, "Give 10 or more"),
        ("subword-nmt", ["", " "], 100, "no text"),
        ("subword-nmt", CORPUS, 0, "must be positive"),
        ("wordpiece", CORPUS, 100, "sentencepiece or subword-nmt"),
    ],
)
def test_an_impossible_request_is_refused_and_leaves_no_model(tmp_path, kind, lines, size, message):
    with pytest.raises(UserError, match=message):
        learned(tmp_path, kind, lines, size)
    assert [file.name for file in tmp_path.iterdir()] == ["corpus"]


@pytest.mark.parametrize("content", [b"", b"some plain text\n", b"\n\x0e\n\x05<un", b"#version: x\na b\n"])
def test_another_file_is_not_taken_for_a_model(tmp_path, content):
    (tmp_path / "wrong").write_bytes(content)
    with pytest.raises(UserError, match="wrong is neither"):
        Subwords.read(tmp_path / "wrong")
