"""A toy's outputs, each with its score where the interface gives one."""

import io
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from fairseq import options
from fairseq_cli import generate

import tc_fairseq
from gpu_checks.toys import BATCH, BATCHES, LONGEST, WORDS, compression, sentences
from tc_fairseq.corpora.squad import Question
from tc_fairseq.networks.spec import COMPRESSION, TRANSLATION

Output = tuple[str, float | None]


def by_api(folder: Path, device: str, precision: str, batches: int) -> list[Output]:
    model, sources = tc_fairseq.load(folder, precision=precision, device=device), sentences(batches, seed=2)
    lines = list(map(" ".join, sources))
    if model.spec.task not in (TRANSLATION, COMPRESSION):
        answers = model.predict([Question("", line, WORDS[0]) for line in lines])
        return [(answer.text, answer.null_odds) for answer in answers]
    model.search = replace(model.search, max_length_a=1, max_length_b=2)
    if model.spec.task == TRANSLATION:
        given = [" ".join(compression(source)) for source in sources] if model.spec.config.reads_compressions else None
        found = model.translate(lines, compressions=given, details=True, batch_size=BATCH)
        return [(line["text"], line["hypotheses"][0]["score"]) for line in found]
    outputs: list[Output] = [(text, None) for text in model.compress(lines, batch_size=BATCH)]
    if model.spec.config.manner_class.selects_words:
        found = model.compress(lines, kept_words=True, fill=True, details=True, batch_size=BATCH)
        outputs += [(line["text"], fmean(word["score"] for word in line["kept"])) for line in found]
    return outputs


def by_fairseq_generate(folder: Path, data: Path, task: str, batches: int, *flags: object) -> list[Output]:
    """On part of the training set."""
    subset = ["--gen-subset", "train", "--num-shards", BATCHES // batches, "--batch-size", BATCH, "--num-workers", 0]
    words = [data, "--task", task, "--path", folder / "model.pt", "--max-len-b", LONGEST + 2, *subset, *flags]
    with redirect_stdout(output := io.StringIO()):
        generate.main(options.parse_args_and_arch(options.get_generation_parser(), list(map(str, words))))
    hypotheses = sorted(line.split("\t") for line in output.getvalue().splitlines() if line.startswith("H-"))
    return [(text, float(score)) for _, score, text in hypotheses]
