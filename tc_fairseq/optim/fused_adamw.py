"""torch's AdamW in one kernel, with the flags of fairseq's `adam`."""

from ast import literal_eval
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from omegaconf import II
from torch import Tensor
from torch.nn.utils import clip_grads_with_norm_, get_total_norm

from tc_fairseq.errors import UserError
from tc_fairseq.networks.config import option


@dataclass
class FusedAdamWConfig(FairseqDataclass):
    adam_betas: Any = option((0.9, 0.999), "decay rates of the two moments")
    adam_eps: float = option(1e-8, "added to the root of the second moment")
    weight_decay: float = option(0.0, "decoupled weight decay")
    lr: list[float] = II("optimization.lr")
    memory_efficient_fp16: bool = II("common.memory_efficient_fp16")


@register_optimizer("fused_adamw", dataclass=FusedAdamWConfig)
class FusedAdamW(FairseqOptimizer):
    supports_flat_params = True

    def __init__(self, cfg: FusedAdamWConfig, params: Iterable[torch.nn.Parameter]) -> None:
        super().__init__(cfg)
        if cfg.memory_efficient_fp16:
            raise UserError("fused_adamw needs weights in float32. With --memory-efficient-fp16, use --optimizer adam.")
        self._optimizer = torch.optim.AdamW(params, fused=True, **self.optimizer_config)

    def clip_grad_norm(self, max_norm: float, aggregate_norm_fn: Callable[[Tensor], Tensor] | None = None) -> Tensor:
        """In a few kernels, where fairseq launches one for each tensor."""
        if aggregate_norm_fn:  # the gradients are sharded
            return super().clip_grad_norm(max_norm, aggregate_norm_fn)
        weights = [weight for weight in self.params if weight.grad is not None]
        norm = get_total_norm([weight.grad for weight in weights])
        if max_norm > 0:
            clip_grads_with_norm_(weights, max_norm, norm)
        return norm

    @property
    def optimizer_config(self) -> dict[str, Any]:
        betas = self.cfg.adam_betas
        return {
            "lr": self.cfg.lr[0],
            "betas": tuple(literal_eval(betas) if isinstance(betas, str) else betas),
            "eps": self.cfg.adam_eps,
            "weight_decay": self.cfg.weight_decay,
        }
