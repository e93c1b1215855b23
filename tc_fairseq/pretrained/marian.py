"""Marian, the architecture of the OPUS-MT translators, from Hugging Face's files."""

import re

from torch import Tensor

from tc_fairseq.checkpoints.folder import ModelFolder
from tc_fairseq.checkpoints.lazy_weights import LazyWeights
from tc_fairseq.checkpoints.stock import from_stock
from tc_fairseq.networks.config import ModelConfig
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.networks.spec import TRANSLATION
from tc_fairseq.pretrained.bart import shape_options
from tc_fairseq.pretrained.hugging_face import Repository
from tc_fairseq.pretrained.translator import (
    Pair,
    Renumbering,
    activation,
    choose_pair,
    generation_settings,
    misfit,
    translator_folder,
)
from tc_fairseq.text.subwords import Subwords

LONGEST_SOURCE = 512  # its tokeniser's limit. Some models allow more positions, on which none was trained


def from_repository(repository: Repository, *, pair: str | None = None) -> ModelFolder:
    values, tokenizer = repository.json("config.json"), repository.json("tokenizer_config.json")
    numbers = repository.json("vocab.json")
    chosen = choose_pair(repository, pairs(repository), pair)
    options = {
        **shape_options(values),
        "activation_fn": activation(repository, values["activation_function"]),
        "no_scale_embedding": not values.get("scale_embedding"),
        "position_encoding": "marian",
        "dropout": values.get("dropout"),
        "max_source_positions": min(LONGEST_SOURCE, values["max_position_embeddings"]),
    }
    target_numbers = repository.json("target_vocab.json") if tokenizer.get("separate_vocabs") else numbers
    target = Renumbering(target_numbers, values["decoder_start_token_id"])
    source = target if target_numbers is numbers else Renumbering(numbers, numbers["<pad>"])
    subwords = [Subwords.read(repository.file(name)) for name in ("source.spm", "target.spm")]
    return translator_folder(
        repository,
        options,
        _weights(repository, ModelConfig.of(options), source, target),
        pair=chosen,
        sides=[source, target],
        subwords=subwords,
        generation=generation_settings(repository),
    )


def pairs(repository: Repository) -> list[Pair]:
    """A model with several target languages is told which to write by a symbol such as >>fr<<."""
    tokenizer, numbers = repository.json("tokenizer_config.json"), repository.json("vocab.json")
    sources = (tokenizer.get("source_lang") or "source").split("+")
    targets = {match[1]: symbol for symbol in numbers if (match := re.fullmatch(r">>(\w+)<<", symbol))}
    if len(targets) < 2:
        targets = {tokenizer.get("target_lang") or "target": "".join(targets.values())}
    return [Pair(source, target, symbol) for source in sources for target, symbol in targets.items()]


def _weights(
    repository: Repository, config: ModelConfig, source: Renumbering, target: Renumbering
) -> dict[str, Tensor]:
    """transformers keeps Marian's layers under fairseq's names. Of tied tables, a file may hold any one."""
    theirs = LazyWeights.without_prefix("model.", repository.weights())

    def table(side: Renumbering, *names: str) -> Tensor:
        found = [theirs[key] for name in names if (key := f"{name}.weight") in theirs]
        if not found:
            raise misfit(repository, names[0])
        return side.table(found[0])

    tables = {
        "encoder.embed_tokens.weight": table(source, "encoder.embed_tokens", "shared", "lm_head"),
        "decoder.embed_tokens.weight": table(target, "decoder.embed_tokens", "shared", "lm_head"),
        "decoder.output_projection.weight": table(target, "lm_head", "decoder.embed_tokens", "shared"),
    }
    spec = Seq2SeqSpec(TRANSLATION, config, source.vocabulary, target.vocabulary)
    ours = from_stock(spec, LazyWeights.merged(theirs, tables))
    bias = theirs.get("final_logits_bias")
    return {**ours, "decoder.output.bias": target.bias(None if bias is None else bias[0])}
