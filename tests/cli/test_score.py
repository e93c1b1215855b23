import json
import os
import subprocess
import sys

import pytest
import sacrebleu
from typer.testing import CliRunner

from tc_fairseq.cli.score import app
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import write_lines

GOOD = [f"the cat number {number} sat on the mat." for number in range(20)]
POOR = [f"a dog number {number} sat down" for number in range(20)]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, lines in {"good": GOOD, "poor": POOR, "short": GOOD[:3], "empty": []}.items():
        write_lines(name, lines)


def score(arguments, stdin=None):
    return CliRunner().invoke(app, arguments.split(), input=stdin, catch_exceptions=False).stdout


@pytest.mark.parametrize(
    ("metric", "keys"), [("bleu", ["bleu", "multi_bleu", "chrf"]), ("rouge", ["rouge1", "rouge2", "rougeL"])]
)
def test_standard_input_that_equals_one_reference_scores_100(metric, keys):
    result = json.loads(score(f"{metric} --ref poor --ref good --json", stdin="\r\n".join(GOOD)))
    assert result.pop("signature").startswith("nrefs:2|")
    assert result == pytest.approx(dict.fromkeys(keys, 100))


@pytest.mark.parametrize("metric", ["bleu", "rouge"])
def test_only_a_real_difference_is_significant(metric):
    assert json.loads(score(f"{metric} --ref good --hyp good --baseline poor --json"))["p_value"] < 0.01
    assert json.loads(score(f"{metric} --ref good --hyp poor --baseline poor --json"))["p_value"] == 1


def test_moses_tokenises_for_multi_bleu():
    tokenised = "\n".join(GOOD).replace(".", " .")
    assert json.loads(score("bleu --ref good --json", tokenised))["multi_bleu"] < 90
    assert json.loads(score("bleu --ref good --json --moses en", tokenised))["multi_bleu"] == pytest.approx(100)


@pytest.mark.parametrize(("metric", "key"), [("bleu", "bleu"), ("rouge", "rouge1")])
def test_several_systems_are_each_scored_as_one_is(metric, key):
    command = f"{metric} --ref good --baseline good --json"
    poor, good = json.loads(score(f"{command} --hyp poor --hyp good"))
    assert [poor, good] == [json.loads(score(f"{command} --hyp {name}")) for name in ("poor", "good")]
    assert (poor["difference"], good["difference"]) == (poor[key] - good[key], 0)
    assert f"is {poor['difference']:+.2f} against" in score(f"{metric} --ref good --baseline good --hyp poor")


def test_several_systems_make_a_table_with_intervals():
    write_lines("[half]", GOOD[:10] + POOR[10:])
    table = score("rouge --ref good --hyp [half] --hyp good --baseline poor")
    header, poor, half, good = (row.split() for row in table.splitlines()[:4])
    assert header == ["system", "ROUGE-1", "ROUGE-2", "ROUGE-L", "difference", "p_value"]
    # A poor line shares 3 of its 6 words with its reference's 8: an F1 of 3/7.
    assert (poor[:4], half[:4]) == (["poor", "42.86", "±", "0.00"], ["[half]", "71.43", "±", "12.52"])
    assert good[-2:] == ["+57.14", "0.001"]
    assert score("bleu --ref good --hyp good --hyp poor").splitlines()[1].split()[:4] == ["good", "100.00", "±", "0.00"]


def test_the_table_is_utf8_in_any_locale():
    command = [sys.executable, "-m", "tc_fairseq", "score", "bleu", "--ref", "good", "--hyp", "good", "--hyp", "poor"]
    assert "100.00 ± 0.00".encode() in subprocess.check_output(command, env={**os.environ, "PYTHONIOENCODING": "ascii"})


@pytest.mark.parametrize("name", ["char", "intl", "none"])
def test_sacrebleus_tokenisers_can_be_chosen(name):
    result = json.loads(score(f"bleu --ref good --hyp poor --tokenize {name} --json"))
    assert result["bleu"] == sacrebleu.corpus_bleu(POOR, [GOOD], tokenize=name).score
    assert f"|tok:{name}|" in result["signature"]


def test_rouge_names_its_tokeniser_for_russian():
    write_lines("ru", ["Кошка сидит на ковре."])
    result = json.loads(score("rouge --ref ru --hyp ru --json"))
    assert result["rougeL"] == 100 and "|tok:unicode|stem:none|" in result["signature"]


def test_surplus_empty_lines_at_the_end_change_nothing():
    write_lines("padded", [*GOOD, "", " "])
    assert score("bleu --ref padded --hyp poor") == score("bleu --ref good --hyp poor")


def test_references_may_be_sgml():
    write_lines("good.sgm", ["<doc>", *(f"<seg>{line}</seg>" for line in GOOD), "</doc>"])
    assert score("bleu --ref good.sgm --hyp poor") == score("bleu --ref good --hyp poor")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--hyp good --baseline good --baseline poor", "--baseline is given 2 times"),
        ("--hyp - --hyp -", "only one text can come from standard input"),
        ("--hyp good --tokenize moses", "has no tokeniser moses"),
        ("--hyp good --hyp pieces", "pieces, line 1: .* is cut into subwords"),
    ],
)
def test_what_would_be_ignored_or_mislead_is_refused(options, message):
    write_lines("pieces", [line.replace("cat", "c@@ at") for line in GOOD])
    with pytest.raises(UserError, match=message):
        score(f"bleu --ref good {options}")


def test_the_table_labels_each_score():
    table = score("rouge --ref good --hyp good --baseline poor")
    assert [row.split()[0] for row in table.splitlines()] == ["ROUGE-1", "ROUGE-2", "ROUGE-L", "p-value", "signature"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bleu --ref good --hyp short", "short has 3 lines but good has 20"),
        ("rouge --ref good --hyp good --baseline short", "short has 3 lines but good has 20"),
        ("bleu --ref empty --hyp empty", "there are no lines"),
        ("bleu --ref absent", "absent does not exist"),
        ("bleu --ref -", "only one text can come from standard input"),
    ],
)
def test_bad_input_gives_one_line_of_error(arguments, message):
    command = [sys.executable, "-m", "tc_fairseq", "score", *arguments.split()]
    result = subprocess.run(command, input="", capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert result.stderr.startswith(f"error: {message}")
