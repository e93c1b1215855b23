"""How fast one core makes the training pairs of a compressor that has none."""

import time
from pathlib import Path

from benchmarking.measuring import isolated, print_table
from tc_fairseq.text.lines import read_lines
from tc_fairseq.text.noise import OBJECTIVES, Noise
from tc_fairseq.text.parallel import blocks_of
from tc_fairseq.text.vocabulary import EOS, Vocabulary

SENTENCES, PARAGRAPH = 8000, 32  # the same sentences are noised alone, and so many to a line


def objectives(work: Path, scratch: Path) -> None:
    rows = isolated("benchmarking.noising.rates", work).result
    print_table("Noising, tokens/s", ["`--noise`", "Sentences", f"Paragraphs of {PARAGRAPH}"], rows)


def rates(work: Path) -> list[list[str]]:
    import numpy as np

    from tc_fairseq.data.lessons import NoisedLessons

    vocabulary = Vocabulary.read(work / "bin/translation/dict.en.txt")
    lines = next(blocks_of(read_lines(work / "segmented/translation/train.en"), SENTENCES))

    def rate(objective: str, size: int) -> str:
        texts = [np.array([*vocabulary.encode(" ".join(block).split()), EOS]) for block in blocks_of(lines, size)]
        noise = Noise(objective=objective, sentences=size > 1)
        lessons, start = NoisedLessons(texts, vocabulary, noise, seed=1, longest=1023), time.perf_counter()
        for index in range(len(texts)):
            lessons(index, epoch=1)
        return f"{sum(map(len, texts)) / (time.perf_counter() - start):,.0f}"

    return [[f"`{objective}`", rate(objective, 1), rate(objective, PARAGRAPH)] for objective in OBJECTIVES]
