"""BART as an etc_compressor, from Hugging Face's files or from a fairseq checkpoint."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from torch import Tensor

from tc_fairseq.checkpoints.checkpoint import Checkpoint, SavedModel
from tc_fairseq.checkpoints.folder import ModelFolder
from tc_fairseq.checkpoints.lazy_weights import LazyWeights
from tc_fairseq.checkpoints.settings import Seq2SeqSettings
from tc_fairseq.checkpoints.stock import from_stock, stock_config
from tc_fairseq.errors import UserError
from tc_fairseq.networks.architectures import BART
from tc_fairseq.networks.config import ModelConfig
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.networks.spec import COMPRESSION
from tc_fairseq.pretrained.hugging_face import Repository
from tc_fairseq.text.length import PARAGRAPH_RATIO
from tc_fairseq.text.subwords import Subwords, byte_level_symbols
from tc_fairseq.text.vocabulary import SPECIAL_SYMBOLS, Vocabulary

MERGES_FROM = "facebook/bart-large-cnn"  # every BART has GPT-2's merges, which fairseq's archives leave out

# What transformers and fairseq call the same settings.
_OPTIONS = {
    "encoder_layers": "encoder_layers",
    "decoder_layers": "decoder_layers",
    "encoder_attention_heads": "encoder_attention_heads",
    "decoder_attention_heads": "decoder_attention_heads",
    "encoder_ffn_embed_dim": "encoder_ffn_dim",
    "decoder_ffn_embed_dim": "decoder_ffn_dim",
    "encoder_embed_dim": "d_model",
    "decoder_embed_dim": "d_model",
    "activation_fn": "activation_function",
}
_EMBEDDINGS = ("encoder.embed_tokens", "decoder.embed_tokens")
_PROMPT = 2  # transformers counts the start token and BOS into a length


def read_bart(source: str | Path, *, merges: Path | None = None) -> ModelFolder:
    """`source` is a name on the hub, a folder of transformers, or a fairseq checkpoint with its dict.txt beside it."""
    if is_fairseq_checkpoint(source):
        return _from_fairseq(Checkpoint(Path(source)), merges)
    return from_repository(Repository(str(source)))


def is_fairseq_checkpoint(source: str | Path) -> bool:
    return Path(source).is_file() or Path(source, "model.pt").is_file()


def from_repository(repository: Repository) -> ModelFolder:
    values = repository.json("config.json")
    if values.get("model_type") != "bart":
        kind = values.get("model_type", "unknown")
        raise UserError(f"{repository} is no BART: its model type is {kind}. Name one such as facebook/bart-base.")
    config = ModelConfig.of({**BART, **shape_options(values), "no_scale_embedding": not values.get("scale_embedding")})

    if repository.find("merges.txt") and repository.find("vocab.json"):
        numbers, merges = repository.json("vocab.json"), repository.file("merges.txt").read_bytes()
    else:  # as transformers 5 saves a tokeniser
        model = repository.json("tokenizer.json")["model"]
        lines = [merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]]
        numbers, merges = model["vocab"], "\n".join(["#version: 0.2", *lines, ""]).encode()
    symbols = sorted(numbers, key=numbers.__getitem__)
    if tuple(symbols[: len(SPECIAL_SYMBOLS)]) != SPECIAL_SYMBOLS:
        raise UserError(f"{repository} has another tokeniser than BART's, and cannot be imported.")

    weights = LazyWeights.without_prefix("model.", repository.weights())
    tables = [weights[name] for part in ("shared", *_EMBEDDINGS, "lm_head") if (name := f"{part}.weight") in weights]
    if not tables or not all(table.equal(tables[0]) for table in tables[1:]):  # a file may hold any one of them
        raise UserError(f"{repository} does not share its embeddings as BART does, and cannot be imported.")
    if "final_logits_bias" in weights and weights["final_logits_bias"].any():
        raise UserError(f"{repository} has a bias on its logits, which BART has not, and cannot be imported.")
    if repository.find("generation_config.json"):
        values = repository.json("generation_config.json")
    return _folder(config, weights, tables[0], symbols, Subwords(merges), values)


def shape_options(values: Mapping[str, Any]) -> dict[str, Any]:
    """From the config.json of BART, or of a family that transformers derives from it."""
    return {ours: values[theirs] for ours, theirs in _OPTIONS.items()}


def _from_fairseq(checkpoint: Checkpoint, merges: Path | None) -> ModelFolder:
    folder, weights = checkpoint.path.parent, checkpoint.state["model"]
    arch = str(checkpoint.options.get("arch") or checkpoint.options.get("_name"))
    if arch not in ("bart", "bart_base", "bart_large"):
        raise UserError(f"{checkpoint.path} is no BART: its architecture is {arch}. See `tc-fairseq export`.")
    config = replace(stock_config({**checkpoint.options, "arch": "transformer"}), **BART)
    dictionary = next((path for name in ("dict.txt", "dict.source.txt") if (path := folder / name).is_file()), None)
    if dictionary is None:
        raise UserError(f"{folder} has no dict.txt. Put the one from BART's archive beside the checkpoint.")
    if merges is None:
        merges = (
            folder / "vocab.bpe" if (folder / "vocab.bpe").is_file() else Repository(MERGES_FROM).file("merges.txt")
        )

    subwords = Subwords.read(merges)
    pieces = {str(number): symbol for number, symbol in enumerate(byte_level_symbols(subwords.model))}
    symbols = [pieces.get(symbol, f"<{symbol}>") for symbol in Vocabulary.read(dictionary).symbols]
    symbols = [*SPECIAL_SYMBOLS, *symbols[len(SPECIAL_SYMBOLS) :], "<mask>"]
    return _folder(config, weights, weights["encoder.embed_tokens.weight"], symbols, subwords, {"num_beams": 4})


def _folder(
    config: ModelConfig,
    weights: Mapping[str, Tensor],  # under fairseq's names, which transformers kept
    table: Tensor,
    symbols: list[str],
    subwords: Subwords,
    generation: Mapping[str, Any],
) -> ModelFolder:
    vocabulary = Vocabulary([*symbols[: len(table)], *(f"<unused{n}>" for n in range(len(symbols), len(table)))])
    positions = len(weights["encoder.embed_positions.weight"]) - 3  # less two rows for padding, and BOS
    config = replace(
        config,
        max_source_positions=positions,
        max_target_positions=positions,
        compression_ratio=PARAGRAPH_RATIO,
        paragraphs=True,
    )
    spec = Seq2SeqSpec(COMPRESSION, config, vocabulary, vocabulary)
    tied = *_EMBEDDINGS, "decoder.output_projection"
    converted = from_stock(spec, LazyWeights.merged(weights, {f"{name}.weight": table for name in tied}))
    given = {name: value for name, value in generation.items() if value is not None}
    settings = Seq2SeqSettings(
        task=COMPRESSION,
        architecture="etc_compressor",
        subwords=subwords.filename,
        ratio=PARAGRAPH_RATIO,
        beam=given.get("num_beams", 1),
        length_penalty=given.get("length_penalty", 1.0),
        search={
            "as_translation": True,
            "min_length": max(1, given.get("min_length", 0) - _PROMPT),
            "max_length_b": given.get("max_length", positions) - _PROMPT - 1,
            "no_repeat_ngram": given.get("no_repeat_ngram_size", 0),
        },
    )
    return ModelFolder(settings, SavedModel(spec, converted), subwords, facts={"languages": ["src", "tgt"]})
