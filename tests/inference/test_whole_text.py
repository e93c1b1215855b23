"""Units of text are whole or absent, and no sentence goes missing."""

import json
import re
import shutil
from unittest import mock

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import config

import tc_fairseq
from tc_fairseq.corpora.nli import Pair
from tc_fairseq.errors import UserError
from tc_fairseq.networks import generation
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.networks.spec import COMPRESSION
from tc_fairseq.nn.batches import padded
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.text.vocabulary import SPECIAL_SYMBOLS, Vocabulary

KNOWN = ["cat", "dog", "fox", "old", "red", "elephant"]
ODD = ["jumbo", "pizza", "Zürich", "12,500", "$1,299.99", "3.75", "-4", "Jean-Luc", "a@b.org", "🦊", "Привет"]
texts = st.lists(st.lists(st.sampled_from(KNOWN + ODD), min_size=1, max_size=8).map(" ".join), min_size=1, max_size=4)
SENTENCES = ["Old cat tiny dog.", "Wonderful giraffe red hen.", "Red fox old elephant."]


@pytest.mark.parametrize("name", ["1/bbf/compressor", "1/itc_compressor", "2/bart_compressor"])
@settings(max_examples=20)
@given(lines=texts, ratio=st.floats(0.1, 1))
def test_a_compression_holds_no_part_of_a_number(tiny, name, lines, ratio):
    for line, output in zip(lines, tiny(name).compress(lines, ratio=ratio), strict=True):
        assert output and "<unk>" not in output
        assert {word for word in output.split() if re.search(r"[\d$]", word)} <= set(line.split())


@settings(max_examples=30)
@given(lines=texts, ratio=st.floats(0.1, 1), fill=st.booleans())
def test_kept_words_are_words_of_the_input_in_order(tiny, lines, ratio, fill):
    results = tiny("1/itc_compressor").compress(lines, ratio=ratio, fill=fill, details=True)
    for line, result in zip(lines, results, strict=True):
        words = iter(line.split())
        assert result["text"] and all(word in words for word in result["text"].split())
        assert " ".join(line[span["start"] : span["end"]] for span in result["kept"]) == result["text"]


def test_kept_words_survive_pieces_that_a_subword_nmt_dictionary_lacks(tiny, tmp_path):
    from tc_fairseq.checkpoints.checkpoint import SavedModel
    from tc_fairseq.checkpoints.folder import ModelFolder

    etc = tiny("1/bbf/compressor")
    spec = Seq2SeqSpec(COMPRESSION, config(manner="itc"), etc.spec.source, etc.spec.source)
    ModelFolder(etc.settings, SavedModel(spec, spec.build().state_dict()), etc.subwords).write(tmp_path)
    lines = ["jumbo pizza", "Zürich 12,500"]
    for line, kept in zip(lines, tc_fairseq.load(tmp_path).compress(lines, kept_words=True), strict=True):
        assert kept in line.split()


@pytest.mark.parametrize("name", ["1/bbf/compressor", "1/itc_compressor", "1/itc", "1/bbf", "1/etc_joint"])
def test_a_sentence_model_takes_a_line_sentence_by_sentence(tiny, name):
    run = tiny(name).compress if "compressor" in name else tiny(name).translate
    assert run([" ".join(SENTENCES)]) == [" ".join(run(SENTENCES))]


def test_a_model_of_longer_lines_reads_them_whole_unless_they_are_too_long(tiny, tmp_path):
    folder = shutil.copytree(tiny("1/itc").folder, tmp_path / "model")
    values = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(values | {"split_sentences": False}))
    model, apart = tc_fairseq.load(folder), " ".join(tiny("1/itc").translate(SENTENCES))
    assert model.translate([" ".join(SENTENCES)]) != [apart]
    assert model.translate([" ".join(SENTENCES * 60)]) == [" ".join([apart] * 60)]


def test_a_sentence_that_is_too_long_is_refused_before_any_work(tiny, tmp_path):
    from commands import tc

    lines = ["old cat"] * 5000 + ["dog " * 2000]
    (tmp_path / "text").write_text("\n".join(lines))
    with mock.patch.object(generation, "translate", side_effect=AssertionError):
        with pytest.raises(UserError, match="line 5,001 has a sentence"):
            tiny("1/itc").translate(lines)
        with pytest.raises(UserError, match="line 5,001 has a sentence"):
            tc("translate", tiny("1/itc").folder, "-i", tmp_path / "text")


def test_a_paragraph_model_gives_the_first_sentence_where_none_fits(tiny_bart):
    first = "The old cat sees a red dog, and the tiny fox runs."
    (result,) = tc_fairseq.load(tiny_bart).compress([f"{first} A hen met a giraffe."], ratio=0.1, details=True)
    assert result == {"text": first, "losses": ["over_budget"]}


def test_a_line_of_invisible_characters_is_empty(tiny):
    lines = ["\u200b", "\u200b \u2060"]
    assert tiny("1/itc").translate(lines) == tiny("1/bbf/compressor").compress(lines) == ["", ""]
    assert tiny("1/itc_compressor").compress(lines, kept_words=True) == ["", ""]


def test_the_search_never_chooses_the_dictionarys_padding(no_grad):
    vocabulary = Vocabulary([*SPECIAL_SYMBOLS, "a", "b", "madeupword0000"])
    network = Seq2SeqSpec(COMPRESSION, config(), vocabulary, vocabulary).build().eval()
    network.decoder.output.register_forward_hook(lambda _, x, logits: logits.index_fill(1, torch.tensor(6), 99))
    ((best,),) = generation.compress([network], padded([[4, 5]]), 1.0, SearchOptions(), raw=True)
    assert best.tokens and 6 not in best.tokens


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
@pytest.mark.parametrize("name", ["1/bbf", "1/etc_joint", "3/itc", "1/itc_compressor", "2/bart_compressor"])
@settings(max_examples=4)
@given(lines=texts)
def test_no_output_depends_on_its_batch_mates(tiny, name, precision, lines):
    model = tiny(name, precision=precision)
    run, lines = model.compress if "compressor" in name else model.translate, [*lines, "old fox " * 9]
    assert run(lines) == run(lines, batch_size=1)


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
def test_no_readers_score_depends_on_its_batch_mates(tiny, precision):
    reader = tiny("2/readers/entailment", precision=precision)
    pairs = [Pair("", "the old cat sees a dog " * (size % 7 + 1), "a red bird " * (size % 3 + 1)) for size in range(12)]
    for pair, together in zip(pairs, list(reader.predict(pairs)), strict=True):
        (alone,) = reader.predict([pair])
        assert alone.probabilities == pytest.approx(together.probabilities, abs=1e-5)
