import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import pytest
import torch
from commands import PLUGIN, fairseq, generate, records, train, training

from tc_fairseq.checkpoints.checkpoint import Checkpoint
from tc_fairseq.errors import UserError
from tc_fairseq.networks.architectures import ARCHITECTURES
from tc_fairseq.nn.kernels import has_native_bfloat16


def losses(log, key="loss"):
    return {int(record["num_updates"]): float(record[key]) for record in log if key in record}


def last(log, key):
    return float([record[key] for record in log if key in record][-1])


def on_two_ranks(*arguments, **options):
    """Return the records of rank 0's log."""
    with tempfile.TemporaryDirectory() as meeting_place:
        distributed = [
            *("--distributed-world-size", 2, "--distributed-backend", "gloo", "--ddp-backend", "legacy_ddp"),
            *("--distributed-no-spawn", "--distributed-init-method", f"file://{meeting_place}/rendezvous"),
        ]
        flags = training(*arguments, *distributed, "--user-dir", PLUGIN, **options)
        ranks = [
            subprocess.Popen(
                [sys.executable, "-m", "fairseq_cli.train", *map(str, flags), "--distributed-rank", str(rank)],
                stdout=subprocess.PIPE,
                text=True,
                env={**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
            )
            for rank in (0, 1)
        ]
        try:
            outputs = [rank.communicate(timeout=240)[0] for rank in ranks]
        finally:
            for rank in ranks:
                rank.kill()
    assert [rank.returncode for rank in ranks] == [0, 0]
    return records(outputs[0])


def test_the_owners_command_needs_no_task_and_no_criterion(work, tmp_path):
    schedule = ["--lr-scheduler", "inverse_sqrt", "--warmup-updates", 4000]
    log = train(work / "translation", "transformer_bbf", tmp_path, *schedule, optimizer="adam")
    assert list(losses(log)) == [1, 2, 3]
    assert Checkpoint(tmp_path / "checkpoint_last.pt").spec.config.fusion == "bbf"


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_every_architecture_implies_its_task_and_size(arch):
    from fairseq import options

    args = options.parse_args_and_arch(options.get_training_parser(), ["DATA", "--user-dir", str(PLUGIN), "-a", arch])
    assert args.task == ("compression" if "compressor" in arch else "compression_aided_translation")
    width = {"big": 1024, "small": 256, "base": 768, "large": 1024}.get(arch.rpartition("_")[2], 512)
    assert (args.encoder_embed_dim, args.decoder_embed_dim, args.nat_embed_dim) == (width, width, min(width, 512))


def test_our_criterion_and_optimiser_learn_as_stocks_do(work, tmp_path):
    common = ["--label-smoothing", 0.1, "--precision", "float32", "--adam-eps", 1e-12]
    ours = train(work / "translation", "transformer_bbf", tmp_path / "a", *common, updates=5)
    stock = ["--criterion", "label_smoothed_cross_entropy"]
    theirs = train(
        work / "translation", "transformer_bbf", tmp_path / "b", *common, *stock, optimizer="adam", updates=5
    )
    for key in ("loss", "nll_loss"):
        assert losses(ours, key) == pytest.approx(losses(theirs, key), abs=0.01)


def test_hydra_trains_as_the_flags_do(work, tmp_path):
    page = (PLUGIN.parent / "docs/options.md").read_text()
    (tmp_path / "bbf.yaml").write_text(page.partition("```yaml\n")[2].partition("```")[0])
    overrides = [f"common.user_dir={PLUGIN}", f"task.data='{work / 'translation'}'", "common.log_format=json"]
    overrides += ["optimization.max_update=1", "dataset.max_tokens=256", "dataset.num_workers=0"]
    command = [Path(sys.executable).with_name("fairseq-hydra-train"), "-cd", ".", "-cn", "bbf", *overrides]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]
    flags = "--arch transformer_bbf_small --optimizer fused_adamw --max-update 1 --max-tokens 256 --log-format json"
    expected = records(fairseq("train", work / "translation", *flags.split(), "--num-workers", 0, "--no-save"))
    assert records(result.stdout)[-1]["train_loss"] == expected[-1]["train_loss"]


def test_an_epoch_and_a_validation_see_every_line(work, tmp_path):
    log = train(work / "translation", "transformer_plain", tmp_path, "--max-epoch", 1, updates=99)
    assert sum(losses(log, "bsz").values()) == 203
    assert last(log, "valid_bsz") in (11, 5.5)  # in one batch or two


@pytest.mark.parametrize("arch", ["etc_compressor_small", "itc_compressor_small"])
def test_rouge_picks_the_best_checkpoint(work, tmp_path, arch):
    metric = ["--eval-rouge", "--best-checkpoint-metric", "rouge1", "--maximize-best-checkpoint-metric"]
    log = train(work / "compression", arch, tmp_path, *metric, "--compression-ratio", 1, updates=60)
    scores = {
        int(record["valid_num_updates"]): float(record["valid_rouge1"]) for record in log if "valid_rouge1" in record
    }
    assert scores[Checkpoint(tmp_path / "checkpoint_best.pt").updates] == max(scores.values()) > min(scores.values())


def test_eval_bleu_reads_the_compressions_and_its_checkpoint_loads(work, tmp_path):
    def validate(*more):
        options = ["--eval-bleu", "--eval-bleu-args", '{"beam": 2, "max_len_b": 12}', "--lr", 0]
        start = ["--finetune-from-model", work.checkpoint("bbf")]
        log = train(work / "translation", "transformer_bbf_small", tmp_path / str(len(more)), *options, *start, *more)
        return last(log, "valid_bleu"), last(log, "valid_loss")

    own, other = validate(), validate("--compressions", work / "all")
    assert own[0] != other[0] and own[1] != other[1]
    assert len(generate(work / "translation", tmp_path / "0/checkpoint_last.pt")) == 11


@pytest.mark.parametrize(
    ("data", "arch", "options"),
    [
        ("all", "etc_compressor_small", []),
        ("compression", "itc_compressor_small", ["--unsupervised"]),
        ("translation", "transformer_bbf_small", []),
        ("translation", "itc_transformer_small", ["--compression-loss-weight", 0.5]),
    ],
)
def test_a_resumed_run_logs_the_losses_of_an_unbroken_one(work, tmp_path, data, arch, options):
    arguments = [*options, "--max-tokens", 2048, "--disable-validation"]
    unbroken = train(work / data, arch, tmp_path / "a", *arguments, updates=14)
    broken = train(work / data, arch, tmp_path / "b", *arguments, updates=7)
    assert broken[-1]["epoch"] > 1
    broken += train(work / data, arch, tmp_path / "b", *arguments, updates=14)
    assert losses(broken) == losses(unbroken)


def test_stage_2_takes_compression_targets_from_the_stream_or_else_from_noise(work, tmp_path):
    shutil.copytree(work / "translation", tmp_path / "bare", ignore=shutil.ignore_patterns("compressions"))
    weights = ["--compression-loss-weight", 0.5, "--fertility-loss-weight", 2]
    streamed = train(work / "translation", "itc_transformer_small", tmp_path / "a", *weights)[0]
    noised = train(tmp_path / "bare", "itc_transformer_small", tmp_path / "b", *weights)[0]
    paper = train(tmp_path / "bare", "itc_transformer_small", tmp_path / "c")[0]
    assert streamed["compression_loss"] != noised["compression_loss"]
    assert {"fertility_loss", "unaligned_pairs"} <= noised.keys()
    assert float(noised["loss"]) > float(noised["translation_loss"])
    assert paper["loss"] == paper["translation_loss"] and "compression_loss" not in paper


@pytest.mark.parametrize(
    ("arch", "options"),
    [("transformer_bbf", []), ("itc_transformer", []), ("itc_transformer", ["--compression-loss-weight", 1])],
)
def test_two_cpu_ranks_learn_what_one_does_with_twice_the_batch(work, tmp_path, arch, options):
    common = [*options, "--dropout", 0, "--precision", "float32"]
    one = train(work / "translation", f"{arch}_small", tmp_path / "one", *common, "--update-freq", 2)
    two = on_two_ranks(work / "translation", f"{arch}_small", tmp_path / "two", *common)
    assert losses(two) == pytest.approx(losses(one), abs=0.01)


def test_two_ranks_resume_with_the_losses_of_an_unbroken_run(work, tmp_path):
    arguments = [work / "all", "etc_compressor_small", tmp_path / "run", "--save-interval-updates", 2]
    unbroken = losses(on_two_ranks(*arguments, updates=4))
    shutil.copy(tmp_path / "run/checkpoint_1_2.pt", tmp_path / "run/checkpoint_last.pt")
    assert losses(on_two_ranks(*arguments, updates=4)) == {update: unbroken[update] for update in (3, 4)}


def test_amp_unscales_the_gradients_once(work, tmp_path, monkeypatch):
    """On a CPU fairseq's scaler is off, so it gets one that works there. A large epsilon makes Adam see the scale."""
    monkeypatch.setattr(torch.cuda.amp, "GradScaler", partial(torch.amp.GradScaler, "cpu"))
    monkeypatch.setattr(torch.cuda.amp, "autocast", lambda enabled: nullcontext())
    options = ["--adam-eps", 0.01, "--precision", "float32", "--dropout", 0]
    exact = losses(train(work / "translation", "transformer_plain", tmp_path / "exact", *options))
    scaled = losses(train(work / "translation", "transformer_plain", tmp_path / "amp", *options, "--amp"))
    assert scaled == pytest.approx(exact, abs=0.002)


@pytest.mark.parametrize(
    ("arch", "options", "message"),
    [
        ("transformer_bbf", ["--compressions", "nowhere"], "nowhere has no compressions of the valid set"),
        ("transformer_bbf", ["--compression-ratio", 1.5], "between 0 and 1"),
        ("transformer_plain", ["--task", "compression"], "Use --task compression_aided_translation"),
        ("transformer_plain", ["--task", "translation"], "Add --task compression_aided_translation"),
        ("transformer_plain", ["--compression-loss-weight", 1], "only ITC"),
        ("transformer_plain", ["--fusion", "bbf"], "does not fit"),
        ("transformer_plain", ["--restore-file", "typo.pt"], "typo.pt does not exist"),
        ("transformer_plain", ["--encoder-attention-heads", 5], "does not divide"),
        ("etc_joint_transformer", [], "--compressor"),
        ("transformer_plain", ["--bf16"], "--precision"),
        ("transformer_plain", ["--valid-subset", "typo", "--ignore-unused-valid-subsets"], "has no typo set"),
        ("transformer_plain", ["--warm-start", "a.pt", "--finetune-from-model", "b.pt"], "Keep one"),
        ("transformer_bbf", ["--compressions", "a:b"], "each data folder needs its own"),
        ("itc_transformer", ["--criterion", "cross_entropy", "--compression-loss-weight", 1], "has no --compression"),
    ],
)
def test_bad_options_stop_before_training(work, tmp_path, arch, options, message):
    with pytest.raises(UserError, match=message):
        train(work / "translation", arch, tmp_path, *options)
    assert not list(tmp_path.glob("*.pt"))


def test_a_compression_stream_must_have_the_sources_lines_and_dictionary(work, tmp_path):
    def attempt(name, train_text, *options):
        valid = work / "segmented.spm/valid.cmp"
        prefixes = ["--trainpref", train_text, "--validpref", valid, "--destdir", tmp_path / name]
        fairseq("preprocess", "--only-source", *prefixes, *options)
        train(work / "translation", "transformer_bbf", tmp_path, "--compressions", tmp_path / name)

    with pytest.raises(UserError, match=r"has 11 lines but train.en has 203"):
        attempt("short", work / "segmented.spm/test.cmp", "--srcdict", work / "translation/dict.en.txt")
    with pytest.raises(UserError, match="is not that of the source"):
        attempt("own", work / "segmented.spm/train.cmp")


def test_resuming_with_another_dictionary_is_refused(work, tmp_path):
    shutil.copy(work.checkpoint("compressor"), tmp_path)
    with pytest.raises(UserError, match="dictionary"):
        train(work / "compression", "etc_compressor_small", tmp_path)


def test_resuming_with_other_options_is_refused(work, tmp_path):
    train(work / "translation", "itc_transformer_small", tmp_path, "--compression-ratio", 0.3, updates=1)
    with pytest.raises(UserError, match=r"was trained with --compression-ratio 0\.3"):
        train(work / "translation", "itc_transformer_small", tmp_path)


def test_loader_workers_see_each_epochs_noise_and_do_not_outlive_it(work, tmp_path):
    arguments = [work / "all", "etc_compressor_small", tmp_path, "--max-tokens", 2048, "--no-save"]
    assert losses(train(*arguments, "--num-workers", 1, updates=8)) == losses(train(*arguments, updates=8))
    assert multiprocessing.active_children() == []


def test_mixed_precision_is_the_default_where_the_hardware_has_it(work, tmp_path):
    by_precision = {
        precision: losses(
            train(work / "translation", "transformer_plain", tmp_path / precision, "--precision", precision)
        )
        for precision in ("auto", "float32", "bfloat16")
    }
    assert by_precision["float32"] != by_precision["bfloat16"] == pytest.approx(by_precision["float32"], abs=0.1)
    assert by_precision["auto"] == by_precision["bfloat16" if has_native_bfloat16() else "float32"]
