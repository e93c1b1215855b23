"""Readers under fairseq-train."""

import pickle
import shutil
from statistics import fmean
from unittest import mock

import pytest
import torch
from commands import NAT, fairseq, tc
from reader_toys import FILES, MANNERS, SCORERS, TASKS, reader_training, tc_json, train_reader

import tc_fairseq
from tc_fairseq.checkpoints.checkpoint import Checkpoint
from tc_fairseq.errors import UserError
from tc_fairseq.text.baselines import BASELINES


def losses(log):
    return {record["num_updates"]: record["loss"] for record in log if "loss" in record}


@pytest.mark.parametrize("manner", MANNERS)
@pytest.mark.parametrize("task", TASKS)
def test_every_task_is_learned_in_every_manner(trained, sets, tmp_path, task, manner):
    valid = sets / task / FILES[task]
    tc("predict", trained(task, manner), "-i", valid, "-o", tmp_path / "answers.json")
    scores = tc_json("score", SCORERS[task], "--ref", valid, "--hyp", tmp_path / "answers.json", "--json")
    assert scores["total"] == 43
    assert scores.get("accuracy", scores.get("f1")) > 90


@pytest.mark.parametrize(
    ("task", "kind", "more"),
    [
        ("span_reading", "albert", ["--verifier", *MANNERS["itc"], "--compression-loss-weight", 0.1, "--paragraphs"]),
        ("choice_reading", "roberta", [*MANNERS["etc_pipeline"], "--no-fusion-ffn"]),
        ("entailment", "bert", [*MANNERS["itc"], "--precision", "bfloat16"]),
        ("entailment", "bert", [*MANNERS["itc"], "--compression-ratio", 0]),
        ("reader_compression", "albert", [*NAT, "--text-predictor", "cross_entropy"]),
    ],
)
def test_every_trainable_parameter_has_a_gradient_as_distributed_training_needs(
    encoder, sets, tmp_path, task, kind, more
):
    from fairseq.trainer import Trainer

    without = []

    def look(trainer, norm):
        without.append([name for name, p in trainer.model.named_parameters() if p.requires_grad and p.grad is None])
        return torch.ones(())

    with mock.patch.object(Trainer, "clip_grad_norm", look):
        train_reader(sets, task, tmp_path, "--encoder", encoder(kind), *more, "--no-save", updates=1)
    assert without == [[]]


@pytest.mark.parametrize("batching", [["--batch-size", 64], ["--max-tokens", 60]])
def test_an_epoch_loses_no_item_not_even_one_over_max_tokens(encoder, sets, tmp_path, batching):
    options = ["--encoder", encoder(), "--max-epoch", 1, "--disable-validation", "--update-freq", 300, *batching]
    assert train_reader(sets, "choice_reading", tmp_path, *options)[0]["bsz"] == "203"


def test_a_resumed_training_logs_the_same_losses_and_needs_no_encoder(encoder, sets, tmp_path):
    copy = shutil.copytree(encoder(), tmp_path / "encoder")
    options = ["--encoder", copy, *MANNERS["itc"], "--compression-loss-weight", 0.1, "--batch-size", 64]
    straight = train_reader(sets, "span_reading", tmp_path / "straight", *options, updates=7)
    first = train_reader(sets, "span_reading", tmp_path / "broken", *options, updates=3)
    shutil.rmtree(copy)
    saved = torch.load(tmp_path / "broken/checkpoint_last.pt")
    del saved["model"]["network.encoder.fusion.encoder_side.residual"]  # as in format 2
    torch.save(saved, tmp_path / "broken/checkpoint_last.pt")
    assert losses(first + train_reader(sets, "span_reading", tmp_path / "broken", *options, updates=7)) == losses(
        straight
    )
    with pytest.raises(UserError, match="was trained with --max-seq-len 66"):
        train_reader(sets, "span_reading", tmp_path / "broken", *options, "--max-seq-len", 32, updates=8)


def test_itc_s_first_stage_learns_what_to_keep_and_hands_it_on(encoder, sets, tmp_path):
    log = train_reader(sets, "reader_compression", tmp_path / "1", "--encoder", encoder("albert"), *NAT, updates=60)
    text_losses = [float(record["compression_loss"]) for record in log if "compression_loss" in record]
    assert fmean(text_losses[-5:]) < text_losses[0] / 2
    tc("export", tmp_path / "1", "-o", tmp_path / "itc")
    assert list(tc_fairseq.load(tmp_path / "itc").kept_words(["the old  red blue cat sees", ""])) == ["red blue", ""]

    train_reader(sets, "entailment", tmp_path / "2", "--manner", "itc", "--warm-start", tmp_path / "itc", "--lr", 1e-9)
    first, second = (
        Checkpoint(tmp_path / "itc").model().weights,
        Checkpoint(tmp_path / "2/checkpoint_last.pt").model().weights,
    )
    torch.testing.assert_close({name: second[name] for name in first}, first)
    with pytest.raises(UserError, match="differs in --nat-layers, which is 1"):
        train_reader(
            sets, "entailment", tmp_path / "3", "--manner", "itc", "--warm-start", tmp_path / "itc", "--nat-layers", 2
        )


def test_the_first_stage_denoises_text_without_pairs_and_can_leave_the_encoder_alone(encoder, sets, tmp_path):
    shutil.copytree(
        sets / "reader_compression", tmp_path / "reader_compression", ignore=shutil.ignore_patterns("*.tgt")
    )
    for updates in (1, 3):
        options = ["--encoder", encoder("roberta"), *NAT, "--freeze-encoder"]
        train_reader(tmp_path, "reader_compression", tmp_path / str(updates), *options, updates=updates)
    early, late = (Checkpoint(tmp_path / f"{updates}/checkpoint_last.pt").model().weights for updates in (1, 3))
    assert {name.split(".")[1] for name in early if not early[name].equal(late[name])} == {"manner"}


def test_fusion_is_added_to_a_trained_reader_without_harm(trained, sets, tmp_path):
    options = ["--warm-start", trained("entailment"), *MANNERS["etc_pipeline"], "--lr", 1e-9]
    assert float(train_reader(sets, "entailment", tmp_path, *options, updates=1)[1]["valid_accuracy"]) > 90


def test_after_entailment_the_entailed_option_is_chosen(trained, sets, tmp_path):
    train_reader(sets, "choice_reading", tmp_path, "--warm-start", trained("entailment"), "--lr", 1e-9, updates=1)
    tc("export", tmp_path, "-o", tmp_path / "model")
    options = ["a dog blue", "a dog green", "a dog red"]  # red is the toy corpus's mark of entailment
    assert tc_fairseq.load(tmp_path / "model").choose("who", "the old cat", options) == 2


def test_each_passage_is_compressed_once_across_windows_and_runs(encoder, sets, tmp_path):
    lead = mock.Mock(wraps=BASELINES["lead"])
    options = ["--encoder", encoder(), *MANNERS["etc_pipeline"], "--max-seq-len", 16]
    options += ["--compression-cache", tmp_path / "cache.db", "--no-save"]
    with mock.patch.dict(BASELINES, lead=lead):
        for ratio, calls in ((0.3, 246), (0.3, 246), (0.5, 2 * 246)):
            train_reader(sets, "span_reading", tmp_path, *options, "--compression-ratio", ratio, updates=1)
            assert lead.call_count == calls


def test_a_dataset_can_be_sent_to_spawned_workers(encoder, sets, tmp_path):
    from fairseq.tasks import FairseqTask

    with mock.patch.object(FairseqTask, "can_reuse_epoch_itr", return_value=False) as seen:
        options = ["--encoder", encoder(), *MANNERS["itc"], "--compression-loss-weight", 1, "--no-save"]
        train_reader(sets, "entailment", tmp_path, *options, updates=1)
    dataset = seen.call_args.args[0]
    copy = pickle.loads(pickle.dumps(dataset))
    torch.testing.assert_close(copy.collater([copy[0], copy[1]]), dataset.collater([dataset[0], dataset[1]]))


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--manner", "itc", "--fusion", "bdf"], "--fusion bdf needs a decoder"),
        (["--fusion", "bbf"], "--fusion bbf needs a decoder"),
        (["--manner", "etc_joint"], "--manner must be one of none, etc_pipeline, itc"),
        (["--manner", "etc_pipeline"], "needs a compressor"),
        (["--compressor", "lead"], "only --manner etc_pipeline"),
        (["--manner", "etc_pipeline", "--compressor", "/no/such"], "does not exist"),
        (["--encoder", "/no/such"], "neither a folder nor a name"),
        (["--doc-stride", 60], "--doc-stride 60 would skip tokens"),
        (["--max-seq-len", 67], "--max-seq-len is 67"),
        (["--max-answer-length", 0], "--max-answer-length must be 1 or more"),
        (["--task", "entailment", "--verifier"], "only span_reading has a verifier"),
        (["--valid-subset", "held_out"], "has no held_out set"),
        (["--precision", "int8"], "int8 is for decoding"),
        (["--criterion", "cross_entropy"], "Leave out --criterion"),
        (["--compression-loss-weight", 1], "only ITC has"),
    ],
)
def test_a_bad_option_is_named(encoder, sets, tmp_path, more, message):
    with pytest.raises(UserError, match=message):
        fairseq("train", *reader_training(sets, "span_reading", tmp_path, "--encoder", encoder(), *more))


def test_a_reader_needs_its_task(sets):
    with pytest.raises(UserError, match="needs a --task: span_reading, choice_reading, entailment"):
        fairseq("train", sets, "--arch", "aided_reader")
