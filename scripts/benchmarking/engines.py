"""The three decoders, each from plain lines to plain lines. Each returns its seconds for one pass, and its output."""

import math
import os
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any
lazy from argparse import Namespace

lazy import torch
lazy from fairseq import tasks
lazy from fairseq.data.data_utils import collate_tokens

from tc_fairseq.text.subwords import Subwords
from tc_fairseq.text.words import Marking
lazy import tc_fairseq

BEAM, LENGTH_PENALTY = 5, 0.6
Timed = tuple[float, list[str]]


@dataclass(frozen=True)
class Job:
    folder: Path  # our model
    peers: Path  # the same weights for the others
    lines: list[str]
    batch_sizes: tuple[Any, ...]  # the fastest counts; None is our default
    length: int | None = None  # forced, for random weights
    compressions: list[str] | None = None
    device: str = "cpu"
    trial_stride: int | None = None  # for long work: settings are tried on a sample, and then one pass is timed

    @property
    def sample(self) -> list[str]:
        return self.lines[:: self.trial_stride]

    def text_tools(self) -> tuple[Callable[[str], list[str]], Callable[[list[str]], str]]:
        if self.length:
            return str.split, " ".join
        return Subwords.read(self.folder / "sentencepiece.bpe.model").encode, Marking.SENTENCEPIECE.join


def _once(run: Callable[[], list[str]]) -> Timed:
    start = time.perf_counter()
    output = run()
    return time.perf_counter() - start, output


def fastest(runs: list[Callable[[], list[str]]], passes: int = 3) -> Timed:
    """Choose a setting by one pass of each, which also warms it up. Then take the median of fresh passes."""
    best = min(runs, key=lambda run: _once(run)[0])
    timed = [_once(best) for _ in range(passes)]
    return statistics.median(seconds for seconds, _ in timed), timed[0][1]


def _at_best_batch_size(job: Job, run: Callable[..., list[str]]) -> Timed:
    if job.trial_stride is None:
        return fastest([partial(run, job.lines, batch_size=size) for size in job.batch_sizes])
    best = min(job.batch_sizes, key=lambda size: _once(partial(run, job.sample, batch_size=size))[0])
    return _once(partial(run, job.lines, batch_size=best))


def our_model(job: Job, precision: str, *, prune: bool = True, compiled: bool = False) -> Any:
    model = tc_fairseq.load(job.folder, precision=precision, device=job.device, compile=compiled)
    if job.length:
        model.search = replace(model.search, min_length=job.length, max_length_a=0, max_length_b=job.length)
    if job.length or not prune:  # on random weights, pruning would show nothing
        model.search = replace(model.search, margin=math.inf)
    return model


def _our_run(
    job: Job, precision: str, *, prune: bool = True, compiled: bool = False, **options: Any
) -> Callable[..., list[str]]:
    model = our_model(job, precision, prune=prune, compiled=compiled)
    if job.compressions:
        options["compressions"] = job.compressions
    return partial(model.compress if model.settings.task == "compression" else model.translate, **options)


def ours(job: Job, precision: str, **options: Any) -> Timed:
    return _at_best_batch_size(job, _our_run(job, precision, **options))


def compile_first(folder: Path) -> None:
    """In a process of its own, so that the compiler's memory counts towards no row."""
    tc_fairseq.load(folder, precision="int8", device="cpu", compile=True)


def compressions(job: Job) -> list[str]:
    return _our_run(job, "float32")(job.lines)


def ours_in_turn(jobs: Sequence[Job], precision: str, passes: int = 3) -> list[float]:
    """Each job's speed against the first's. They take turns, so that a slow spell of the machine hits all alike."""
    runs = [partial(_our_run(job, precision), job.lines, batch_size=job.batch_sizes[0]) for job in jobs]
    _, *rounds = ([_once(run)[0] for run in runs] for _ in range(1 + passes))
    return [statistics.median(seconds[0] / seconds[job] for seconds in rounds) for job in range(1, len(jobs))]


def ctranslate2(
    job: Job,
    precision: str,
    *,
    beam: int = BEAM,
    length_penalty: float = LENGTH_PENALTY,
    marks: tuple[Sequence[str], Sequence[str]] = ((), ()),  # the subwords before and after each source
) -> Timed:
    """At the best of its ways to use the cores. At batch 1, which measures latency, a single thread may win."""
    sys.modules["torch"] = None  # type: ignore[assignment]  # its converters would load torch into this row's memory
    from ctranslate2 import Translator  # which only the `benchmark` extra installs

    split, join = job.text_tools()
    lengths = {"min_decoding_length": job.length, "max_decoding_length": job.length} if job.length else {}
    cores = len(os.sched_getaffinity(0))

    def run(translator: Any, lines: Sequence[str], batch_size: int) -> list[str]:
        pieces = [[*marks[0], *split(line), *marks[1]] for line in lines]
        found = translator.translate_batch(
            pieces, max_batch_size=batch_size, beam_size=beam, length_penalty=length_penalty, **lengths
        )
        return [join(result.hypotheses[0]) for result in found]

    def arranged(job: Job, workers: int, threads: int) -> Timed:
        path = str(job.peers / "ctranslate2")
        translator = Translator(path, compute_type=precision, inter_threads=workers, intra_threads=threads)
        return _at_best_batch_size(job, partial(run, translator))

    arrangements = [(1, cores), (1 if job.batch_sizes == (1,) else cores, 1)]
    if job.trial_stride:
        trial = replace(job, lines=job.sample, batch_sizes=job.batch_sizes[-1:], trial_stride=len(job.lines))
        arrangements = [min(arrangements, key=lambda each: arranged(trial, *each)[0])]
    return min(arranged(job, *each) for each in arrangements)


def stock(job: Job) -> Timed:
    translate = stock_translator(job)
    return fastest([partial(translate, job.lines, batch_size=size) for size in job.batch_sizes], passes=1)


def stock_translator(job: Job, *, fp16: bool = False) -> Callable[..., list[str]]:
    """The generator and the model as fairseq-generate prepares them, on batches sorted by length."""
    with torch.serialization.safe_globals([Namespace]):
        saved = torch.load(job.peers / "stock.pt", weights_only=True)
    task = tasks.setup_task(saved["args"])
    model = task.build_model(saved["args"])
    model.load_state_dict(saved.pop("model"))
    model.to(job.device, torch.float16 if fp16 else torch.float32)
    model.prepare_for_inference_(Namespace(generation=Namespace(beam=BEAM)))
    lengths = {"min_len": job.length, "max_len_b": job.length} if job.length else {}
    generator = task.build_generator([model], Namespace(beam=BEAM, lenpen=LENGTH_PENALTY, **lengths))
    dictionary, (split, join) = task.source_dictionary, job.text_tools()

    def translate(lines: Sequence[str], *, batch_size: int) -> list[str]:
        rows = [dictionary.encode_line(" ".join(split(line)), add_if_not_exist=False).long() for line in lines]
        order, output = sorted(range(len(rows)), key=lambda index: len(rows[index])), [""] * len(rows)
        for batch in (order[start : start + batch_size] for start in range(0, len(order), batch_size)):
            tokens = collate_tokens([rows[index] for index in batch], dictionary.pad(), left_pad=True).to(job.device)
            sample = {"net_input": {"src_tokens": tokens, "src_lengths": (tokens != dictionary.pad()).sum(1)}}
            for index, best in zip(batch, task.inference_step(generator, [model], sample), strict=True):
                output[index] = join(dictionary.string(best[0]["tokens"].int().cpu()).split())
        return output

    return translate
