"""The shape of one stack of layers and of its input."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class StackConfig:
    """Equality ignores dropout and the maximum length, which do not change what the weights compute."""

    layers: int
    dim: int
    ffn_dim: int
    heads: int
    head_dim: int = 0  # 0 stands for dim / heads
    pre_norm: bool = False
    rms_norm: bool = False
    activation: str = "relu"
    gated_ffn: bool = False
    position_encoding: str = "sinusoids"
    learned_positions: bool = False  # in place of the sinusoids
    scale_embedding: bool = True
    norm_embedding: bool = False
    bos: bool = False  # as in BART, the stack reads a beginning-of-sentence token, which the data does not hold
    max_positions: int = field(default=1024, compare=False)
    dropout: float = field(default=0.0, compare=False)
    attention_dropout: float = field(default=0.0, compare=False)
    activation_dropout: float = field(default=0.0, compare=False)
