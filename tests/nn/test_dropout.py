import pytest
import torch

from tc_fairseq.nn.dropout import dropout


@pytest.mark.parametrize("rate", [1e-9, 0.1, 0.3, 0.9])
def test_drops_the_rate_in_every_lane_and_keeps_the_mean(rate):
    torch.manual_seed(1)
    y = dropout(torch.ones(100_001, 4), rate, training=True)
    assert (y == 0).float().mean(0).tolist() == pytest.approx([rate] * 4, abs=0.005)
    assert y.mean().item() == pytest.approx(1, abs=0.02)


def test_follows_torchs_seed_and_is_off_outside_training():
    x = torch.randn(7, 3)
    draws = []
    for seed in (1, 1, 2):
        torch.manual_seed(seed)
        draws.append(dropout(x, 0.5, training=True))
    assert draws[0].equal(draws[1])
    assert not draws[0].equal(draws[2])
    assert dropout(x, 0.5, training=False).equal(x)
