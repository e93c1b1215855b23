"""Readers against a default transformers loop, on SQuAD questions.

Run it on a quiet machine: PYTHONPATH=scripts python -m benchmarking.readers dev-v2.0.json
"""

import argparse
import json
import logging
import random
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

lazy import torch
lazy import transformers

from benchmarking.measuring import PLUGIN, command, print_table
from benchmarking.training import logged_spans
from tc_fairseq.corpora.squad import Question, read_squad
lazy import tc_fairseq
lazy from tc_fairseq.checkpoints.export import export

LENGTH, STRIDE, BATCH = 384, 128, 8
# A baseline stands in for the compressor, whose work is cached: what counts here is the length that it writes.
MANNERS: dict[str, list[object]] = {
    "plain": [],
    "ETC Pipeline": ["--manner", "etc_pipeline", "--compressor", "lead"],
    "ITC Joint": ["--manner", "itc"],
}


def sample(path: Path, count: int) -> list[Question]:
    """Questions of different passages, so that no two rows share a compression."""
    one_each = {question.passage: question for question in read_squad(path)}
    return random.Random(1).sample(list(one_each.values()), count)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def default_loop(encoder: str, questions: Sequence[Question], *, train: bool) -> float:
    """Questions a second: float32, batches in the order given, each padded to its longest row."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(encoder).train(train)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)

    def run(some: Sequence[Question]) -> None:
        for start in range(0, len(some), BATCH):
            batch = some[start : start + BATCH]
            texts = [question.question for question in batch], [question.passage for question in batch]
            inputs = tokenizer(*texts, padding=True, truncation="only_second", max_length=LENGTH, return_tensors="pt")
            if train:
                first = torch.zeros(len(batch), dtype=torch.long)
                model(**inputs, start_positions=first, end_positions=first).loss.backward()
                optimizer.step()
                optimizer.zero_grad()
            else:
                with torch.inference_mode():
                    model(**inputs)

    run(questions[:1])
    return len(questions) / seconds(run, questions)


def our_training(encoder: str, questions: Sequence[Question], folder: Path, options: Sequence[object]) -> float:
    """Questions a second over one epoch but its first update, by fairseq's meter. Leaves a model folder."""
    folder.mkdir()
    paragraphs = [
        {"context": q.passage, "qas": [{"id": q.id, "question": q.question, "answers": []}]} for q in questions
    ]
    (folder / "train.json").write_text(json.dumps({"data": [{"paragraphs": paragraphs}]}))
    run = command(
        *("fairseq-train", folder, "--user-dir", PLUGIN, "--arch", "aided_reader", "--task", "span_reading"),
        *("--encoder", encoder, "--max-seq-len", LENGTH, "--doc-stride", STRIDE, "--batch-size", BATCH, *options),
        *("--optimizer", "fused_adamw", "--lr", 1e-5, "--max-epoch", 1, "--disable-validation", "--num-workers", 0),
        *("--save-dir", folder, "--no-epoch-checkpoints", "--log-format", "json", "--log-interval", 1),
    )
    updates = logged_spans(run.result)
    tokens = [float(update["wpb"]) for update in updates]
    elapsed = sum(count / float(update["wps"]) for count, update in zip(tokens[1:], updates[1:], strict=True))

    export([folder / "checkpoint_last.pt"]).write(folder / "model")
    return sum(tokens[1:]) / elapsed / (sum(tokens) / len(questions))


def our_prediction(folder: Path, questions: Sequence[Question], precision: str) -> float:
    """Questions a second, from text to answers."""
    reader = tc_fairseq.load(folder / "model", precision=precision)
    list(reader.predict(questions[:2]))
    return len(questions) / seconds(list, reader.predict(questions))


def rows(speeds: dict[tuple[str, str], float], default: float) -> Iterator[list[str]]:
    yield ["transformers", "float32", f"{default:.2f}", "1.00x", ""]
    for (manner, precision), speed in speeds.items():
        cost = speeds["plain", precision] / speed
        yield [manner, precision, f"{speed:.2f}", f"{speed / default:.2f}x", f"{cost:.2f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("squad", type=Path, help="a SQuAD file")
    parser.add_argument("--encoder", default="albert/albert-base-v2")
    parser.add_argument("--questions", type=int, default=64, help="how many to train and predict on")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    questions = sample(args.squad, args.questions)
    header = ["Reader", "Precision", "Questions/s", "Against transformers", "Cost against plain"]
    words = fmean(len(question.passage.split()) for question in questions)
    print(f"{args.encoder}, {len(questions)} questions on passages of {words:.0f} words on average\n")

    with tempfile.TemporaryDirectory() as scratch:
        folders = {manner: Path(scratch, str(number)) for number, manner in enumerate(MANNERS)}
        speeds: dict[Any, float] = {
            (manner, "auto"): our_training(args.encoder, questions, folders[manner], options)
            for manner, options in MANNERS.items()
        }
        print_table("Training", header, rows(speeds, default_loop(args.encoder, questions, train=True)))
        speeds = {
            (manner, precision): our_prediction(folder, questions, precision)
            for precision in ("float32", "bfloat16", "int8")
            for manner, folder in folders.items()
        }
        print_table("Prediction", header, rows(speeds, default_loop(args.encoder, questions, train=False)))


if __name__ == "__main__":
    main()
