"""The named architectures, as differences from `ModelConfig`, which is the plain base model."""

from typing import Any

from tc_fairseq.networks.spec import COMPRESSION, TRANSLATION


def _stacks(parts: str, *, layers: int, dim: int, ffn_dim: int, heads: int) -> dict[str, int]:
    shape = {"layers": layers, "embed_dim": dim, "ffn_embed_dim": ffn_dim, "attention_heads": heads}
    return {f"{part}_{name}": value for part in parts.split() for name, value in shape.items()}


SIZES: dict[str, dict[str, Any]] = {
    "": {},
    "_big": {**_stacks("encoder decoder", layers=6, dim=1024, ffn_dim=4096, heads=16), "dropout": 0.3},
    "_small": {
        **_stacks("encoder decoder nat", layers=3, dim=256, ffn_dim=512, heads=4),
        "encoder_normalize_before": True,
        "decoder_normalize_before": True,
    },
}

BART: dict[str, Any] = {
    "activation_fn": "gelu",
    "encoder_learned_pos": True,
    "decoder_learned_pos": True,
    "no_scale_embedding": True,
    "layernorm_embedding": True,
    "share_all_embeddings": True,
    "bos_token": True,
    "max_source_positions": 1023,  # and BOS
    "max_target_positions": 1023,
}
BART_SIZES: dict[str, dict[str, Any]] = {  # for compressors
    "_bart_base": {**BART, **_stacks("encoder decoder", layers=6, dim=768, ffn_dim=3072, heads=12)},
    "_bart_large": {**BART, **_stacks("encoder decoder", layers=12, dim=1024, ffn_dim=4096, heads=16)},
}

FAMILIES: dict[str, tuple[str, dict[str, Any]]] = {
    "etc_compressor": (COMPRESSION, {}),
    "itc_compressor": (COMPRESSION, {"manner": "itc"}),
    "transformer_plain": (TRANSLATION, {}),
    "transformer_bef": (TRANSLATION, {"manner": "etc_pipeline", "fusion": "bef"}),
    "transformer_bdf": (TRANSLATION, {"manner": "etc_pipeline", "fusion": "bdf"}),
    "transformer_bbf": (TRANSLATION, {"manner": "etc_pipeline", "fusion": "bbf"}),
    "itc_transformer": (TRANSLATION, {"manner": "itc", "fusion": "bbf"}),
    "etc_joint_transformer": (TRANSLATION, {"manner": "etc_joint", "fusion": "bbf"}),
}

# name -> (task, settings)
ARCHITECTURES = {
    family + size: (task, {**settings, **shape})
    for family, (task, settings) in FAMILIES.items()
    for size, shape in (SIZES | BART_SIZES if task == COMPRESSION else SIZES).items()
}
