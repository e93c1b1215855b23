"""What the benchmark runs on: random base models with random text, and the same weights in the peers' formats."""

import random
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

import torch
lazy from ctranslate2.converters import FairseqConverter
lazy from fairseq import tasks

from benchmarking.measuring import command
from tc_fairseq.checkpoints.checkpoint import Checkpoint, save_portable
from tc_fairseq.checkpoints.export import export
from tc_fairseq.checkpoints.stock import stock_names
from tc_fairseq.files.lines import write_lines
from tc_fairseq.networks.architectures import ARCHITECTURES
from tc_fairseq.networks.config import ModelConfig
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.text.vocabulary import SPECIAL_SYMBOLS, Vocabulary

WORDS = [f"w{number}" for number in range(40_000 - len(SPECIAL_SYMBOLS))]


def make_base(scratch: Path) -> None:
    rng, vocabulary = random.Random(1), Vocabulary([*SPECIAL_SYMBOLS, *WORDS])
    torch.manual_seed(1)
    for arch in ("transformer_plain", "transformer_bbf", "itc_transformer", "etc_compressor"):
        task, settings = ARCHITECTURES[arch]
        spec = Seq2SeqSpec(task, ModelConfig.of({**settings, "share_all_embeddings": True}), vocabulary, vocabulary)
        save_portable(scratch / "new.pt", spec, spec.build(), {"arch": arch}, {"languages": ["en", "de"]}, updates=0)
        export([scratch / "new.pt"]).write(scratch / arch)

    def write(name: str, lengths: list[float]) -> None:
        write_lines(scratch / name, (" ".join(rng.choices(WORDS, k=max(1, round(n)))) for n in lengths))

    # About the lengths of WMT14's subwords. The corpus is large enough for batches with little padding.
    lengths = [min(100, rng.lognormvariate(3.2, 0.5)) for _ in range(60_000)]
    write("train.en", lengths)
    write("train.de", [length * rng.uniform(0.9, 1.2) for length in lengths])
    write("compressions", [0.6 * length for length in lengths])
    write("test.en", [28] * 128)
    dictionary = ["--srcdict", scratch / "transformer_plain/dict.en.txt", "--destdir"]
    pair = ["-s", "en", "-t", "de", "--joined-dictionary", "--trainpref", scratch / "train"]
    command("fairseq-preprocess", *pair, *dictionary, scratch / "bin")
    stream = ["--only-source", "--trainpref", scratch / "compressions"]
    command("fairseq-preprocess", *stream, *dictionary, scratch / "bin/compressions")


def make_peers(folder: Path, peers: Path) -> None:
    """Write a plain model of ours as `stock.pt`, and have CTranslate2's own converter read that."""
    model = Checkpoint(folder).model()
    args = Namespace(arch="transformer", task="translation", data=str(folder), source_lang="en", target_lang="de")
    vars(args).update(asdict(model.spec.config))
    weights = tasks.setup_task(args).build_model(args).state_dict()
    for name, tensor in model.weights.items():
        parts = stock_names(name)
        weights.update(zip(parts, tensor.chunk(len(parts)), strict=True))
    peers.mkdir()
    torch.save({"args": args, "model": weights}, peers / "stock.pt")
    with torch.serialization.safe_globals([Namespace]):
        FairseqConverter(str(peers / "stock.pt"), str(folder)).convert(str(peers / "ctranslate2"))
