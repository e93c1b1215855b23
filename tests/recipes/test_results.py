import json
from pathlib import Path

import pytest

REFERENCE = "Der Hund sieht eine Katze.\n"


def put(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def finish(output, text):
    put(output, text)
    put(f"stamps/{output}/done", "1\n")


@pytest.fixture
def report(script, tmp_path, monkeypatch):
    main = script("scripts/results.py").main
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["", "--reference", "test.de", "--note", "Made up.", "--examples", "1"])
    put("test.de", REFERENCE)
    put("text/compression/test.src", "Today the old dog sees a cat there.\n")
    put("text/compression/test.tgt", "The dog sees cat.\n")

    def run():
        main()
        return json.loads(Path("results.json").read_text())

    return run


def test_a_compressor_is_compared_with_as_many_first_words(report):
    finish("summaries/compressor", "The dog sees cat.\n")
    finish("summaries/itc_compressor.kept_words", "Today the.\n")
    put("stamps/checkpoints/compressor.denoising/seconds", "5\n")
    put("stamps/checkpoints/compressor.denoising/settings", "fairseq-train --warm-start models/bart\n")
    put("stamps/checkpoints/compressor/seconds", "20\n")
    put("stamps/checkpoints/compressor/settings", "--warm-start checkpoints/compressor.denoising/checkpoint_last.pt\n")
    put("logs/summaries/compressor.log", "compressed 1 lines (cap hits 12.5%, prefix copies 0.0%)\n")
    put("models/compressor/config.json", '{"parameters": 1234}')

    results = report()
    expected = {"rouge1": 100, "lead_rouge1": 50, "word_ratio": 0.5, "prefix_share": 0, "training_seconds": 25}
    expected["cap_share"] = 0.125
    assert expected.items() <= results["compressor"].items()
    assert results["itc_compressor_kept_words"]["prefix_share"] == 1
    assert "1,234" in Path("results.md").read_text()


def test_translators_are_averaged_over_seeds_and_unfinished_ones_left_out(report):
    finish("translations/plain", REFERENCE)
    finish("translations/bbf", REFERENCE)
    finish("translations/bbf.seed2", "Nein\n")
    put("translations/itc", REFERENCE)

    results = report()
    assert list(results) == ["plain", "bbf"]
    assert (results["plain"]["bleu"], results["bbf"]["bleu"]) == pytest.approx((100, 50))
    assert (results["bbf"]["seeds"], results["bbf"]["p_value"]) == (2, 1)
    assert "p_value" not in results["plain"]
