import weakref

import numpy as np
import pytest
import torch
from commands import tc
from torch.utils._pytree import tree_leaves

from tc_fairseq.checkpoints.checkpoint import Checkpoint
from tc_fairseq.inference import compiling
from tc_fairseq.nn.batches import padded
from tc_fairseq.search.compiled_stepper import CompiledStepper

LINES = ["the old cat sees a dog", "fox", "a red bird likes the small old cat", ""]


def test_a_compiled_model_translates_alike_and_is_compiled_once(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    eager, compiled = (tiny("1/bbf", precision="int8", compile=each) for each in (False, True))
    expected, found = (model.translate(LINES, details=True) for model in (eager, compiled))
    assert [each["text"] for each in found] == [each["text"] for each in expected]
    scores = ([each["hypotheses"][0]["score"] for each in results] for results in (found, expected))
    assert next(scores) == pytest.approx(next(scores), abs=0.02)
    assert compiled.translate(LINES, details=True, batch_size=1) == found
    assert len(list(tmp_path.rglob("*.so"))) == 1

    # No call leaves a tensor behind, though they pass through C.
    with compiled.replicas.borrowed() as (network, _):
        stepper = CompiledStepper(network.decoder, network.encoder(*[padded([[4, 5]])] * 2))
        logits = network.decoder.compiled_step(inputs := tree_leaves(stepper._inputs(np.array([4]))))
    storages = [weakref.ref(tensor.untyped_storage()) for tensor in (logits, *inputs)]
    del stepper, logits, inputs
    assert not any(storage() is not None for storage in storages)

    monkeypatch.delattr(torch.export, "export")
    options = "--compile", "--precision", "int8"
    assert tc("translate", eager.folder, *options, stdin=LINES[0]) == [found[0]["text"]]


def test_other_weights_or_another_precision_need_code_of_their_own(tiny):
    model = Checkpoint(tiny("1/bbf").folder).model()
    keys = {compiling._key(model, precision, memories) for precision in ("int8", "float32") for memories in (1, 2)}
    model.weights["decoder.stack.layers.0.self_norm.bias"][0] += 1
    assert len(keys | {compiling._key(model, "int8", 2)}) == 5
