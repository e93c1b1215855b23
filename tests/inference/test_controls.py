"""Options take effect or are refused, and what is lost is counted."""

import csv
import json
import pickle
from dataclasses import replace

import pytest
from commands import tc
from typer.testing import CliRunner

from tc_fairseq.cli.main import app
from tc_fairseq.corpora.race import Choice
from tc_fairseq.errors import UserError

LINE = "old cat tiny elephant red fox wonderful hen tiny dog"


def test_unknown_characters_are_counted_and_located(tiny, caplog):
    lines = ["old cat", "Привет мир", "red fox 🦊", ""]
    for model, run in ((tiny("1/itc"), "translate"), (tiny("1/itc_compressor"), "compress")):
        getattr(model, run)(lines)
        assert model.losses["unknown_characters"] == [1, 2]
        result = CliRunner().invoke(app, [run, str(model.folder)], input="\n".join(lines))
        assert "2 lines held unknown characters" in result.stderr
    assert "2 lines held unknown characters" in caplog.text


def test_a_translation_at_its_length_limit_is_counted(tiny, monkeypatch):
    model = tiny("1/itc")
    assert model.translate([LINE], details=True)[0]["losses"] == []
    monkeypatch.setattr(model, "search", replace(model.search, max_length_a=0, max_length_b=1))
    model.translate(["", LINE])
    assert model.losses == {"cut": [1]}


def test_a_passage_that_is_cut_is_counted(tiny):
    reader = tiny("2/readers/choice_reading")
    list(reader.predict([Choice("", "a cat " * size, "who", ("cat", "dog")) for size in (2, 500)]))
    assert reader.losses == {"cut": [1]}


@pytest.mark.parametrize("name", ["1/bbf", "2/readers/entailment"])
def test_a_loaded_model_can_be_pickled(tiny, name):
    def run(model):
        return model.translate([LINE]) if name == "1/bbf" else model.infer("the cat", "a dog red")

    assert run(pickle.loads(pickle.dumps(tiny(name)))) == run(tiny(name))


class Frame(list):
    columns = ("text",)


@pytest.mark.parametrize("lines", ["old cat", {"text": ["old cat"]}, Frame(["text"]), {"cat"}, [None], ["\ud800"], 3])
def test_what_is_no_list_of_texts_is_refused(tiny, lines):
    with pytest.raises(UserError):
        tiny("1/itc_compressor").compress(lines)
    with pytest.raises(UserError):
        tiny("1/itc").translate(lines)


@pytest.mark.parametrize("name", ["1/itc_compressor", "1/bbf/compressor"])
def test_a_budget_in_words_is_a_cap(tiny, name):
    assert [len(tiny(name).compress([LINE], words=words)[0].split()) for words in (1, 2)] == [1, 2]
    assert tc("compress", "lead", "--words", 3, stdin=LINE) == ["old cat tiny"]


def test_filling_spends_the_budget_that_the_threshold_leaves(tiny):
    filled, stopped = (tiny("1/itc_compressor").compress([LINE], words=9, fill=fill)[0] for fill in (True, False))
    assert len(stopped.split()) < len(filled.split()) == 9


def test_a_text_to_keep_stays_and_counts_towards_the_budget(tiny):
    model = tiny("1/itc_compressor")
    assert "wonderful" not in model.compress([LINE], words=2)[0]
    (kept,) = model.compress([LINE], words=2, keep=["wonderful", "absent"])
    assert "wonderful" in kept and len(kept.split()) == 2
    (result,) = model.compress([LINE], words=1, keep="old  cat", details=True)
    assert (result["text"], result["losses"]) == ("old cat", ["over_budget"])


def test_offsets_point_into_the_line_as_given(tiny, tmp_path):
    line = "  e\u0301e\u0301 \t🦊  cat"
    tc("compress", tiny("1/itc_compressor").folder, "--fill", "--words", 3, "--details", tmp_path / "d", stdin=line)
    kept = json.loads((tmp_path / "d").read_text())["kept"]
    assert [line[span["start"] : span["end"]] for span in kept] == line.split()


def test_a_long_line_is_scored_in_windows_and_ranked_as_a_whole(tiny):
    assert tiny("1/itc_compressor").compress(["old red " * 1500 + "cat dog"], words=2) == ["cat dog"]


def test_nbest_lists_come_best_first_and_the_output_stays_a_line(tiny, tmp_path):
    (output,) = tc("translate", tiny("1/itc").folder, "--nbest", 7, "--details", tmp_path / "d", stdin=LINE)
    hypotheses = json.loads((tmp_path / "d").read_text())["hypotheses"]
    scores = [each["score"] for each in hypotheses]
    assert (len(scores), hypotheses[0]["text"], scores) == (7, output, sorted(scores, reverse=True))


def test_the_length_penalty_moves_the_length(tiny):
    short, long = (tiny("1/itc").translate([LINE], lenpen=lenpen, beam=10)[0] for lenpen in (-2, 3))
    assert len(short) < len(long)


def test_a_column_is_written_beside_the_others(tiny, tmp_path):
    (tmp_path / "in.csv").write_text('id,text\n007,"old cat, red\nfox"\n8,\n')
    tc("translate", tiny("1/bbf").folder, "-i", tmp_path / "in.csv", "--column", "text", "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        first, second = csv.DictReader(file)
    (expected,) = tiny("1/bbf").translate(["old cat, red fox"])
    assert (first, second["translation"]) == ({"id": "007", "text": "old cat, red\nfox", "translation": expected}, "")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("translate 1/bbf --compressions -", "only one text can come from standard input"),
        ("translate 1/bbf --details -", "the same place"),
        ("translate 1/bbf --nbest 2", "needs a file of --details"),
        ("translate 1/bbf --beam 100000000", "1,000"),
        ("translate 1/bbf --pair en-de", "Leave out --pair"),
        ("compress 1/bbf/compressor --keep cat", "only an itc_compressor"),
        ("compress 1/itc_compressor --beam 4", "no search"),
        ("compress 1/itc_compressor --words 2 --ratio 0.5", "Give one of them"),
        ("compress lead --fill", "is a baseline"),
        ("compress lead --compile", "is a baseline"),
        ("compress 1/itc_compressor --compile", "no step to compile"),
        ("compress f8w --words 3", "has no budget"),
    ],
)
def test_an_option_that_cannot_take_effect_is_refused(tiny, command, message):
    verb, name, *options = command.split()
    with pytest.raises(UserError, match=message):
        tc(verb, tiny(name).folder if "/" in name else name, *options, stdin="cat")
