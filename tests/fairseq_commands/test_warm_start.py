import shutil
from dataclasses import replace

import pytest
import torch
from commands import SCHEDULE, fairseq, generate, train

from tc_fairseq.checkpoints.checkpoint import Checkpoint
from tc_fairseq.errors import UserError

FROZEN = ["--lr", 0, "--disable-validation"]


def weights(path):
    return Checkpoint(path).model().weights


@pytest.mark.parametrize(
    ("arch", "options"),
    [
        ("transformer_bef", ["--independent-encoders"]),
        ("transformer_bdf", []),
        ("transformer_bbf", []),
        ("itc_transformer", ["--fusion", "bdf"]),
        ("etc_joint_transformer", ["--compressor"]),
    ],
)
def test_an_aided_model_starts_as_the_plain_one_and_fades_fusion_in(work, tmp_path, arch, options):
    options = [*options, work.model("compressor")] if "joint" in arch else options
    start = ["--warm-start", work.model("plain"), "--fusion-warmup-updates", 2, *FROZEN, *options]
    plain = generate(work / "translation", work.checkpoint("plain"))
    train(work / "translation", f"{arch}_small", tmp_path, *start, updates=1)
    assert generate(work / "translation", tmp_path / "checkpoint_last.pt") == plain
    train(work / "translation", f"{arch}_small", tmp_path, *start, updates=4)
    assert weights(tmp_path / "checkpoint_last.pt")["encoder.fusion.strength"] == 1
    assert generate(work / "translation", tmp_path / "checkpoint_last.pt") != plain
    if "bef" not in arch:
        own, layer = weights(tmp_path / "checkpoint_last.pt"), "decoder.stack.layers.0"
        assert own[f"{layer}.backbone_attention.output.weight"].equal(own[f"{layer}.source_attention.output.weight"])


def test_options_that_are_left_out_come_from_a_translator(work, tmp_path):
    options = [*SCHEDULE, *FROZEN, "--optimizer", "adam", "--max-update", 1, "--save-dir", tmp_path]
    fairseq("train", work / "translation", "--arch", "transformer_bdf", "--warm-start", work.model("bbf"), *options)
    donor, own = (Checkpoint(path).spec.config for path in (work.model("bbf"), tmp_path / "checkpoint_last.pt"))
    assert own == replace(donor, fusion="bdf")


def test_only_a_translator_can_be_frozen(work, tmp_path):
    start = ["--warm-start", work.model("itc_compressor"), "--freeze-pretrained"]
    with pytest.raises(UserError, match="a new decoder would be frozen"):
        train(work / "translation", "itc_transformer_small", tmp_path, *start)


def test_a_fusion_that_loses_its_ffn_adds_its_attention_once(work, tmp_path):
    start = ["--warm-start", work.model("bbf"), "--no-fusion-ffn", *FROZEN]
    train(work / "translation", "transformer_bbf_small", tmp_path, *start, updates=1)
    name = "encoder.fusion.encoder_side.residual"
    assert (weights(work.model("bbf"))[name], weights(tmp_path / "checkpoint_last.pt")[name]) == (1, 0)


@pytest.mark.parametrize(
    ("donor", "data", "arch", "copied"),
    [
        ("denoiser", "translation", "transformer_plain", ("encoder.",)),  # +DAE
        ("denoiser", "compression", "etc_compressor", ("encoder.", "decoder.")),  # semi-supervised
        ("itc_compressor", "translation", "itc_transformer", ("encoder.base.", "encoder.manner.")),  # stage 2
    ],
)
def test_the_shared_parts_are_copied_and_no_others(work, tmp_path, donor, data, arch, copied):
    train(work / data, f"{arch}_small", tmp_path, "--warm-start", work.checkpoint(donor), *FROZEN, updates=1)
    trained = weights(work.checkpoint(donor))
    table = trained["encoder.base.embedding.weight"]
    for name, tensor in weights(tmp_path / "checkpoint_last.pt").items():
        if data == "translation" and tensor.shape == table.shape:
            drift = torch.linalg.svd(table).Vh[0]
            assert (tensor @ drift).abs().max() < 1e-3 and torch.allclose(tensor.norm(dim=1), torch.tensor(1.0))
            assert torch.cosine_similarity(tensor, table).median() > 0.8, "each word is still itself"
        elif data == "translation" and name == "encoder.base.stack.norm.weight":
            assert (tensor == 1).all() and not tensor.equal(trained[name])
        elif data == "translation" and name == "encoder.base.stack.norm.bias":
            assert not tensor.any()
        elif name.startswith(copied):
            assert tensor.equal(trained[name]), name
        elif name in trained and ".stack." in name:
            assert not tensor.equal(trained[name]), name


@pytest.mark.parametrize(
    ("arch", "flag", "donor"),
    [("itc_transformer", "--warm-start", "itc_compressor"), ("etc_joint_transformer", "--compressor", "compressor")],
)
def test_a_requeued_run_continues_from_its_own_checkpoint_without_the_donor(work, tmp_path, arch, flag, donor):
    shutil.copytree(work.model(donor), tmp_path / "donor")
    arguments = [work / "translation", f"{arch}_small", tmp_path, flag, tmp_path / "donor"]
    train(*arguments, updates=2)
    before = weights(tmp_path / "checkpoint_last.pt")
    shutil.rmtree(tmp_path / "donor")
    assert train(*arguments, updates=3)[0]["num_updates"] == "3"
    torch.testing.assert_close(weights(tmp_path / "checkpoint_last.pt"), before, atol=0.02, rtol=0)
    assert len(generate(work / "translation", tmp_path / "checkpoint_last.pt")) == 11


def test_etc_joint_starts_from_its_compressor(work):
    inside, alone = weights(work.checkpoint("etc_joint")), weights(work.model("compressor"))
    for name, tensor in alone.items():
        trains = name.startswith("decoder.") and ".self_attention." in name
        assert inside[f"encoder.manner.compressor.{name}"].equal(tensor) != trains, name


@pytest.mark.parametrize(
    ("donor", "options", "message"),
    [
        (None, [], "does not exist"),
        ("compressor", [], "dictionary of the source data is not that of --warm-start"),
        ("itc_compressor", ["--encoder-layers", 2], "encoder layers is 1 there and 2 here"),
        ("itc_compressor", ["--nat-attention-heads", 4], "nat heads is 2 there and 4 here"),
    ],
)
def test_a_donor_that_does_not_fit_is_refused(work, tmp_path, donor, options, message):
    path = work.model(donor) if donor else tmp_path / "typo.pt"
    with pytest.raises(UserError, match=message):
        train(work / "translation", "itc_transformer_small", tmp_path, "--warm-start", path, *options)
