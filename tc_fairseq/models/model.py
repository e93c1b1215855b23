"""The fairseq model around a network."""

import logging
from typing import Any, NamedTuple, Self

import torch
from fairseq.models import BaseFairseqModel
from torch import Tensor
from torch.nn import functional as F

from tc_fairseq.checkpoints.checkpoint import PREFIX, weights_for
from tc_fairseq.errors import UserError
from tc_fairseq.models.stock_interface import StockDecoder, StockEncoder
from tc_fairseq.networks.seq2seq import Seq2Seq
from tc_fairseq.networks.spec import CRITERION, ModelSpec
from tc_fairseq.nn.loss import smoothed_cross_entropy
from tc_fairseq.nn.precision import freeze_for_decoding, training_autocast
from tc_fairseq.nn.replayed_loss import ReplayedLoss
from tc_fairseq.search.options import describe_decoding
from tc_fairseq.text.vocabulary import PAD

logger = logging.getLogger(__name__)

INPUTS = ("src_tokens", "prev_output_tokens", "compression_tokens", "budgets")
LENGTH_STEP = 4  # on a GPU, batches are padded to multiples of this many tokens, so that their shapes recur


class Supervision(NamedTuple):
    target: Tensor
    smoothing: float
    compression_pairs: dict[str, Any] | None  # for the manner's own losses
    count_right: bool = False  # whether a decoder also counts the tokens that it predicts


class NetworkModel(BaseFairseqModel):
    def __init__(self, spec: ModelSpec, precision: str = "auto") -> None:
        super().__init__()
        self.spec: Any = spec
        self.network: Any = spec.build()
        self.precision = precision
        self.for_inference = self.frozen = self.was_set_to_train = False

    def train(self, mode: bool = True) -> Self:
        """fairseq asks twice in each update, and visiting every module takes a millisecond."""
        if not (mode and self.was_set_to_train):
            super().train(mode)
        self.was_set_to_train = mode
        return self

    def forward(self, supervision: Supervision | None = None, **inputs: Any) -> Any:
        """Logits, as stock criterions expect; or, given `supervision`, the losses by name, summed over the batch.

        The losses are computed here because distributed training watches this one call for the weights in use.
        """
        weight = self.network.encoder.base.embedding.weight
        with training_autocast("float32" if self.frozen else self.precision, weight):
            if supervision is None:
                return self.logits(**inputs), {}
            losses = self.downstream_losses(supervision, **inputs)
            if pairs := supervision.compression_pairs:
                losses |= self.network.compression_losses(**pairs, smoothing=supervision.smoothing)
            return losses

    def logits(self, **inputs: Any) -> Tensor:
        raise UserError(f"this model has no logits. Train it with --criterion {CRITERION}.")

    def downstream_losses(self, supervision: Supervision, **inputs: Any) -> dict[str, Tensor]:
        """Those of the decoder or the head, which ITC's first stage lacks."""
        return {}

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        weights = weights_for(self.spec, state_dict)
        state_dict.clear()
        state_dict.update({PREFIX + key: tensor for key, tensor in weights.items()})


class ReaderModel(NetworkModel):
    def downstream_losses(self, supervision: Supervision, **inputs: Any) -> dict[str, Tensor]:
        if not self.network.head:
            return {}
        target, smoothing = supervision.target, supervision.smoothing
        loss, right = self.network.head.loss(self.network(**inputs), inputs["rows"], target, smoothing)
        return {"reading": loss.sum(), "right": right.sum()}


class Seq2SeqModel(NetworkModel):
    replayed: ReplayedLoss | None = None

    def forward(self, supervision: Supervision | None = None, **inputs: Any) -> Any:
        if not (supervision and self._can_replay(supervision)):
            return super().forward(supervision, **inputs)

        def losses(batch: dict[str, Tensor]) -> dict[str, Tensor]:
            return NetworkModel.forward(self, supervision._replace(target=batch["target"]), **batch)

        batch = {name: inputs[name] for name in INPUTS if name in inputs} | {"target": supervision.target}
        self.replayed = self.replayed or ReplayedLoss(self)
        return self.replayed(self, losses, {name: _in_few_lengths(tensor) for name, tensor in batch.items()})

    def _can_replay(self, supervision: Supervision) -> bool:
        """Not where the host takes part, as in compressing and in CTC, nor under the loss scale of --fp16 or --amp."""
        weight = self.network.encoder.base.embedding.weight
        if weight.is_cpu or not (self.training and torch.is_grad_enabled() and isinstance(self.network, Seq2Seq)):
            return False
        has_loss_scale = weight.dtype != torch.float32 or torch.is_autocast_enabled(weight.device.type)
        return not (has_loss_scale or supervision.compression_pairs or self.spec.config.manner_class.holds_compressor)

    def logits(self, **inputs: Any) -> Tensor:
        if not isinstance(self.network, Seq2Seq):
            return super().logits()
        return self.network.decoder.output(self._states(inputs))

    def downstream_losses(self, supervision: Supervision, **inputs: Any) -> dict[str, Tensor]:
        if not isinstance(self.network, Seq2Seq):
            return {}
        output, states, target = self.network.decoder.output, self._states(inputs), supervision.target
        loss, nll = smoothed_cross_entropy(states, output.weight, target, supervision.smoothing, output.bias)
        losses = {"translation": loss, "nll": nll}
        if supervision.count_right:
            with torch.no_grad():
                losses["right"] = ((output(states).argmax(-1) == target) & (target != PAD)).sum()
        return losses

    def _states(self, inputs: dict[str, Tensor]) -> Tensor:
        return self.network(*map(inputs.get, INPUTS))

    def get_normalized_probs(self, net_output: Any, log_probs: bool, sample: object = None) -> Tensor:
        normalise = torch.log_softmax if log_probs else torch.softmax
        return normalise(net_output[0], -1, dtype=torch.float32)

    def set_num_updates(self, num_updates: int) -> None:
        """Fade in a fusion that a warm start left at 0."""
        if (fusion := self.network.encoder.fusion) is not None:
            fusion.strength.clamp_(min=min(1, num_updates / max(1, self.spec.config.fusion_warmup_updates)))

    def prepare_for_inference_(self, cfg: Any) -> None:
        if cfg.generation.retain_dropout:
            raise UserError("tc_fairseq decodes without dropout. Leave out --retain-dropout.")
        self.for_inference = True
        self.eval()

    def freeze(self) -> None:
        """Take the decoding precision, as late as possible: until then the model may move to another device."""
        if self.for_inference and not self.frozen:
            self.precision, self.frozen = freeze_for_decoding(self.network, self.precision), True
            logger.info("decoding in %s", describe_decoding(self.precision))

    def max_positions(self) -> tuple[int, int]:
        return self.spec.config.max_source_positions, self.spec.config.max_target_positions

    def max_decoder_positions(self) -> int:
        return self.spec.config.max_target_positions

    # Made on request, so that the weights are in the state dict once.
    @property
    def encoder(self) -> StockEncoder:
        return StockEncoder(self.network.encoder)

    @property
    def decoder(self) -> StockDecoder:
        assert isinstance(self.network, Seq2Seq)
        return StockDecoder(self.network.decoder, self.network.encoder.ratio)


def _in_few_lengths(batch: Tensor) -> Tensor:
    return F.pad(batch, (0, -batch.shape[1] % LENGTH_STEP), value=PAD) if batch.dim() == 2 else batch
