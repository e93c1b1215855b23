"""A tiny system of every kind, and data in which all batches have one shape but not one content."""

import json
import random
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import torch
from benchmarking.fixtures import binarise, numbered_words, save_random_model
from benchmarking.measuring import PLUGIN
lazy import transformers

from tc_fairseq.backbone.manners import MANNERS
from tc_fairseq.inference.loading import open_model
from tc_fairseq.networks.architectures import BART
from tc_fairseq.networks.config import flag

WORDS, VOCABULARY = numbered_words(24)
BATCH, BATCHES, LONGEST = 16, 24, 10
DIM = 32


def stacks(*parts: str, layers: int = 1) -> dict[str, int]:
    shape = {"layers": layers, "embed_dim": DIM, "ffn_embed_dim": 2 * DIM, "attention_heads": 2}
    return {f"{part}_{name}": value for part in parts for name, value in shape.items()}


def flags(options: Mapping[str, object]) -> list[object]:
    return [word for name, value in options.items() for word in [flag(name), value][: 1 if value is True else 2]]


SHAPE = {**stacks("encoder"), **stacks("decoder", layers=2), "share_all_embeddings": True}
T5 = {
    **dict.fromkeys(("encoder_normalize_before", "decoder_normalize_before", "no_scale_embedding"), True),
    **dict.fromkeys(("rms_norm", "gated_ffn", "start_from_bos"), True),
    "position_encoding": "relative",
    "attention_head_dim": 8,
    "source_prefix": WORDS[0],
}


class System(NamedTuple):
    arch: str
    options: Mapping[str, object]

    @property
    def is_reader(self) -> bool:
        return self.arch == "aided_reader"

    @property
    def is_compressor(self) -> bool:
        return self.arch.endswith("compressor")

    @property
    def searches(self) -> bool:
        return not self.is_reader and self.arch != "itc_compressor"


def _aided(manner: str) -> System:
    return System("transformer_bbf", {"manner": manner, **(stacks("nat") if MANNERS[manner].selects_words else {})})


SYSTEMS = {
    "plain": System("transformer_plain", {}),
    **{manner: _aided(manner) for manner in MANNERS},
    "t5": System("transformer_plain", T5),
    "bart": System("etc_compressor", BART),
    "etc_compressor": System("etc_compressor", {"length_control": True}),
    "itc_compressor": System("itc_compressor", stacks("nat")),
    "etc_reader": System("aided_reader", {"manner": "etc_pipeline", "compressor": "lead", "verifier": True}),
    "itc_reader": System("aided_reader", {"manner": "itc", **stacks("nat")}),
}


def sentences(batches: int, seed: int) -> list[list[str]]:
    """Each batch opens with a sentence of the greatest length."""
    rng = random.Random(seed)
    return [rng.sample(WORDS, rng.randint(3, LONGEST) if row % BATCH else LONGEST) for row in range(batches * BATCH)]


def compression(sentence: list[str]) -> list[str]:
    """The half of its words that come first in the vocabulary."""
    return [word for word in sentence if word in sorted(sentence, key=WORDS.index)[: len(sentence) // 2]]


def prepare(name: str, folder: Path) -> list[object]:
    """Write what a system is trained from, and return its arguments for fairseq-train."""
    system, sources = SYSTEMS[name], sentences(BATCHES, seed=1)
    options = {"arch": system.arch, "batch_size": BATCH, "optimizer": "fused_adamw", **system.options}
    torch.manual_seed(1)
    if system.is_reader:
        _write_questions(folder / "data", sources)
        options |= {"task": "span_reading", "encoder": _save_encoder(folder / "encoder"), "no_encoder_dropout": True}
    else:
        compressions = list(map(compression, sources))
        binarise(folder / "data", VOCABULARY, sources, compressions if system.is_compressor else sources, compressions)
        options |= {**SHAPE, "label_smoothing": 0.1}
    if (manner := MANNERS.get(str(options.get("manner")))) and manner.holds_compressor:
        options["compressor"] = folder / "compressor"
        if manner.holds_scorer:
            scorer = _save_encoder(folder / "encoder", "AutoModelForTokenClassification")
            open_model(scorer).write(folder / "compressor")
        else:
            save_random_model(folder / "compressor", "etc_compressor", VOCABULARY, SHAPE)
    return [folder / "data", "--user-dir", PLUGIN, "--disable-validation", "--num-workers", 0, *flags(options)]


def _write_questions(folder: Path, passages: list[list[str]]) -> None:
    """The answer is the passage's word that comes first in the vocabulary."""
    paragraphs = []
    for number, words in enumerate(passages):
        answer = min(words, key=WORDS.index)
        answers = [{"text": answer, "answer_start": sum(len(word) + 1 for word in words[: words.index(answer)])}]
        question = {"id": str(number), "question": WORDS[0], "answers": answers}
        paragraphs.append({"context": " ".join(words), "qas": [question]})
    folder.mkdir(parents=True)
    (folder / "train.json").write_text(json.dumps({"data": [{"paragraphs": paragraphs}]}))


def _save_encoder(folder: Path, head: str = "AutoModel") -> Path:
    transformers.logging.disable_progress_bar()
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    transformers.BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    shape = {"hidden_size": DIM, "intermediate_size": 2 * DIM, "num_attention_heads": 2, "num_hidden_layers": 1}
    config = transformers.AutoConfig.for_model(
        "bert", vocab_size=len(pieces), max_position_embeddings=64, initializer_range=0.1, **shape
    )
    getattr(transformers, head).from_config(config).save_pretrained(folder)
    return folder
