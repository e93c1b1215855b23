"""A Hugging Face encoder, as manners and fusions expect one."""

from typing import Self

from torch import nn

from tc_fairseq.networks.readers.pretrained import Pretrained
from tc_fairseq.networks.readers.rows import Rows
from tc_fairseq.nn.config import StackConfig
from tc_fairseq.nn.memory import Encoding, Memory


class PretrainedEncoder(nn.Module):
    def __init__(self, pretrained: Pretrained, *, dropout: bool = True) -> None:
        super().__init__()
        self.has_dropout = dropout
        self.model = pretrained.build()
        self.dim: int = self.model.config.hidden_size
        self.padding: int = self.model.config.pad_token_id or 0

    @property
    def embedding(self) -> nn.Embedding:
        return self.model.get_input_embeddings()

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and self.has_dropout)

    def fusion_stack(self, dropout: float) -> StackConfig:
        """The feed-forward block is no wider than the states, which keeps fusion at 3% of a base model's work."""
        heads = self.model.config.num_attention_heads
        return StackConfig(layers=1, dim=self.dim, ffn_dim=self.dim, heads=heads, activation="gelu", dropout=dropout)

    def forward(self, rows: Rows) -> Encoding:
        ids, mask, texts = rows["ids"], rows["mask"], rows["texts"]
        segments = {"token_type_ids": rows["segments"]} if getattr(self.model.config, "type_vocab_size", 0) > 1 else {}
        states = self.model(input_ids=ids, attention_mask=mask.long(), **segments).last_hidden_state
        if "copies" in rows:
            ids, mask, texts, states = (each.index_select(0, rows["copies"]) for each in (ids, mask, texts, states))
        return Encoding(ids, self.embedding(ids), Memory(states, mask), texts)
