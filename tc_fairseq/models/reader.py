"""The fairseq model around a reader's network."""

from fairseq.models import BaseFairseqModel
from torch import Tensor

from tc_fairseq.checkpoints.checkpoint import migrated
from tc_fairseq.models.model import Supervision
from tc_fairseq.networks.itc_compressor import WritingItc
from tc_fairseq.networks.readers.network import ReaderNetwork
from tc_fairseq.networks.readers.rows import Rows
from tc_fairseq.nn.precision import training_autocast


class ReaderModel(BaseFairseqModel):
    def __init__(self, network: ReaderNetwork, precision: str) -> None:
        super().__init__()
        self.network, self.precision = network, precision

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        state_dict.update(migrated(state_dict))

    def forward(
        self, supervision: Supervision, rows: Rows | None = None, compressions: Rows | None = None
    ) -> dict[str, Tensor]:
        """The losses by name, summed over the batch."""
        network, losses = self.network, dict[str, Tensor]()
        with training_autocast(self.precision, network.encoder.base.embedding.weight):
            if rows and network.head:
                loss, right = network.head.loss(network(rows, compressions), rows, *supervision[:2])
                losses |= {"reading": loss.sum(), "right": right.sum()}
            if supervision.lesson and isinstance(itc := network.encoder.manner, WritingItc):
                source, target, kept = (supervision.lesson[key] for key in ("source", "target", "kept"))
                losses |= itc.losses(network.encoder.base(source), target, kept, supervision.smoothing)._asdict()
        return losses
