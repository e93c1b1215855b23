import json
import re

import pytest
from commands import tc
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tc_fairseq.reports.tables import latex, markdown

REFERENCES = [f"Der Ex-Chef von Werk {n} geht heute heim." for n in range(30)]
WRONG = [line.replace("Chef", "Koch") for line in REFERENCES]
SYSTEMS = """
# A comment.
group | title
main  | Table 100%

translator | groups | baseline  | paper
plain      | main   |           | 27.24
bbf        | main   | plain     | 27.24
bef        | main   | plain     | 27.24
itc        | main   | plain     | 27.24

translator | paper | baseline  | groups
plain_big  | 27.24 |           | main
bbf_big    | 27.24 | plain_big | main
"""


class Folder:
    """A work folder, written as a recipe's steps would."""

    def __init__(self, path):
        self.path = path

    def put(self, name, *lines):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text("".join(f"{json.dumps(x) if isinstance(x, dict) else x}\n" for x in lines))

    def finish(self, step, *lines, inputs=(), seconds=1):
        if lines:
            self.put(step, *lines)
        else:
            (self.path / step).mkdir(parents=True, exist_ok=True)
        self.put(f"stamps/{step}/done", 1)
        self.put(f"stamps/{step}/seconds", seconds)
        self.put(f"stamps/{step}/inputs", *(f"{name} 1" for name in inputs))

    def results(self):
        return json.loads("".join(tc("report", self.path, "--format", "json")))


@pytest.fixture
def work(tmp_path):
    folder = Folder(tmp_path)
    folder.put("systems.txt", SYSTEMS)
    folder.put("text/translation/test.en", *["A line."] * 30)
    folder.put("text/translation/test.de", *REFERENCES)
    return folder


def test_scores_and_speeds(work):
    work.finish("translations/bbf", *WRONG)
    work.finish("bin/compressions")
    work.finish("checkpoints/bbf", inputs=["bin/compressions"])
    work.finish("models/bbf")
    records = [{"epoch": 1, "wps": str(rate)} for rate in (10, 200, 300)]
    records += [{"epoch": 1, "valid_loss": str(9 / n), "valid_num_updates": str(n)} for n in (1, 2, 3)]
    work.put("logs/checkpoints/bbf.log", "{'wps': 1}", *(f"12:00 | INFO | {json.dumps(each)}" for each in records))
    work.put("stamps/compressions/train/figures", *({"count": 1000, "seconds": n} for n in (1, 3)))
    work.put("stamps/translations/bbf/figures", {"count": 30, "seconds": 1.5})

    row = work.results()["bbf"]
    # "Ex-Koch" is one wrong token of 9; once split, it is one of 11.
    assert row["multi_bleu"] == pytest.approx(100 * (8 / 9 * 6 / 8 * 5 / 7 * 4 / 6) ** 0.25)
    assert row["split_bleu"] == pytest.approx(100 * (10 / 11 * 8 / 10 * 6 / 9 * 4 / 8) ** 0.25)
    assert [row[f"{name}_speed"] for name in ("training", "compression", "translation")] == [200, 500, 20]
    assert (row["updates"], row["earlier_loss"], row["loss"]) == (3, 4.5, 3)


@pytest.mark.parametrize(("lines", "tokeniser"), [(REFERENCES, "13a"), (["厂长今天回家了。"] * 30, "zh")])
def test_the_signature_names_the_tokeniser_that_scored(work, lines, tokeniser):
    work.put("text/translation/test.de", *lines)
    work.finish("translations/plain", *lines)
    assert re.findall(r"tok:(\w+)", "".join(tc("report", work.path))) == [tokeniser]


def test_only_a_gain_over_the_plain_model_of_its_size_is_marked(work):
    outputs = {"plain": WRONG, "bbf": REFERENCES, "bef": ["Nein."] * 30, "bbf_big": REFERENCES, "plain_big": REFERENCES}
    for name, lines in outputs.items():
        work.finish(f"translations/{name}", *lines)
    page = tc("report", work.path, "-o", work.path / "results.tex")
    assert [line.split()[1] for line in page if re.search(r"\d\+\+ \|", line)] == ["bbf"]
    assert sum("27.24" in line for line in page) == 5
    assert r"\paragraph{Table 100\% (test set)}" in (work.path / "results.tex").read_text()


def test_translators_are_averaged_and_tested_over_seeds_and_unfinished_ones_left_out(work):
    work.finish("translations/plain", *REFERENCES)
    work.finish("translations/bbf", *REFERENCES)
    work.finish("translations/bbf.seed2", *["Nein"] * 30)
    work.put("translations/itc", *REFERENCES)

    results = work.results()
    assert list(results) == ["plain", "bbf"]
    assert (results["plain"]["bleu"], results["bbf"]["bleu"], results["bbf"]["seeds"]) == pytest.approx((100, 50, 2))
    assert results["bbf"]["p_value"] < 0.01 and "p_value" not in results["plain"]


def test_a_row_may_have_its_own_test_set_and_a_control_and_swaps_count_for_the_seeds_that_have_them(work):
    rows = ["t5 | news", "whole | news | t5", "aided | news | t5 | whole"]
    work.put("systems.txt", "translator | references | baseline | control", *rows)
    work.put("news/test.en", *["Short."] * 3, *["Two words."] * 3, *["Now three words."] * 3)
    right, none = REFERENCES[:9], ["Nein"] * 9
    work.put("news/test.de", *right)
    for run, lines in {"t5": none, "whole": right, "aided": right, "aided.seed2": none}.items():
        work.finish(f"translations/{run}", *lines)
    work.finish("translations.test.swapped/aided", *none)

    row = work.results()["aided"]
    assert [row[key] for key in ("gain", "3-3 words", "control_gain", "swapped")] == pytest.approx([50, 50, -50, -100])
    assert row["control_p_value"] < 0.01


def test_a_system_that_was_made_from_earlier_data_is_left_out(work):
    work.finish("text")
    work.finish("models/plain", inputs=["text"])
    work.finish("translations/plain", *REFERENCES, inputs=["models/plain"])
    assert list(work.results()) == ["plain"]
    work.put("stamps/text/done", 2)
    assert work.results() == {}


def test_a_span_reader_is_scored_with_its_threshold_and_without(work):
    question = {"id": "q", "question": "Who?", "answers": [{"text": "Ann", "answer_start": 0}]}
    work.put("data/test/squad.json", {"data": [{"paragraphs": [{"context": "Ann sang.", "qas": [question]}]}]})
    work.finish("predictions/plain/squad")
    work.put("predictions/plain/squad/answers.json", {"q": "Ann"})
    work.put("predictions/plain/squad/details.json", {"q": {"text": "Ann", "null_odds": 1}})
    row = work.results()["plain"]
    assert (row["f1"], row["squad_untuned_f1"], row["total"]) == (100, 0, 1)


def test_each_set_of_an_entailment_reader_has_its_own_keys(work):
    pair = {"pairID": "p", "sentence1": "Ann sang.", "sentence2": "Ann sang.", "gold_label": "entailment"}
    for name, answer in {"matched": "entailment", "mismatched": "neutral"}.items():
        work.put(f"data/test/{name}.jsonl", pair)
        work.finish(f"predictions/plain/{name}")
        work.put(f"predictions/plain/{name}/answers.json", {"p": answer})
    row = work.results()["plain"]
    assert (row["accuracy"], row["mismatched_accuracy"]) == (100, 0)


def test_readers_are_tested_over_seeds_too(work):
    for run, score in {"plain": 100, "bef": 100, "bef.seed2": 0}.items():
        work.finish(f"probing/{run}", {"tense": [score] * 30})
    row = work.results()["bef"]
    assert (row["tense_accuracy"], row["tense_seeds"]) == (50, 2) and row["tense_p_value"] < 0.01


def test_a_compressor_is_compared_with_as_many_first_words(work):
    work.put("text/compression/test.src", "Today the old dog sees a cat there.")
    work.put("text/compression/test.tgt", "The dog sees cat.")
    work.finish("summaries/compressor", "The dog sees cat.")
    work.finish("summaries/itc_compressor.kept_words", "Today the.")
    work.finish("checkpoints/compressor.denoising", seconds=5)
    work.finish("checkpoints/compressor", seconds=20, inputs=["checkpoints/compressor.denoising"])
    work.finish("models/compressor")
    work.put("models/compressor/config.json", {"parameters": 1234})
    work.put("stamps/summaries/compressor/figures", {"count": 9, "seconds": 1, "cap_hits": 1, "texts": 8})

    results = work.results()
    expected = {"rouge1": 100, "lead_rouge1": 50, "word_ratio": 0.5, "prefix_share": 0, "training_seconds": 25}
    assert (expected | {"cap_share": 0.125}).items() <= results["compressor"].items()
    assert results["itc_compressor_kept_words"]["prefix_share"] == 1
    page = "\n".join(tc("report", work.path, "--examples", 1))
    assert "1,234" in page and re.search("reference +The dog sees cat", page)


@given(st.text("ab _*|\\`<>[]()&;$~#%{}^!\n", min_size=1))
def test_a_cell_stays_text(text):
    cells = [["name", "value"], [f"{text}.", "1"]]
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse("\n".join(markdown(cells)))
    shown = [[(part.type, part.content) for part in token.children] for token in tokens if token.type == "inline"]
    assert shown[2:] == [[("text", " ".join(f"{text}.".split()))], [("text", "1")]]
    row = re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[\[*]\}", "", latex(cells)[4])
    assert not set(row.removesuffix(r" & 1 \\")) & set("\\&%$#_{}~^[")
