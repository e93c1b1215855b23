"""The output projection fused with its loss, so that the [tokens, vocabulary] logits never exist at once."""

from typing import Any

import torch
from torch import Tensor

from tc_fairseq.nn.packing import Packing
from tc_fairseq.text.vocabulary import PAD

CHUNK_LOGITS = {"cpu": 2**23, "cuda": 2**28}
CPU_ROWS = 512  # a larger chunk is no faster to multiply, and its logits overflow the processor's cache


def smoothed_cross_entropy(
    states: Tensor, weight: Tensor, target: Tensor, smoothing: float, bias: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Return fairseq's label-smoothed loss and the plain one, each summed over the real tokens of `target`.

    `bias` is a constant: it gets no gradient.
    """
    packing, device = Packing.of(target != PAD), states.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else weight.dtype
    with torch.autocast(device, enabled=False):
        return _ProjectedLoss.apply(
            packing.pack(states), weight, bias, packing.pack(target), smoothing, dtype, torch.is_grad_enabled()
        )


class _ProjectedLoss(torch.autograd.Function):
    """Each chunk's gradient is taken while its logits are at hand; backward only scales it."""

    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        target: Tensor,
        smoothing: float,
        dtype: torch.dtype,
        train: bool,
    ) -> tuple[Tensor, Tensor]:
        size = len(weight)
        on_each = smoothing / (size - 1)
        on_target = 1 - smoothing - on_each
        table, real = weight.to(dtype), (target != PAD)[:, None]
        loss, nll = torch.zeros(2, device=states.device).unbind()
        state_gradients = []
        weight_gradient = torch.zeros_like(weight, dtype=torch.float32) if train and weight.requires_grad else None

        rows = max(1, min(CPU_ROWS, CHUNK_LOGITS["cpu"] // size) if states.is_cpu else CHUNK_LOGITS["cuda"] // size)
        for x, y, counted in zip(
            states.to(dtype).split(rows), target[:, None].split(rows), real.split(rows), strict=True
        ):
            logits = (x @ table.T).float()
            if bias is not None:
                logits += bias
            highest, of_target, total = logits.amax(-1, keepdim=True), logits.gather(1, y), logits.sum(-1, keepdim=True)
            probabilities = torch.softmax(logits, -1, out=logits)
            normaliser = highest - probabilities.amax(-1, keepdim=True).log()
            token_nll, total_nll = (normaliser - of_target) * counted, (size * normaliser - total) * counted
            nll = nll + token_nll.sum()
            loss = loss + on_target * token_nll.sum() + on_each * total_nll.sum()
            if train:
                gradient = (
                    probabilities.sub_(on_each).scatter_add_(1, y, torch.full_like(token_nll, -on_target)).to(dtype)
                )
                state_gradients.append(gradient @ table * counted)
                if weight_gradient is not None:
                    weight_gradient += gradient.T @ (x * counted)
                del gradient
            del logits, probabilities  # free them before the next chunk allocates its own

        if train:
            ctx.gradients = torch.cat(state_gradients).to(states.dtype), weight_gradient
        ctx.mark_non_differentiable(nll)
        return loss, nll

    @staticmethod
    def backward(ctx: Any, scale: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        states, weight = ctx.gradients
        del ctx.gradients
        return states.mul_(scale), None if weight is None else weight.mul_(scale), None, None, None, None, None
