"""Every manner and a reader on the simulated GPU: results, planted faults, and the waits that speed depends on."""

import functools
from dataclasses import replace

import pytest
import torch
from gpu_checks.device import FIRST_GPU, Device
from gpu_checks.results import DECODING, GENERATING, TRAINING, Agreement, Comparison
from gpu_checks.toys import SYSTEMS, WORDS
from gpu_checks.training import Training
from simulated_gpu.graphs import REPLAY
from simulated_gpu.simulation import simulated_gpu
from simulated_gpu.state import DeviceError, counted

import tc_fairseq
from tc_fairseq.backbone.manners import MANNERS
from tc_fairseq.nn.transformer import Encoder

TRANSLATORS = ["plain", *MANNERS]
TRAINED = [*TRANSLATORS, "itc_reader"]
# An update waits three times, for the check of its gradient and for its log.
# These also need the host; ETC Joint once for each token that it writes.
MOST_WAITS = {"etc_joint": 11, "itc_pretrained": 8, "itc_reader": 4}
BARELY_TRAINED = Agreement(0.5, DECODING["float16"].score)  # such a model has many ties for rounding to decide


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    @functools.cache
    def on_cpu(name):
        return Comparison(name, Device(simulated=True), tmp_path_factory.mktemp(name), updates=3, batches=1)

    return on_cpu


def passes(finding):
    assert finding.passed, finding.figures


@pytest.mark.parametrize("precision", ["default", "--fp16", "--amp"])
@pytest.mark.parametrize("name", TRAINED)
def test_training_follows_the_cpus(toy, name, precision):
    passes(toy(name).trains(TRAINING[precision]))


@pytest.mark.parametrize("name", [*TRAINED, "t5", "bart"])
def test_decoding_follows_the_cpus(toy, name):
    passes(toy(name).decodes("float32", DECODING["float32"]))
    passes(toy(name).decodes("float16", BARELY_TRAINED))


def test_fairseqs_own_search_follows_the_cpus(toy):
    passes(toy("etc_pipeline").generates(*GENERATING["fairseq's diverse beam"]))


def test_fairseq_generate_in_fp16_follows_the_cpus(toy):
    passes(toy("etc_pipeline").generates([], ["--fp16"], BARELY_TRAINED))


@pytest.mark.parametrize("name", TRAINED)
def test_a_cpu_tensor_in_a_manner_is_refused(toy, name, monkeypatch):
    system, part = toy(name), MANNERS.get(SYSTEMS[name].options.get("manner"), Encoder)
    forward = part.forward

    def with_a_cpu_tensor(*arguments, **options):
        result = forward(*arguments, **options)
        states = getattr(result, "memory", result).states
        states.detach().add_(torch.zeros(states.shape[-1]))
        return result

    monkeypatch.setattr(part, "forward", with_a_cpu_tensor)
    with pytest.raises(DeviceError, match="on the CPU"):
        system.trains(TRAINING["default"])
    with pytest.raises(DeviceError, match="on the CPU"):
        system.decodes("float32", DECODING["float32"])


def test_a_graph_that_reads_stale_inputs_fails_the_comparison(toy, monkeypatch):
    system = toy("plain")

    def replayed_once(function, owner):
        return functools.cache(function)

    monkeypatch.setattr("simulated_gpu.simulation.captured", replayed_once)
    assert not system.trains(TRAINING["default"]).passed
    assert not system.decodes("float32", DECODING["float32"]).passed


def test_graphs_can_be_turned_off(toy, monkeypatch):
    system = toy("itc")
    monkeypatch.setenv("TC_FAIRSEQ_GRAPHS", "0")
    monkeypatch.setattr("simulated_gpu.simulation.captured", None)
    passes(system.trains(TRAINING["default"]))
    passes(system.decodes("float32", DECODING["float32"]))


def counts_of_an_update(system):
    with simulated_gpu():
        training = Training([*system.arguments, "--dropout", 0.1, "--clip-norm", 0], system.folder / "counted")
        for _ in range(2):  # the second records a graph, and replays it
            with counted() as update:
                training.trainer.train_step([training.next_batch()])
        with counted() as norm:
            training.trainer.clip_grad_norm(1.0)
    return update, norm


def counts_of_a_step(system):
    """The waits and launches that one more token of output adds."""

    def counts(length):
        model.search = replace(model.search, min_length=length, max_length_a=0, max_length_b=length)
        with counted() as found:
            model.translate(lines, compressions=lines if model.spec.config.reads_compressions else None)
        return len(found.waits), len(found.launches)

    with simulated_gpu():
        model, lines = tc_fairseq.load(system.model, device=FIRST_GPU), [" ".join(WORDS[:5]), WORDS[5]]
        _, short, long = map(counts, (3, 3, 4))
    return long[0] - short[0], long[1] - short[1]


@pytest.mark.parametrize("name", TRAINED)
def test_an_update_seldom_waits(toy, name):
    update, norm = counts_of_an_update(toy(name))
    print(f"{name}: {len(update.waits)} waits and {len(update.launches)} launches; {len(norm.launches)} for the norm")
    assert 0 < len(update.waits) <= MOST_WAITS.get(name, 3), update.waits
    assert 0 < len(norm.launches) <= 8, norm.launches
    assert name in MOST_WAITS or update.launches.count(REPLAY) == 1


@pytest.mark.parametrize("name", TRANSLATORS)
def test_a_decoding_step_waits_once(toy, name):
    waits, launches = counts_of_a_step(toy(name))
    print(f"{name}: {waits} waits and {launches} launches")
    assert waits == 1 and launches <= 12
