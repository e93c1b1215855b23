"""t5-small on newstest2014, English-German, with its own search."""

from dataclasses import replace
from pathlib import Path

lazy from ctranslate2.converters import TransformersConverter

from benchmarking.decoding import Row, compare
from benchmarking.engines import Job
from benchmarking.measuring import data_folder, isolated
from tc_fairseq.corpora.layout import need
from tc_fairseq.files.sgml import read_segments
lazy from tc_fairseq.metrics.bleu import bleu
lazy from tc_fairseq.pretrained.families import import_translator

MODEL = "google-t5/t5-small"


def news(work: Path, scratch: Path) -> None:
    data = data_folder("wmt/en-de")
    sides = [list(read_segments(need(data, f"wmt/en-de/newstest2014-*-{side}.sgm"))) for side in ("src.en", "ref.de")]
    job = Job(scratch / "t5", scratch / "t5_peers", [], (), trial_stride=20)
    search = {"precision": "int8", **isolated(f"{__name__}.convert", job).result}
    isolated("benchmarking.engines.compile_first", job.folder)

    def table(title: str, stride: int, theirs: tuple[int, ...], ours: int | None) -> None:
        lines, references = (side[::stride] for side in sides)
        peer, own = (replace(job, lines=lines, batch_sizes=sizes) for sizes in (theirs, (ours,)))
        rows: dict[str, Row] = {
            "CTranslate2 int8": ("ctranslate2", peer, search),
            "tc_fairseq int8": ("ours", own, {"precision": "int8"}),
            "tc_fairseq int8, compiled": ("ours", own, {"precision": "int8", "compiled": True}),
        }
        compare(title, rows, "Sentences/s", len(lines), ("BLEU", lambda outputs: bleu(outputs, references)[0]))

    table("Decoding, t5-small, newstest2014", 1, (16, 32), None)
    table("Decoding, t5-small, batch 1", 30, (1,), 1)


def convert(job: Job) -> dict[str, object]:
    """Save the model for both engines. Return what CTranslate2 must be told of its search."""
    (folder := import_translator(MODEL, pair="en-de")).write(job.folder)
    TransformersConverter(MODEL).convert(str(job.peers / "ctranslate2"))
    marks = folder.model.spec.config.source_prefix.split(), ["</s>"]
    return {"marks": marks, "beam": folder.settings.beam, "length_penalty": folder.settings.length_penalty}
