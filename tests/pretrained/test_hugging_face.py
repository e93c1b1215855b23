import json
import shutil

import huggingface_hub.constants
import pytest
import torch
from safetensors.torch import load_file, save_file

import tc_fairseq
from tc_fairseq.errors import UserError
from tc_fairseq.pretrained.encoder import read_encoder
from tc_fairseq.pretrained.hugging_face import Repository


def without_weights(bart, folder):
    return shutil.copytree(bart, folder, ignore=shutil.ignore_patterns("*.safetensors"))


def test_a_cached_model_with_only_a_pickle_loads_offline(tiny_bart, tmp_path, monkeypatch):
    snapshot = without_weights(tiny_bart, tmp_path / "models--tiny--bart/snapshots" / (commit := "0" * 40))
    torch.save(load_file(tiny_bart / "model.safetensors"), snapshot / "pytorch_model.bin")
    (snapshot.parents[1] / "refs").mkdir()
    (snapshot.parents[1] / "refs/main").write_text(commit)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    lines = ["The old cat sees a red dog, and the tiny fox runs."]
    assert tc_fairseq.load("tiny/bart").compress(lines) == tc_fairseq.load(tiny_bart).compress(lines)
    with pytest.raises(UserError, match="hub cannot be reached"):
        tc_fairseq.load("tiny/other")


@pytest.mark.parametrize(("name", "save"), [("model.safetensors", save_file), ("pytorch_model.bin", torch.save)])
def test_sharded_weights_load_whole_or_not_at_all(tiny_bart, tmp_path, name, save):
    weights = load_file(tiny_bart / "model.safetensors")
    shards = {key: f"{number % 2}-{name}" for number, key in enumerate(weights)}
    for shard in set(shards.values()):
        save({key: weights[key] for key in weights if shards[key] == shard}, tmp_path / shard)
    (tmp_path / f"{name}.index.json").write_text(json.dumps({"weight_map": shards}))
    torch.testing.assert_close(Repository(str(tmp_path)).weights(), weights)

    (tmp_path / f"1-{name}").unlink()
    with pytest.raises(UserError, match=f"1-{name}"):
        Repository(str(tmp_path)).weights()
    (tmp_path / f"{name}.index.json").write_text(json.dumps({"weight_map": {"a": f"../0-{name}"}}))
    with pytest.raises(UserError, match="does not list files of that model"):
        Repository(str(tmp_path)).weights()


def test_a_deberta_with_only_its_sentencepiece_model_loads(tmp_path):
    from sentencepiece import SentencePieceProcessor, SentencePieceTrainer
    from transformers import DebertaV2Config, DebertaV2Model

    text = "the old cat sees a red dog"
    SentencePieceTrainer.train(
        sentence_iterator=iter([text] * 9),
        model_prefix=tmp_path / "spm",
        vocab_size=40,
        hard_vocab_limit=False,
        minloglevel=2,
        user_defined_symbols=["[MASK]"],
        **{f"{kind}_id": number for number, kind in enumerate(["pad", "bos", "eos", "unk"])},
        pad_piece="[PAD]",
        bos_piece="[CLS]",
        eos_piece="[SEP]",
        unk_piece="[UNK]",
    )
    shape = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "num_hidden_layers": 1}
    DebertaV2Model(DebertaV2Config(vocab_size=40, **shape)).save_pretrained(tmp_path)
    tokenizer = read_encoder(str(tmp_path)).spec.reading.tokenizer
    assert tokenizer.encode(text).ids.tolist() == SentencePieceProcessor(str(tmp_path / "spm.model")).encode(text)
