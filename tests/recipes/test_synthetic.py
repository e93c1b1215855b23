"""The whole method on a made-up grammar, for real."""

import json

import tc_fairseq


def test_the_recipe_learns_its_grammar(bash, root, tmp_path):
    result = bash(root / "examples/synthetic/run.sh", "--work", tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "synthetic" in result.stdout

    scores = json.loads((tmp_path / "results.json").read_text())
    for system in ("compressor", "itc_compressor"):
        assert scores[system]["rouge1"] > 90 > 60 > scores[system]["lead_rouge1"]
    for system in ("plain", "bbf", "itc"):
        assert scores[system]["bleu"] > 80
    short, oracle = scores["plain_short"]["bleu"], scores["bbf_oracle"]
    assert 30 < short < 60 and oracle["gain"] > 20 and oracle["p_value"] < 0.01
    assert oracle["bleu"] + oracle["swapped"] < short + 5
    translator = tc_fairseq.load(tmp_path / "models/bbf")
    assert translator.translate(["The old dog sees a cat."]) == ["Der alte Hund sieht eine Katze."]
