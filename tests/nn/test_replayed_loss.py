"""What surrounds the graphs of a training, with a plain call in place of each replay."""

import pytest
import torch
import toys
from torch.nn.parallel import DistributedDataParallel
from toys import COMPRESSIONS, SOURCES, TARGETS, close

from tc_fairseq.models.model import Seq2SeqModel, Supervision
from tc_fairseq.nn import graphs
from tc_fairseq.nn.batches import padded


@pytest.fixture
def one_rank():
    torch.distributed.init_process_group("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)
    yield
    torch.distributed.destroy_process_group()


@pytest.mark.parametrize(("manner", "fusion"), [("none", "none"), ("etc_pipeline", "bbf"), ("itc", "bef")])
def test_replayed_gradients_accumulate_and_are_reduced_as_ordinary_ones(one_rank, monkeypatch, manner, fusion):
    recorded = []
    monkeypatch.setattr(graphs, "captured", lambda function, owner: recorded.append(function) or function)
    monkeypatch.setattr(graphs, "has_room", lambda device: True)
    torch.manual_seed(1)
    model = Seq2SeqModel(toys.spec(manner, fusion, share_all_embeddings=True), "float32").train()
    distributed = DistributedDataParallel(model)  # which stops if a weight's gradient passes it by

    def accumulated(replay):
        monkeypatch.setattr(model, "_can_replay", lambda supervision: replay)
        model.zero_grad()
        losses = []
        for scale, rows in enumerate(([0, 1, 2], [1, 0, 4], [3, 4], [0, 4, 1]), 1):
            source, compression, target = ([batch[row] for row in rows] for batch in (SOURCES, COMPRESSIONS, TARGETS))
            inputs = {"src_tokens": toys.left_padded(source), "compression_tokens": padded(compression)}
            inputs["prev_output_tokens"] = toys.previous(target)
            losses.append(distributed(Supervision(padded(target), 0.1, None), **inputs))
            (scale * losses[-1]["translation"]).backward()
        return losses, [weight.grad for weight in model.parameters() if weight.requires_grad]

    close(accumulated(replay=True), accumulated(replay=False))
    assert len(recorded) == 1, "one shape came more than once"
