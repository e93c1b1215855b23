"""Decoding speed, memory and quality, at beam 5."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarking.engines import Job
from benchmarking.measuring import isolated, print_table
from tc_fairseq.files.lines import read_lines
lazy from tc_fairseq.metrics.bleu import bleu
lazy from tc_fairseq.metrics.rouge import rouge_per_line

Row = tuple[str, Job, dict[str, Any]]  # engine, job, options
LENGTH = 28


def _peers(job: Job) -> dict[str, Row]:
    return {
        "stock fairseq": ("stock", job, {}),
        "CTranslate2 float32": ("ctranslate2", job, {"precision": "float32"}),
        "CTranslate2 int8": ("ctranslate2", job, {"precision": "int8"}),
    }


def _ours(name: str, job: Job, precisions: str, **options: Any) -> dict[str, Row]:
    return {f"{name} {p}": ("ours", job, {"precision": p, **options}) for p in precisions.split()}


def _precisions() -> str:
    """Those that this processor has."""
    has_bfloat16 = isolated("tc_fairseq.nn.kernels.has_native_bfloat16").result
    return "float32 bfloat16 int8" if has_bfloat16 else "float32 int8"


def _base_jobs(scratch: Path) -> dict[int, Job]:
    lines = list(read_lines(scratch / "test.en"))
    return {
        size: Job(scratch / "transformer_plain", scratch / "base", lines[:count], (size,), LENGTH)
        for size, count in ((32, 64), (1, 3))
    }


def _small_jobs(work: Path, scratch: Path) -> tuple[Job, Job, Job]:
    """`plain`, `bbf` with its compressions made beforehand, and `itc`."""
    plain = Job(work / "models/plain", scratch / "small", list(read_lines(work / "text/translation/test.en")), (None,))
    compressor = replace(plain, folder=work / "models/compressor")
    compressions = (
        isolated("benchmarking.engines.compressions", compressor).result if compressor.folder.exists() else None
    )
    return (
        plain,
        replace(plain, folder=work / "models/bbf", compressions=compressions),
        replace(plain, folder=work / "models/itc"),
    )


def base(work: Path, scratch: Path) -> None:
    isolated("benchmarking.fixtures.make_peers", scratch / "transformer_plain", scratch / "base")
    for size, job in _base_jobs(scratch).items():
        rows = {**_peers(job), **_ours("`plain`", job, _precisions())}
        compare(f"Decoding, base size, batch {size}", rows, "Tokens/s", len(job.lines) * LENGTH)


def small(work: Path, scratch: Path) -> None:
    isolated("benchmarking.fixtures.make_peers", work / "models/plain", scratch / "small")
    plain, bbf, itc = _small_jobs(work, scratch)
    isolated("benchmarking.engines.compile_first", plain.folder)
    references = list(read_lines(work / "text/translation/test.de"))
    rows = {
        **_peers(replace(plain, batch_sizes=(16, 32, 64))),
        "stock fairseq": ("stock", replace(plain, batch_sizes=(64,)), {}),
        **_ours("`plain`", plain, _precisions()),
        **_ours("`plain`, not pruned,", plain, "int8", prune=False),
        **_ours("`plain`, compiled,", plain, "int8", compiled=True),
        **_ours("`bbf`", bbf, "int8"),
        **_ours("`bbf` with its compressor,", replace(bbf, compressions=None), "int8"),
        **_ours("`itc`", itc, "int8"),
    }
    rows = {name: row for name, row in rows.items() if row[1].folder.exists()}
    quality = "BLEU", lambda h: bleu(h, references)[0]
    compare("Decoding, Multi30k test 2016", rows, "Sentences/s", len(references), quality)

    one = replace(plain, lines=plain.lines[:100], batch_sizes=(1,))
    rows = _peers(one) | _ours("`plain`", one, "float32 int8") | _ours("`plain`, compiled,", one, "int8", compiled=True)
    compare("Decoding, Multi30k, batch 1", rows, "Sentences/s", 100)


def fusion(work: Path, scratch: Path) -> None:
    trios = {}
    for size, job in _base_jobs(scratch).items():
        leads = [" ".join(line.split()[: LENGTH * 6 // 10]) for line in job.lines]
        bbf = replace(job, folder=scratch / "transformer_bbf", compressions=leads)
        trios[f"Base size, batch {size}"] = job, bbf, replace(job, folder=scratch / "itc_transformer")
    trained = _small_jobs(work, scratch)
    if all(job.folder.exists() for job in trained):
        trios["Multi30k"] = trained
    rows = (
        [f"{name}, {precision}"]
        + [f"{ratio:.2f}x" for ratio in isolated("benchmarking.engines.ours_in_turn", jobs, precision).result]
        for name, jobs in trios.items()
        for precision in ("float32", "int8")
    )
    print_table("Decoding with fusion, against `plain`", ["Work", "`bbf`", "`itc`"], rows)


def compressors(work: Path, scratch: Path) -> None:
    lines, references = (list(read_lines(work / f"text/compression/test.{side}")) for side in ("src", "tgt"))
    etc = Job(work / "models/compressor", scratch, lines, (None,))
    itc = replace(etc, folder=work / "models/itc_compressor")
    rows = {
        **_ours("`etc_compressor`", etc, "float32 int8"),
        **_ours("`itc_compressor`", itc, "float32 int8"),
        **_ours("`itc_compressor --kept-words`", itc, "float32 int8", kept_words=True),
    }
    quality = "ROUGE-1", lambda h: sum(rouge_per_line(h, references)["rouge1"]) / len(h)
    compare("Compressing Google's test set", rows, "Sentences/s", len(lines), quality)


def compare(
    title: str,
    rows: dict[str, Row],
    unit: str,
    amount: int,
    quality: tuple[str, Callable[[list[str]], float]] | None = None,
) -> None:
    """Ratios are against the first row, and against CTranslate2 int8 where it runs."""
    runs = {
        name: isolated(engine if "." in engine else f"benchmarking.engines.{engine}", job, **options)
        for name, (engine, job, options) in rows.items()
    }
    first = next(iter(rows))
    yardsticks = [name for name in dict.fromkeys((first, "CTranslate2 int8")) if name in rows]

    def cells(name: str) -> Iterator[str]:
        seconds, output = runs[name].result
        yield from (name, f"{amount / seconds:,.{0 if amount > 10 * seconds else 2}f}")
        yield from (f"{runs[other].result[0] / seconds:.2f}x" for other in yardsticks)
        yield f"{runs[name].megabytes:,.0f}"
        if quality:
            same = sum(a == b for a, b in zip(output, runs[first].result[1], strict=True))
            yield from (f"{quality[1](output):.2f}", f"{same / len(output):.1%}")

    header = ["System", unit, *(f"Against {name}" for name in yardsticks), "Peak MB"]
    print_table(
        title, header + ([quality[0], "Lines as in row 1"] if quality else []), (list(cells(name)) for name in rows)
    )
