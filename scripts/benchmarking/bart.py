"""bart-large-cnn on news articles, with its own generation settings. A pass takes minutes, so each row gets one."""

import os
import sys
import time
from pathlib import Path

lazy from ctranslate2 import Translator
lazy from ctranslate2.converters import TransformersConverter

from benchmarking.decoding import Row, compare
from benchmarking.engines import Job, Timed
from benchmarking.measuring import isolated
from tc_fairseq.files.lines import read_lines
lazy from tc_fairseq.inference.model import Model
lazy from tc_fairseq.metrics.rouge import rouge_per_line
lazy from tc_fairseq.text.subwords import Subwords

MODEL = "facebook/bart-large-cnn"
ARTICLES, MOST_WORDS = 24, 700  # so that none is compressed in chunks, which CTranslate2 lacks


def articles(work: Path, scratch: Path) -> None:
    sides = (read_lines(work.parent / f"cnndm/text/compression/test.{side}") for side in ("src", "tgt"))
    lines, references = zip(
        *[pair for pair in zip(*sides, strict=True) if len(pair[0].split()) <= MOST_WORDS][:ARTICLES], strict=True
    )
    job = Job(Path(MODEL), scratch / "bart", list(lines), ())
    isolated(f"{__name__}.convert", job.peers)
    rows: dict[str, Row] = {
        "CTranslate2 int8": (f"{__name__}.ctranslate2", job, {}),
        "tc_fairseq int8": (f"{__name__}.ours", job, {"precision": "int8"}),
    }
    quality = "ROUGE-1", lambda h: sum(rouge_per_line(h, references)["rouge1"]) / len(h)
    compare(f"{MODEL}, beam 4", rows, "Articles/s", len(lines), quality)


def convert(folder: Path) -> None:
    TransformersConverter(MODEL, copy_files=["merges.txt"]).convert(str(folder), quantization="int8")


def ours(job: Job, precision: str) -> Timed:
    model = Model(job.folder, precision=precision)
    start = time.perf_counter()
    output = model.compress(job.lines, ratio=1)  # CTranslate2 has no cap for each line
    return time.perf_counter() - start, output


def ctranslate2(job: Job) -> Timed:
    """With a worker for each core and four articles a batch."""
    sys.modules["torch"] = None  # type: ignore[assignment]
    subwords, cores = Subwords.read(job.peers / "merges.txt"), len(os.sched_getaffinity(0))
    translator = Translator(str(job.peers), compute_type="int8", inter_threads=cores, intra_threads=1)
    settings = {"length_penalty": 2.0, "no_repeat_ngram_size": 3, "min_decoding_length": 55, "max_decoding_length": 140}
    start = time.perf_counter()
    pieces = [["<s>", *subwords.encode(line), "</s>"] for line in job.lines]
    found = translator.translate_batch(pieces, [["<s>"]] * len(pieces), max_batch_size=4, beam_size=4, **settings)
    return time.perf_counter() - start, [subwords.marking.join(result.hypotheses[0][1:]) for result in found]
