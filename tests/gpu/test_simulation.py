"""The simulated GPU obeys CUDA's rules, as torch documents them."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from simulated_gpu.simulation import simulated_gpu
from simulated_gpu.state import DeviceError, counted

from tc_fairseq.nn import graphs


@pytest.fixture
def x():
    with simulated_gpu():
        yield torch.arange(4.0).cuda()


def test_results_views_and_gradients_stay_on_the_gpu(x):
    weight = x.clone().requires_grad_()
    weight[1:].sum().backward()
    made = [x[1:], x * torch.tensor(2), x.new_zeros(2), x.new([1]), torch.ones(2, device=x.device), weight.grad]
    assert all(each.is_cuda and not each.is_cpu and each.device == torch.device("cuda:0") for each in made)
    assert all(each.is_cpu for each in (x.cpu(), torch.ones(2), torch.zeros_like(x, device="cpu")))
    assert x.is_cuda and weight.grad.tolist() == [0, 1, 1, 1]


class CpuInBackward(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: x.sum())
    backward = staticmethod(lambda ctx, gradient: gradient * torch.ones(4))


def in_a_thread(x):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: x + torch.ones(4)).result()


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
@pytest.mark.parametrize(
    "fault",
    [
        lambda x: x + torch.ones(4),
        lambda x: torch.cat([x, torch.ones(1)]),
        lambda x: torch.nn.Linear(4, 2)(x),
        lambda x: torch.ones(4)[x.long()],
        lambda x: x.index_select(0, torch.tensor([1])),
        lambda x: torch.tensor(0.0).add_(x.sum()),
        lambda x: x.numpy(),
        lambda x: x.to_mkldnn(),
        in_a_thread,
    ],
)
def test_what_cuda_refuses_is_refused(x, fault, mode):
    with mode(), pytest.raises(DeviceError):
        fault(x)


def test_the_backward_pass_is_watched_too(x):
    loss = CpuInBackward.apply(x.requires_grad_())
    with pytest.raises(DeviceError):
        loss.backward()


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
@pytest.mark.parametrize(
    ("work", "waits"),
    [
        (lambda x: x[0].item(), 1),
        (lambda x: bool(x.any()), 1),
        (lambda x: x.tolist(), 1),
        (lambda x: x.cpu(), 1),
        (lambda x: x.nonzero(), 1),
        (lambda x: torch.where(x > 1), 1),
        (lambda x: x[x > 1], 1),
        (lambda x: x[[0, 1]], 1),
        (lambda x: x.new_tensor([1]), 1),
        (lambda x: torch.ones(2).cuda(), 1),
        (lambda x: torch.ones(2).to(x.device, non_blocking=True), 0),
        (lambda x: x[x.long()].masked_fill(x > 1, 0).half().to(x.device), 0),
        (lambda x: torch.ones(2).nonzero().tolist(), 0),
    ],
)
def test_waits_are_counted(x, work, waits, mode):
    with mode(), counted() as counts:
        work(x)
    assert len(counts.waits) == waits


def test_only_kernels_count_as_launches(x):
    with counted() as counts:
        (x.view(2, 2).T + torch.ones(2).sum()).exp()
    assert len(counts.launches) == 2


def test_a_copy_to_the_host_arrives_with_the_next_wait(x):
    copy = x.to("cpu", non_blocking=True)
    assert copy.isnan().all()
    x.add_(1).cpu()
    assert copy.tolist() == [0, 1, 2, 3]


def test_a_graph_replays_kernels_on_the_same_memory_and_nothing_of_the_host(x):
    host = {"factor": 2, "input": x}
    replay = graphs.captured(lambda: host["input"].add_(1)[:2] * host["factor"], None)
    assert x.tolist() == [0, 1, 2, 3], "recording runs nothing"
    assert (first := replay()).tolist() == [2, 4]
    host.update(factor=10, input=x * 0)
    assert replay() is first and first.tolist() == [4, 6]


@pytest.mark.parametrize("fault", [lambda x: x.sum().item(), lambda x: torch.ones(2).cuda(non_blocking=True)])
def test_a_graph_refuses_waits_and_copies(x, fault):
    with pytest.raises(DeviceError):
        graphs.captured(lambda: fault(x), None)


def test_autocast_gives_cudas_types(x):
    with torch.autocast("cuda"):
        product = x[None] @ x[:, None]
        assert (product.dtype, product.softmax(0).dtype) == (torch.float16, torch.float32)
