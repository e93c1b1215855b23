"""Tiny networks with random weights."""

import torch

from tc_fairseq.networks.config import ModelConfig
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.networks.spec import COMPRESSION, TRANSLATION
from tc_fairseq.nn.batches import padded
from tc_fairseq.text.vocabulary import EOS, PAD, SPECIAL_SYMBOLS, Vocabulary

# Ids 4-19 open a word and 20-29 continue one.
VOCABULARY = Vocabulary([*SPECIAL_SYMBOLS, *(f"▁{letter}" for letter in "abcdefghijklmnop"), *"qrstuvwxyz"])
DIM, FFN, LAYERS, NAT_DIM, NAT_FFN, COMPRESSOR_DIM = 16, 24, 2, 8, 12, 12

MANNERS = ("etc_pipeline", "etc_joint", "itc")
FUSIONS = ("bef", "bdf", "bbf")
AIDED = [(manner, fusion) for manner in MANNERS for fusion in FUSIONS]
ALL = [("none", "none"), *AIDED]

SOURCES = [[4, 20, 5, 6, 21, 22, 7, 8, 9], [10], [11, 12, 23, 13, 14], [], [15, 16, 17, 18, 24, 19, 4]]
COMPRESSIONS = [[4, 20, 7], [10], [], [], [16, 19]]
TARGETS = [[5, 6, 7], [8, 9, 10, 11, 12, 13], [14], [], [15, 25, 16, 17]]


def config(dim=DIM, **options):
    shape = {"layers": LAYERS, "embed_dim": dim, "ffn_embed_dim": FFN, "attention_heads": 2}
    sizes = {f"{part}_{name}": value for part in ("encoder", "decoder") for name, value in shape.items()}
    nat = {"nat_layers": 1, "nat_embed_dim": NAT_DIM, "nat_ffn_embed_dim": NAT_FFN, "nat_attention_heads": 2}
    return ModelConfig.of({**sizes, **nat, "dropout": 0.0, **options})


def spec(manner="none", fusion="none", task=TRANSLATION, **options):
    compressor = None
    if manner == "etc_joint":
        compressor = spec(task=COMPRESSION, dim=COMPRESSOR_DIM)
    return Seq2SeqSpec(task, config(manner=manner, fusion=fusion, **options), VOCABULARY, VOCABULARY, compressor)


def network(manner="none", fusion="none", seed=1, **options):
    torch.manual_seed(seed)
    return spec(manner, fusion, **options).build().eval()


def left_padded(rows):
    width = max(map(len, rows))
    return torch.tensor([[PAD] * (width - len(row)) + [*row, EOS] for row in rows])


def previous(rows):
    """What the decoder reads under teacher forcing."""
    return padded([[EOS, *row] for row in rows], end=PAD)[:, :-1]


def log_probs(model, sources=SOURCES, targets=TARGETS, compressions=COMPRESSIONS, pad=padded):
    """For each sentence, the [tokens + 1, vocabulary] log-probabilities under teacher forcing."""
    states = model(pad(sources), previous(targets), pad(compressions))
    scores = model.decoder.output(states).float().log_softmax(-1)
    return [rows[: len(target) + 1] for rows, target in zip(scores, targets, strict=True)]


def close(a, b, tolerance=1e-4):
    torch.testing.assert_close(a, b, atol=tolerance, rtol=tolerance)
