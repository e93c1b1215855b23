"""Tiny T5s and Marians with random weights and real SentencePiece files, saved as the hub holds them."""

import io
import json

import torch
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer
from transformers import MarianConfig, MarianMTModel, MarianTokenizer, T5Config, T5ForConditionalGeneration

ENGLISH = ["The old cat sees a red dog, and the tiny fox runs.", "A wonderful giraffe met an elephant.", "Hens run."]
GERMAN = ["Die alte Katze sieht einen roten Hund.", "Eine Giraffe traf einen Elefanten, der läuft.", "Hühner laufen."]
PREFIXES = {"de": "translate English to German: ", "fr": "translate English to French: "}


def _sentencepiece(path, lines, **ids):
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(lines * 2),
        model_writer=model,
        vocab_size=90,
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
        **ids,
    )
    path.write_bytes(model.getvalue())
    processor = SentencePieceProcessor(model_proto=model.getvalue())
    return [processor.id_to_piece(number) for number in range(len(processor))]


def _shaken(model):
    """No norm's gain and no bias keeps the value that it starts with, which would hide a fault in copying it."""
    with torch.no_grad():
        for weight in model.parameters():
            if weight.dim() == 1:
                weight += torch.randn_like(weight) / 4
    return model


def save_t5(folder, **options):
    lines = [*ENGLISH, *GERMAN, *PREFIXES.values()]
    pieces = _sentencepiece(folder / "spiece.model", lines, pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    tasks = {f"translation_en_to_{target}": {"prefix": text, "num_beams": 3} for target, text in PREFIXES.items()}
    shape = {"d_model": 16, "d_kv": 8, "d_ff": 24, "num_heads": 2, "num_layers": 2, "decoder_start_token_id": 0}
    torch.manual_seed(1)
    config = T5Config(vocab_size=len(pieces) + 100, task_specific_params=tasks, **shape | options)
    model = _shaken(T5ForConditionalGeneration(config))
    if not config.scale_decoder_outputs:
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
    model.save_pretrained(folder)
    return folder


def save_marian(folder, *, codes=(), separate=False):
    source, target = _sentencepiece(folder / "source.spm", ENGLISH), _sentencepiece(folder / "target.spm", GERMAN)
    sizes = {}
    for name, pieces in {"vocab": source if separate else source + target, "target_vocab": target}.items():
        symbols = ["</s>", "<unk>", *codes, *sorted(set(pieces) - {"<s>", "</s>", "<unk>"}), "<pad>"]
        (folder / f"{name}.json").write_text(json.dumps({symbol: number for number, symbol in enumerate(symbols)}))
        sizes[name] = len(symbols)
    files = [str(folder / name) for name in ("source.spm", "target.spm", "vocab.json", "target_vocab.json")]
    MarianTokenizer(*files, source_lang="en", target_lang="de", separate_vocabs=separate).save_pretrained(folder)

    written = sizes["target_vocab" if separate else "vocab"]
    shape = {"layers": 2, "attention_heads": 2, "ffn_dim": 24}
    config = MarianConfig(
        **{f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in shape.items()},
        vocab_size=sizes["vocab"],
        decoder_vocab_size=written,
        pad_token_id=min(written, sizes["vocab"]) - 1 if separate else written - 1,
        decoder_start_token_id=written - 1,
        share_encoder_decoder_embeddings=not separate,
        d_model=16,
        activation_function="swish",
        scale_embedding=True,
        max_position_embeddings=512,
        init_std=0.4,
    )
    torch.manual_seed(1)
    model = _shaken(MarianMTModel(config))
    model.final_logits_bias.normal_()
    model.generation_config.update(num_beams=3, length_penalty=0.8)
    model.save_pretrained(folder)
    return folder
