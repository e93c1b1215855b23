import pytest
import torch
from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss
from toys import close

from tc_fairseq.nn import loss as fused
from tc_fairseq.text.vocabulary import PAD


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
@pytest.mark.parametrize("padding", [1, 12], ids=["dense", "packed"])
def test_loss_and_gradients_equal_fairseqs(monkeypatch, smoothing, padding):
    monkeypatch.setitem(fused.CHUNK_LOGITS, "cpu", 7 * 50)  # several chunks, the last one short
    torch.manual_seed(1)
    states, weight = torch.randn(4, 6, 8, requires_grad=True), torch.randn(50, 8, requires_grad=True)
    target = torch.randint(2, 50, (4, 6))
    target.view(-1)[-padding:] = PAD

    ours = fused.smoothed_cross_entropy(states, weight, target, smoothing)
    theirs = label_smoothed_nll_loss((states @ weight.T).log_softmax(-1), target, smoothing, ignore_index=PAD)
    close(ours, theirs)
    close(*(torch.autograd.grad(3 * loss, [states, weight]) for loss in (ours[0], theirs[0])))


def test_a_frozen_projection_with_a_bias_passes_the_gradient_on():
    torch.manual_seed(1)
    states, weight, bias = torch.randn(4, 6, 8, requires_grad=True), torch.randn(50, 8), torch.randn(50)
    target = torch.randint(2, 50, (4, 6))
    ours = fused.smoothed_cross_entropy(states, weight, target, 0.1, bias)
    theirs = label_smoothed_nll_loss((states @ weight.T + bias).log_softmax(-1), target, 0.1, ignore_index=PAD)
    close(ours, theirs)
    close(*(torch.autograd.grad(loss, states) for loss in (ours[0], theirs[0])))


def test_a_target_of_vanishing_probability_has_a_finite_loss():
    weight = torch.tensor([[0.0], [0.0], [300.0], [-300.0]])
    _, nll = fused.smoothed_cross_entropy(torch.ones(1, 1, 1), weight, torch.tensor([[3]]), 0.1)
    assert nll.item() == pytest.approx(600)
