"""How fast one core makes the training pairs of a compressor that has none."""

import time
from itertools import batched
from pathlib import Path

lazy import numpy as np

from benchmarking.measuring import isolated, print_table
from tc_fairseq.files.lines import read_lines
from tc_fairseq.text.noise import OBJECTIVES, Noise
from tc_fairseq.text.vocabulary import EOS, Vocabulary
lazy from tc_fairseq.data.pairs import NoisedPairs

SENTENCES, PARAGRAPH = 8000, 32  # the same sentences are noised alone, and so many to a line


def objectives(work: Path, scratch: Path) -> None:
    rows = isolated("benchmarking.noising.rates", work).result
    print_table("Noising, tokens/s", ["`--noise`", "Sentences", f"Paragraphs of {PARAGRAPH}"], rows)


def rates(work: Path) -> list[list[str]]:
    vocabulary = Vocabulary.read(work / "bin/translation/dict.en.txt")
    lines = next(batched(read_lines(work / "segmented/translation/train.en"), SENTENCES, strict=False))

    def rate(objective: str, size: int) -> str:
        texts = [
            np.array([*vocabulary.encode(" ".join(block).split()), EOS]) for block in batched(lines, size, strict=False)
        ]
        noise = Noise(objective=objective, sentences=size > 1)
        compression_pairs, start = NoisedPairs(texts, vocabulary, noise, seed=1, longest=1023), time.perf_counter()
        for index in range(len(texts)):
            compression_pairs(index, epoch=1)
        return f"{sum(map(len, texts)) / (time.perf_counter() - start):,.0f}"

    return [[f"`{objective}`", rate(objective, 1), rate(objective, PARAGRAPH)] for objective in OBJECTIVES]
