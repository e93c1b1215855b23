import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from tc_fairseq.cli.score import app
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
