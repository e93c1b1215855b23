"""fairseq's commands take a line as the Python API does, and score words."""

import pytest
from commands import fairseq, generate, train, training

from tc_fairseq.files.lines import write_lines

LINES = ["Old cat. Red fox hen. Tiny dog.", "Old cat.", "Red fox hen.", "Tiny dog.", ""]


@pytest.mark.parametrize("system", ["plain", "bbf"])
def test_generate_takes_a_line_sentence_by_sentence(tmp_path, system):
    write_lines(tmp_path / "text", LINES)
    for side in ("en", "de"):
        write_lines(tmp_path / f"train.{side}", LINES[1:4] * 20)
    fairseq(
        "preprocess",
        "-s",
        "en",
        "-t",
        "de",
        "--joined-dictionary",
        "--trainpref",
        tmp_path / "train",
        "--destdir",
        tmp_path,
    )
    stream = [
        "--trainpref",
        tmp_path / "train.en",
        "--testpref",
        tmp_path / "text",
        "--srcdict",
        tmp_path / "dict.en.txt",
    ]
    fairseq("preprocess", "--only-source", *stream, "--destdir", tmp_path / "compressions")
    fairseq("preprocess", "--only-source", *stream, "--destdir", tmp_path)
    train(tmp_path, f"transformer_{system}_small", tmp_path, "--disable-validation", "--save-interval", 99, updates=40)

    whole, *parts = (best[0][1] for best in generate(tmp_path, tmp_path / "checkpoint_last.pt").values())
    assert whole == " ".join(parts[:3]) and len(set(parts)) == 4


def test_validation_bleu_counts_words_and_not_subwords(work, tmp_path):
    options = ["--eval-bleu", "--eval-bleu-args", '{"beam": 1, "max_len_b": 9}', "--eval-bleu-print-samples"]
    log = fairseq("train", *training(work / "translation", "transformer_plain_small", tmp_path, *options, updates=1))
    references = [line.partition(": ")[2] for line in log.splitlines() if line.startswith("example reference")]
    assert references and set(references) <= set(work.lines("valid.de"))
