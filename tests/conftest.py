"""Settings and fixtures for all tests."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real corpora, whose licences keep them out of the repository."""
    folder = Path(os.environ.get("TC_FAIRSEQ_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip(f"no real data at {folder}: set TC_FAIRSEQ_DATA")
    return folder


@pytest.fixture(scope="session")
def tiny_bart(tmp_path_factory):
    """The folder of a random BART, as transformers saves one."""
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import BartConfig, BartForConditionalGeneration, BartTokenizer

    folder, bpe = tmp_path_factory.mktemp("tiny bart"), ByteLevelBPETokenizer()
    text = "The old cat sees a red dog, and the tiny fox runs. A wonderful giraffe met an elephant or a hen in Zürich."
    bpe.train_from_iterator(
        [text] * 2, vocab_size=340, special_tokens=["<s>", "<pad>", "</s>", "<unk>"], show_progress=False
    )
    bpe.add_special_tokens(["<mask>"])
    bpe.save_model(str(folder))
    BartTokenizer.from_pretrained(folder).save_pretrained(folder)
    shape = {"layers": 2, "attention_heads": 2, "ffn_dim": 24}
    sizes = {f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in shape.items()}
    torch.manual_seed(1)
    config = BartConfig(vocab_size=bpe.get_vocab_size(), d_model=16, max_position_embeddings=64, init_std=0.4, **sizes)
    model = BartForConditionalGeneration(config)
    model.generation_config.update(
        forced_bos_token_id=0, num_beams=3, no_repeat_ngram_size=2, min_length=6, max_length=14
    )
    model.save_pretrained(folder)
    return folder


@pytest.fixture
def no_grad():
    import torch

    with torch.no_grad():
        yield


@pytest.fixture(params=["sparse", "dense"])
def stepper_class(request, monkeypatch):
    """The CPU's stepper, and the GPU's without its graphs."""
    from tc_fairseq.nn import graphs
    from tc_fairseq.search.dense_stepper import DenseStepper
    from tc_fairseq.search.stepper import DecoderStepper

    monkeypatch.setattr(graphs, "captured", lambda function, owner: function)
    return DenseStepper if request.param == "dense" else DecoderStepper
