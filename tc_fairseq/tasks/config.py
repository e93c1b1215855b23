"""The options that our tasks share."""

from argparse import SUPPRESS
from dataclasses import dataclass

from fairseq.dataclass import FairseqDataclass
from fairseq.tasks.translation import TranslationConfig
from omegaconf import II

from tc_fairseq.networks.config import option
from tc_fairseq.text.noise import Noise


@dataclass
class CommonConfig(FairseqDataclass):
    precision: str = option(
        "auto",
        "auto, float32, bfloat16; for decoding also float16 (GPU) and int8 (CPU). auto trains in bfloat16 where the "
        "hardware has it, and decodes in float32",
    )
    compression_ratio: float | None = option(
        None, "a compression's greatest share of its source (default: the model's)"
    )
    warm_start: str | None = option(None, "checkpoint or model folder to take the shared parts from")
    noise: str = option(Noise.objective, "etc (the paper's), asides (fluent additions), or dae, mlm or mass")
    noise_text: str | None = option(None, "folder of binarised text that added words come from (default: DATA)")
    noise_ratio: float | None = option(None, "clean length over noisy length (default: the compression ratio)")
    noise_donors: int = option(Noise.donors, "number of other sentences that added words come from")
    noise_shuffle: int = option(Noise.shuffle, "size of the shuffled n-grams; 0 keeps the order")
    noise_dropout: float = option(Noise.dropout, "share of the input's words that are dropped")

    given_flags: str = option("", SUPPRESS)  # see `note_given_flags`
    seed: int = II("common.seed")
    save_dir: str = II("checkpoint.save_dir")
    restore_file: str = II("checkpoint.restore_file")
    finetune_from_model: str | None = II("checkpoint.finetune_from_model")
    continue_once: str | None = II("checkpoint.continue_once")
    checkpoint_suffix: str = II("checkpoint.checkpoint_suffix")


@dataclass
class BaseConfig(CommonConfig, TranslationConfig):
    max_source_positions: int | None = option(None, "most tokens in a source (default: the model's)")
    max_target_positions: int | None = option(None, "most tokens in a target (default: the model's)")
    num_shards: int = II("dataset.num_shards")
    shard_id: int = II("dataset.shard_id")
