"""What the families of translators share: the choice of a language pair, token tables in our order, and the folder."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from tc_fairseq.checkpoints.checkpoint import SavedModel
from tc_fairseq.checkpoints.folder import ModelFolder
from tc_fairseq.checkpoints.settings import Seq2SeqSettings
from tc_fairseq.errors import UserError
from tc_fairseq.networks.config import ModelConfig
from tc_fairseq.networks.seq2seq_spec import Origin, Seq2SeqSpec
from tc_fairseq.networks.spec import TRANSLATION
from tc_fairseq.nn.allocator import WithoutInitialisation
from tc_fairseq.pretrained.hugging_face import Repository
from tc_fairseq.text.subwords import Subwords
from tc_fairseq.text.vocabulary import BOS, EOS, SPECIAL_SYMBOLS, Vocabulary

ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "gelu_new": "gelu_accurate", "swish": "swish", "silu": "swish"}
NEVER = -100.0  # the logit's bias for a symbol that is not to be written. Label smoothing needs it finite
ROWS_MULTIPLE = 8  # as fairseq pads its dictionaries, for the sake of GPUs


class Pair(NamedTuple):
    source: str
    target: str
    prefix: str = ""  # the subwords that ask the model for this pair

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"


def choose_pair(repository: Repository, pairs: Iterable[Pair], name: str | None) -> Pair:
    known = {str(pair): pair for pair in pairs if re.fullmatch(r"\w+-\w+", str(pair))}  # they will name files
    if not known:
        raise UserError(f"{repository} names no languages that it translates. Name a model that was trained to.")
    if name is None and len(known) == 1:
        (name,) = known
    if name not in known:
        problem = "knows several language pairs" if name is None else f"does not know the pair {name}"
        raise UserError(f"{repository} {problem}. Give --pair one of: {', '.join(sorted(known))}.")
    return known[name]


def activation(repository: Repository, name: str) -> str:
    if name not in ACTIVATIONS:
        raise UserError(f"{repository} has the activation {name}, which tc_fairseq lacks. Name another model.")
    return ACTIVATIONS[name]


def misfit(repository: Repository, where: object) -> UserError:
    return UserError(f"the weights of {repository} do not fit its config.json ({where}). Download the model again.")


def generation_settings(repository: Repository) -> dict[str, Any]:
    return repository.json("generation_config.json" if repository.find("generation_config.json") else "config.json")


class Renumbering:
    """A model's symbols in our order. Our <s> gets the row of the token that its decoder starts from."""

    def __init__(self, numbers: Mapping[str, int], start: int) -> None:
        # A dictionary file cannot hold a symbol with a space in it, and segmented text never does.
        words = [s for s in sorted(numbers, key=numbers.__getitem__) if s not in SPECIAL_SYMBOLS and s.split() == [s]]
        symbols = [*SPECIAL_SYMBOLS, *words]
        padding = [f"madeupword{number:04}" for number in range(-len(symbols) % ROWS_MULTIPLE)]
        self.vocabulary = Vocabulary([*symbols, *padding])
        self.written = slice(EOS, len(symbols))
        self.rows, self.start = [numbers[symbol] for symbol in symbols[self.written]], start

    def table(self, theirs: Tensor) -> Tensor:
        ours = torch.zeros(len(self.vocabulary), theirs.shape[1])
        ours[BOS], ours[self.written] = theirs[self.start], theirs[self.rows].float()
        return ours

    def bias(self, theirs: Tensor | None = None) -> Tensor:
        ours = torch.full((len(self.vocabulary),), NEVER)
        ours[self.written] = 0 if theirs is None else theirs[self.rows]
        return ours


def translator_folder(
    repository: Repository,
    options: Mapping[str, Any],
    weights: Mapping[str, Tensor],  # under our names. A bias that is left out is zero
    *,
    pair: Pair,
    sides: Sequence[Renumbering],  # this and the next: for the source, and for the target
    subwords: Sequence[Subwords],
    generation: Mapping[str, Any],
) -> ModelFolder:
    source, target = (side.vocabulary for side in sides)
    tied = weights["decoder.output.weight"].equal(weights["decoder.embedding.weight"])
    shared = weights["encoder.base.embedding.weight"].equal(weights["decoder.embedding.weight"])
    ours = {
        "share_all_embeddings": tied and shared and source.symbols == target.symbols,
        "share_decoder_input_output_embed": tied,
        "output_bias": True,
        "start_from_bos": True,
        "source_prefix": pair.prefix,
    }
    given = {name: value for name, value in generation.items() if value is not None}
    origin = Origin(
        source_subwords=subwords[0].model,
        target_subwords=subwords[1].model,
        target_language=pair.target,
        beam=given.get("num_beams", 1),
        length_penalty=given.get("length_penalty", 1.0),
        search={"no_repeat_ngram": given.get("no_repeat_ngram_size", 0)},
    )
    spec = Seq2SeqSpec(TRANSLATION, ModelConfig.of({**options, **ours}), source, target, origin=origin)
    with WithoutInitialisation():
        own = spec.build().state_dict()
    weights = {name: torch.zeros_like(own[name]) for name in own if name.endswith(".bias")} | dict(weights)
    if misfits := [name for name in own if name not in weights or weights[name].shape != own[name].shape]:
        raise misfit(repository, misfits[0])

    settings = Seq2SeqSettings(
        task=TRANSLATION,
        architecture="transformer_plain",
        subwords=subwords[0].filename,
        ratio=spec.config.compression_ratio,
        beam=origin.beam,
        length_penalty=origin.length_penalty,
        search=origin.search,
        split_sentences=True,
    )
    return ModelFolder(settings, SavedModel(spec, weights), subwords[0], facts={"languages": list(pair[:2])})
