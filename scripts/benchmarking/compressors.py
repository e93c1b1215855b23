"""Compressors that select words: their quality at three budgets, and their speed beside the llmlingua package."""

import sys
import time
from collections.abc import Callable, Sequence
from itertools import batched
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace
from typing import Any
from unittest import mock

lazy import torch
lazy from llmlingua import PromptCompressor

import tc_fairseq
from benchmarking.measuring import data_folder, isolated, print_table
from tc_fairseq.corpora.layout import need, read_pairs
from tc_fairseq.corpora.sampling import sampled
from tc_fairseq.corpora.squad import read_squad
from tc_fairseq.files.lines import clean, read_lines
from tc_fairseq.files.records import read_json_lines
from tc_fairseq.text.baselines import BASELINES
from tc_fairseq.text.length import DEFAULT_RATIO
lazy from tc_fairseq.metrics.rouge import rouge_per_line

LLMLINGUA = "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank"
RECIPE = "google_compression"  # whose work folder lies beside --work
HUMAN_SETS, HUMAN_RATIO = ("bnc", "broadcast"), 0.7
QUESTIONS, PASSAGE_RATIO = 500, 0.3
SENTENCES, DOCUMENTS, SENTENCES_PER_DOCUMENT = 200, 4, 40
LEAST_SECONDS = 10
PEER_BATCH = 50  # the package's default

type Compress = Callable[[Sequence[str], float | None], list[str]]  # with no ratio, as the model does by default
type Decisions = list[tuple[str, bool]]  # the words of some lines as the package splits them, and whether each is kept


def quality(work: Path, scratch: Path) -> None:
    data = data_folder(f"{RECIPE}/, human_compression/ and squad2/")
    models = work.parent / RECIPE / "models"
    trained = [str(models / name) for name in ("itc_pretrained", "compressor") if (models / name).is_dir()]
    header = ["Compressor, int8", "Google, ROUGE-1", *(f"{name}, ROUGE-2" for name in HUMAN_SETS), "Answers kept, %"]
    rows = (
        [Path(name).name, *isolated(f"{__name__}.scores", name, data).result] for name in (*trained, "lead", LLMLINGUA)
    )
    print_table("Quality, with each output's share of the input's words", header, rows)


def scores(name: str, data: Path) -> list[str]:
    compress = _compressor(name)
    sources, targets = zip(*read_pairs(data / RECIPE / "cased/test"), strict=True)
    outputs = compress(sources, None)
    cells = [_cell(fmean(rouge_per_line(outputs, targets)["rouge1"]), outputs, sources)]
    cells += [_like_people(compress, data / f"human_compression/{each}.jsonl") for each in HUMAN_SETS]
    return [*cells, _answers_kept(compress, need(data, "squad2/dev*.json*"))]


def _compressor(name: str) -> Compress:
    if name in BASELINES:
        return lambda lines, ratio: [BASELINES[name](line, ratio or DEFAULT_RATIO) for line in lines]
    model = tc_fairseq.load(name, precision="int8")
    fill = model.spec.config.manner_class.selects_words or None
    return lambda lines, ratio: model.compress(lines, ratio=ratio, fill=fill if ratio else None)


def _like_people(compress: Compress, path: Path) -> str:
    """On the file's second half. The first is for choosing settings."""
    records = [record for _, record in read_json_lines(path)]
    records = records[len(records) // 2 :]
    sources, summaries = [record["text"] for record in records], [record["summaries"] for record in records]
    # A line is scored against its best reference, so one that has fewer may repeat them.
    references = [[own[number % len(own)] for own in summaries] for number in range(max(map(len, summaries)))]
    outputs = compress(sources, HUMAN_RATIO)
    return _cell(fmean(rouge_per_line(outputs, *references)["rouge2"]), outputs, sources)


def _answers_kept(compress: Compress, path: Path) -> str:
    """The share of questions of which an answer stands, letter for letter, in the compressed passage."""
    questions = sampled([question for question in read_squad(path) if question.gold], QUESTIONS)
    passages = sorted({question.passage for question in questions})
    outputs = dict(zip(passages, compress(list(map(clean, passages)), PASSAGE_RATIO), strict=True))
    kept = [any(clean(span.text) in outputs[each.passage] for span in each.gold or ()) for each in questions]
    return _cell(100 * fmean(kept), list(outputs.values()), passages)


def _cell(score: float, outputs: Sequence[str], sources: Sequence[str]) -> str:
    return f"{score:.1f} ({_count_words(outputs) / _count_words(sources):.2f})"


def _count_words(lines: Sequence[str]) -> int:
    return sum(len(line.split()) for line in lines)


def speed(work: Path, scratch: Path) -> None:
    """By the process's CPU time on one thread, without the time to load. A document is a run of test sentences."""
    lines = list(read_lines(work.parent / RECIPE / "text/compression/test.src"))
    documents = [" ".join(run) for run in batched(lines, SENTENCES_PER_DOCUMENT, strict=False)]
    texts = [sorted(lines[:SENTENCES], key=len), documents[:DOCUMENTS]]
    peer_seconds, decisions = isolated(f"{__name__}.peer", texts).result

    def row(label: str, seconds: list[float], alike: str = "") -> list[str]:
        figures = zip(texts, seconds, peer_seconds, strict=True)
        return [label, *(f"{_count_words(text) / own:,.0f} ({peer / own:.1f}x)" for text, own, peer in figures), alike]

    rows = [row("The llmlingua package, float32", peer_seconds)]
    seconds, scored = isolated(f"{__name__}.ours", LLMLINGUA, texts).result
    shares = [f"{fmean(_alike(*each)):.1%}" for each in zip(texts, scored, decisions, strict=True)]
    rows.append(row("LLMLingua-2 in tc_fairseq, int8", seconds, ", ".join(shares)))
    seconds, _ = isolated(f"{__name__}.ours", str(work.parent / RECIPE / "models/itc_pretrained"), texts).result
    rows.append(row("itc_pretrained, int8", seconds))
    header = ["One thread", "Words/s, sentences", "Words/s, documents", "Words decided as by the package"]
    print_table(f"Selecting words at ratio {DEFAULT_RATIO}", header, rows)


def ours(name: str, texts: list[list[str]]) -> tuple[list[float], list[list[dict[str, Any]]]]:
    """The seconds for each list of texts, and the scores of all their words."""
    torch.set_num_threads(1)
    model = tc_fairseq.load(name, precision="int8")
    scored = [model.compress(lines, ratio=1, fill=True, details=True) for lines in texts]  # which also warms it up

    def seconds(lines: list[str]) -> float:
        """A short pass is repeated, so that one slow moment of the machine weighs no more than on the package."""
        passes: list[float] = []
        while sum(passes) < LEAST_SECONDS:
            passes.append(_timed(model.compress, lines, ratio=DEFAULT_RATIO, fill=True)[0])
        return fmean(passes)

    return list(map(seconds, texts)), scored


def peer(texts: list[list[str]]) -> tuple[list[float], list[Decisions]]:
    """The package at its best: in batches of like length, and padded to their longest line instead of to 512 tokens.

    It counts tokens with tiktoken, which downloads a table. Here a word counts as one token.
    """
    torch.set_num_threads(1)
    counter = SimpleNamespace(encoding_for_model=lambda _: SimpleNamespace(encode=str.split))
    sys.modules["tiktoken"] = counter  # type: ignore[assignment]
    package = PromptCompressor(LLMLINGUA, "cpu", {"trust_remote_code": False}, use_llmlingua2=True)

    def compress(batch: Sequence[str], positions: int) -> str:
        with mock.patch.object(package, "max_seq_len", positions):
            found = package.compress_prompt_llmlingua2(list(batch), rate=DEFAULT_RATIO, return_word_label=True)
        return found["fn_labeled_original_prompt"]

    compress(texts[0][:2], 64)
    seconds, decisions = [], []
    for lines in texts:
        runs = [
            _timed(compress, batch, min(package.max_seq_len, max(map(len, package.tokenizer(list(batch)).input_ids))))
            for batch in batched(lines, PEER_BATCH, strict=False)
        ]
        seconds.append(sum(spent for spent, _ in runs))
        decisions.append([(each[:-2], each[-1] == "1") for _, labels in runs for each in labels.split("\t\t|\t\t")])
    return seconds, decisions


def _timed[T](function: Callable[..., T], *arguments: object, **options: object) -> tuple[float, T]:
    start = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - start, result


def _alike(lines: Sequence[str], scored: Sequence[dict[str, Any]], decisions: Decisions) -> list[bool]:
    """Whether we decide each word as the package does, when we keep as many of a line's words as it does.

    The package decides on parts of words too. It keeps one of our words if it keeps most of that word's letters.
    """
    whole, place, kept_places = "\n".join(lines), 0, set[int]()
    for part, kept in decisions:
        start = whole.index(part, place)
        place = start + len(part)
        if kept:
            kept_places.update(range(start, place))

    alike, offset = [], 0
    for line, details in zip(lines, scored, strict=True):
        theirs = []
        for word in sorted(details["kept"], key=lambda word: -word["score"]):
            places = range(offset + word["start"], offset + word["end"])
            letters = [each for each in places if whole[each].isalnum()] or list(places)
            theirs.append(2 * len(kept_places.intersection(letters)) > len(letters))
        count = sum(theirs)
        alike += [kept == (rank < count) for rank, kept in enumerate(theirs)]
        offset += len(line) + 1
    return alike
