"""One criterion for every model: the translation or reading loss, and the NAT compression and fertility losses."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from fairseq import utils
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from omegaconf import II
from torch import Tensor

from tc_fairseq.errors import UserError
from tc_fairseq.models.model import Supervision
from tc_fairseq.networks.config import option
from tc_fairseq.networks.spec import CRITERION
from tc_fairseq.nn.batches import is_text


@dataclass
class JointCriterionConfig(FairseqDataclass):
    label_smoothing: float | None = option(None, "share of the probability that the other words get (default: 0)")
    translation_loss_weight: float | None = option(
        None, "weight of the autoregressive decoder's loss, or of a reader's (default: 1)"
    )
    compression_loss_weight: float | None = option(
        None, "ITC: weight of the text predictor's loss (default: 1 for a compressor, else 0)"
    )
    fertility_loss_weight: float | None = option(
        None, "ITC: weight of the fertility predictor's loss (default: that of the compression loss)"
    )
    report_accuracy: bool | None = option(None, "log the share of target tokens that the decoder predicts")
    ignore_prefix_size: int | None = option(None, "needs --criterion label_smoothed_cross_entropy")
    sentence_avg: bool = II("optimization.sentence_avg")


@register_criterion(CRITERION, dataclass=JointCriterionConfig)
class JointCriterion(FairseqCriterion):
    def __init__(self, cfg: JointCriterionConfig, task: Any) -> None:
        super().__init__(task)
        if not hasattr(task, "spec"):
            raise UserError(
                "joint_compression_translation needs a task and an architecture of tc_fairseq. Check --arch."
            )
        self.smoothing, self.sentence_avg = cfg.label_smoothing or 0.0, cfg.sentence_avg
        self.report_accuracy = bool(cfg.report_accuracy)
        has_losses = task.spec.config.manner_class.has_losses
        is_stage_1 = has_losses and task.spec.is_compressor
        compression = cfg.compression_loss_weight
        if compression is None:
            compression = float(is_stage_1)
        fertility = compression if cfg.fertility_loss_weight is None else cfg.fertility_loss_weight
        downstream = 1.0 if cfg.translation_loss_weight is None else cfg.translation_loss_weight
        self.weights = {
            "translation": downstream,
            "reading": downstream,
            "compression": compression,
            "fertility": fertility,
        }
        self.teaches_compression = bool(compression or fertility)

        if min(self.weights.values()) < 0 or not 0 <= self.smoothing < 1:
            raise UserError("loss weights cannot be negative, and --label-smoothing lies from 0 to below 1.")
        if self.teaches_compression and not has_losses:
            raise UserError("only ITC has a compression and a fertility loss. Leave out their weights, or use ITC.")
        if cfg.ignore_prefix_size:
            raise UserError(f"{CRITERION} has no --ignore-prefix-size. Use --criterion label_smoothed_cross_entropy.")
        if is_stage_1 and (cfg.report_accuracy or cfg.translation_loss_weight is not None):
            raise UserError("ITC's stage 1 has no decoder. Leave out --report-accuracy and --translation-loss-weight.")
        if is_stage_1 and not self.teaches_compression:
            raise UserError("an itc_compressor learns nothing with both its loss weights at 0. Leave them out.")

    def forward(self, model: Any, sample: dict[str, Any], reduce: bool = True) -> tuple[Tensor, int, dict[str, Any]]:
        pairs = sample.get("compression_pairs") if self.teaches_compression else None
        supervision = Supervision(sample["target"], self.smoothing, pairs, self.report_accuracy)
        losses = model(**sample["net_input"], supervision=supervision)
        loss = torch.stack([weight * losses[name] for name, weight in self.weights.items() if name in losses]).sum()
        size = sample["nsentences"] if self.sentence_avg or "reading" in losses else sample["ntokens"]
        log = {name: value.detach() for name, value in losses.items()}
        if pairs:
            log["compression_tokens"] = is_text(pairs["target"]).sum()
        counts = {"ntokens": sample["ntokens"], "nsentences": sample["nsentences"], "sample_size": size}
        return loss, size, {"loss": loss.detach(), **counts, **log}

    @staticmethod
    def reduce_metrics(logging_outputs: list[dict[str, Any]]) -> None:
        """Losses are logged in bits, as fairseq does: per target token or reader's feature; fertility's per word."""
        totals = {key: sum(log[key] for log in logging_outputs) for key in logging_outputs[0]}
        if tensors := {key: total.double() for key, total in totals.items() if isinstance(total, Tensor)}:
            totals |= zip(tensors, torch.stack(list(tensors.values())).tolist(), strict=True)  # one wait for all
        for name, key, per in (
            ("loss", "loss", "sample_size"),
            ("nll_loss", "nll", "ntokens"),
            ("translation_loss", "translation", "ntokens"),
            ("reading_loss", "reading", "nsentences"),
            ("compression_loss", "compression", "compression_tokens"),
            ("fertility_loss", "fertility", "words"),
        ):
            if key in totals and (count := totals[per]) > 0:
                metrics.log_scalar(name, totals[key] / count / math.log(2), count, round=3)
        if "nll" in totals:
            metrics.log_derived("ppl", lambda meters: utils.get_perplexity(meters["nll_loss"].avg))
        if "right" in totals and (items := int(totals["nsentences" if "reading" in totals else "ntokens"])):
            metrics.log_scalar("accuracy", 100 * int(totals["right"]) / items, items, round=2)
        if "unaligned" in totals:
            metrics.log_scalar_sum("unaligned_pairs", int(totals["unaligned"]))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
