"""What the benchmark runs on: random base models with random text, and the same weights in the peers' formats."""

import random
from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import torch
lazy from fairseq import tasks
lazy from fairseq.data import indexed_dataset

from tc_fairseq.checkpoints.checkpoint import Checkpoint, save_portable
from tc_fairseq.checkpoints.export import export
from tc_fairseq.checkpoints.stock import stock_names
from tc_fairseq.files.lines import write_lines
from tc_fairseq.networks.architectures import ARCHITECTURES
from tc_fairseq.networks.config import ModelConfig
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.text.vocabulary import EOS, SPECIAL_SYMBOLS, Vocabulary

Sentences = Iterable[Sequence[str]]
VOCABULARY_SIZE = 40_000


def numbered_words(size: int) -> tuple[list[str], Vocabulary]:
    words = [f"w{number}" for number in range(size - len(SPECIAL_SYMBOLS))]
    return words, Vocabulary([*SPECIAL_SYMBOLS, *words])


def make_base(scratch: Path) -> None:
    words, vocabulary = numbered_words(VOCABULARY_SIZE)
    torch.manual_seed(1)
    for arch in ("transformer_plain", "transformer_bbf", "itc_transformer", "etc_compressor"):
        save_random_model(scratch / arch, arch, vocabulary)
    rng = random.Random(1)
    binarise_random_corpus(scratch / "bin", rng, pairs=60_000)  # enough for batches with little padding
    write_lines(scratch / "test.en", (" ".join(rng.choices(words, k=28)) for _ in range(128)))


def save_random_model(
    folder: Path, arch: str, vocabulary: Vocabulary, shape: Mapping[str, object] | None = None
) -> None:
    task, settings = ARCHITECTURES[arch]
    config = ModelConfig.of({**settings, "share_all_embeddings": True, **(shape or {})})
    spec, checkpoint = Seq2SeqSpec(task, config, vocabulary, vocabulary), folder.with_suffix(".pt")
    save_portable(checkpoint, spec, spec.build(), {"arch": arch}, {"languages": ["en", "de"]}, updates=0)
    export([checkpoint]).write(folder)
    checkpoint.unlink()


def binarise_random_corpus(folder: Path, rng: random.Random, *, pairs: int, size: int = VOCABULARY_SIZE) -> None:
    """The sentences have about the lengths of WMT14's in subwords."""
    words, vocabulary = numbered_words(size)

    def sentences(lengths: Iterable[float]) -> Sentences:
        return [rng.choices(words, k=max(1, round(length))) for length in lengths]

    lengths = [min(100, rng.lognormvariate(3.2, 0.5)) for _ in range(pairs)]
    sources, targets = sentences(lengths), sentences([length * rng.uniform(0.9, 1.2) for length in lengths])
    binarise(folder, vocabulary, sources, targets, sentences(0.6 * length for length in lengths))


def binarise(
    folder: Path, vocabulary: Vocabulary, sources: Sentences, targets: Sentences, compressions: Sentences
) -> None:
    """Write a training set as fairseq-preprocess does, without the seconds that it takes to start."""
    (folder / "compressions").mkdir(parents=True)
    for name in ("dict.en.txt", "dict.de.txt", "compressions/dict.txt"):
        vocabulary.write(folder / name)
    streams = {"train.en-de.en": sources, "train.en-de.de": targets, "compressions/train": compressions}
    for name, sentences in streams.items():
        builder = indexed_dataset.make_builder(f"{folder / name}.bin", "mmap", len(vocabulary))
        for sentence in sentences:
            builder.add_item(torch.tensor([*vocabulary.encode(sentence), EOS]))
        builder.finalize(f"{folder / name}.idx")


def save_stock(folder: Path, peers: Path) -> None:
    """Write a plain model of ours as `stock.pt`."""
    model = Checkpoint(folder).model()
    args = Namespace(arch="transformer", task="translation", data=str(folder), source_lang="en", target_lang="de")
    vars(args).update(asdict(model.spec.config))
    weights = tasks.setup_task(args).build_model(args).state_dict()
    for name, tensor in model.weights.items():
        parts = stock_names(name)
        weights.update(zip(parts, tensor.chunk(len(parts)), strict=True))
    peers.mkdir()
    torch.save({"args": args, "model": weights}, peers / "stock.pt")


def make_peers(folder: Path, peers: Path) -> None:
    """Have CTranslate2's own converter read that too."""
    from ctranslate2.converters import FairseqConverter  # which only the `benchmark` extra installs

    save_stock(folder, peers)
    with torch.serialization.safe_globals([Namespace]):
        FairseqConverter(str(peers / "stock.pt"), str(folder)).convert(str(peers / "ctranslate2"))
