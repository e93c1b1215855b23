import weakref
from functools import partial

import pytest
import torch
import toys

from tc_fairseq.checkpoints.lazy_weights import LazyWeights, load_by_layer
from tc_fairseq.errors import UserError


def test_a_layer_is_whole_when_handed_on_and_is_freed_before_the_next_is_read():
    weights, network, read, alive = toys.network(seed=1).state_dict(), toys.network(seed=2), {}, []

    def reader(name):
        read[name] = weakref.ref((tensor := weights[name].clone()).untyped_storage())
        return tensor

    def convert(layer):
        alive.append([name for name in read if "feed_forward." in name and read[name]() is not None])
        assert layer.feed_forward.expand.weight.equal(weights[alive[-1][0]])
        del layer.feed_forward

    load_by_layer(network, LazyWeights({name: partial(reader, name) for name in weights}), convert)
    assert len(alive) > 1 and {len(names) for names in alive} == {4}


def test_loaded_weights_are_copies_and_stay_tied():
    original, network = toys.network(seed=1), toys.network(seed=2)
    load_by_layer(network, original.state_dict(), lambda _: None)
    torch.testing.assert_close(network.state_dict(), original.state_dict())
    assert len(list(network.parameters())) == len(list(original.parameters()))
    assert {each.data_ptr() for each in network.parameters()}.isdisjoint(
        map(torch.Tensor.data_ptr, original.parameters())
    )


@pytest.mark.parametrize("name", ["decoder.stack.layers.0.self_norm.weight", "stray"])
def test_a_weight_that_does_not_fit_is_refused_by_name(name):
    with pytest.raises(UserError, match=name):
        load_by_layer(toys.network(), toys.network().state_dict() | {name: torch.zeros(1)}, lambda _: None)
