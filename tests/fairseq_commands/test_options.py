"""An option takes effect or is refused, and one that a model was saved with holds until a flag overrides it."""

import json
import re
import shutil

import pytest
import torch
from commands import fairseq, generate, hypotheses, tc, train, training

from tc_fairseq.checkpoints.checkpoint import Checkpoint
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import write_lines
from tc_fairseq.nn.batches import unpadded

TRANSLATION = ["--task", "compression_aided_translation"]


def from_pretrained(folder, **options):
    from fairseq.models import BaseFairseqModel

    return BaseFairseqModel.from_pretrained(str(folder), **options)


def exported(work, checkpoint, folder, *options, subwords="spm"):
    """Return its settings."""
    tc("export", checkpoint, "-o", folder, "--subwords", work / subwords, *options)
    return json.loads((folder / "config.json").read_text())


def scores(found):
    return pytest.approx([best[0][0] for best in found.values()], abs=1e-3)


def test_search_options_of_a_training_hold_everywhere_until_a_flag_overrides_them(work, tmp_path):
    flags, data = ["--length-alpha", 1.5, "--coverage-beta", 0.2], work / "own_vocabulary"
    start = ["--warm-start", work.checkpoint("compressor"), "--lr", 0]
    train(data, "etc_compressor_small", tmp_path, *start, *flags, updates=1)
    train(data, "etc_compressor_small", tmp_path, *start, updates=2)  # resumed without them
    checkpoint, model = tmp_path / "checkpoint_last.pt", tmp_path / "model"
    settings = exported(work, checkpoint, model, subwords="codes")
    assert (settings["length_penalty"], settings["search"]) == (1.5, {"beta": 0.2})

    default, flagged = (generate(data, work.checkpoint("compressor"), *f, task="compression") for f in ([], flags))
    assert scores(default) != scores(flagged).expected
    for path in (checkpoint, model / "model.pt"):
        assert scores(generate(data, path, task="compression")) == scores(flagged).expected
    bpe = ["--bpe", "subword_nmt", "--bpe-codes", work / "codes", "--input", work / "test.en"]
    log = fairseq("interactive", data, "--task", "compression", "--path", checkpoint, *bpe, "--coverage-beta", 0)
    assert "--length-alpha 1.5, as saved with the model" in log and "--coverage-beta 0.0, as given" in log
    overridden = generate(data, checkpoint, "--length-alpha", 0.5, "--coverage-beta", 0, task="compression")
    assert scores(overridden) == scores(default).expected

    for options, expected in (({}, flagged), ({"length_alpha": 0.5, "coverage_beta": 0}, default)):
        hub = from_pretrained(model, **options)
        found = hub.generate(list(map(hub.encode, work.lines("test.en"))))
        assert [float(best[0]["score"] / torch.tensor(2.0).log()) for best in found] == scores(expected)
    assert exported(work, checkpoint, model, "--coverage", 0, subwords="codes")["search"] == {"beta": 0}


def test_kept_words_are_saved_and_can_be_turned_off(work, tmp_path):
    data, start = work / "compression", ["--warm-start", work.checkpoint("itc_compressor"), "--lr", 0]
    train(data, "itc_compressor_small", tmp_path, *start, "--kept-words", updates=1)
    written, kept = (
        generate(data, work.checkpoint("itc_compressor"), *flags, task="compression")
        for flags in ([], ["--kept-words"])
    )
    assert generate(data, tmp_path / "checkpoint_last.pt", task="compression") == kept != written
    assert generate(data, tmp_path / "checkpoint_last.pt", "--no-kept-words", task="compression") == written
    exported(work, tmp_path, tmp_path / "model")
    for saved, flagged in (([], ["--kept-words"]), (["--no-kept-words"], [])):
        expected = tc("compress", work.model("itc_compressor"), "-i", work / "test.en", *flagged)
        assert tc("compress", tmp_path / "model", "-i", work / "test.en", *saved) == expected


def test_the_limit_on_a_sources_length_is_the_models_unless_it_is_given(work, tmp_path):
    write_lines(tmp_path / "long", ["cat " * 400])
    train(work / "translation", "transformer_plain_small", tmp_path, "--max-source-positions", 2000, updates=1)

    def translate(path, *more):
        bpe = ["--bpe", "sentencepiece", "--sentencepiece-model", work / "spm", "--max-len-b", 2]
        return fairseq(
            "interactive", work / "translation", *TRANSLATION, "--path", path, "--input", tmp_path / "long", *bpe, *more
        )

    assert len(hypotheses(translate(tmp_path / "checkpoint_last.pt"))) == 1
    assert len(hypotheses(translate(work.checkpoint("plain"), "--max-source-positions", 2000))) == 1
    with pytest.raises(Exception, match="is invalid"):
        translate(tmp_path / "checkpoint_last.pt", "--max-source-positions", 1024)
    exported(work, tmp_path, tmp_path / "model")
    assert from_pretrained(tmp_path / "model").max_positions == (2000, 1024)


def test_a_ratio_that_equals_the_default_counts_as_given(work, tmp_path):
    start = ["--warm-start", work.checkpoint("bbf"), "--lr", 0]
    train(work / "translation", "transformer_bbf_small", tmp_path, *start, "--compression-ratio", 0.6, updates=1)
    live = ["--compressor", work.model("itc_compressor")]
    assert exported(work, tmp_path, tmp_path / "model", *live)["ratio"] == 0.6
    assert exported(work, work.checkpoint("bbf"), tmp_path / "model", *live)["ratio"] == 0.4
    given = generate(work / "translation", work.checkpoint("bbf"), *live, "--compression-ratio", 0.6)
    assert generate(work / "translation", tmp_path / "checkpoint_last.pt", *live) == given
    assert generate(work / "translation", work.checkpoint("bbf"), *live) != given


def test_export_takes_the_moving_average(work, tmp_path):
    train(work / "translation", "transformer_bbf_small", tmp_path, "--store-ema", "--ema-decay", 0.5)
    state, name = Checkpoint(tmp_path / "checkpoint_last.pt").state, "network.decoder.embedding.weight"
    assert not state["model"][name].equal(state["extra_state"]["ema"][name])
    for options, weights in (([], state["extra_state"]["ema"]), (["--no-ema"], state["model"])):
        exported(work, tmp_path / "checkpoint_last.pt", tmp_path / "model", *options)
        assert Checkpoint(tmp_path / "model").state["model"][name].equal(weights[name])


@pytest.mark.parametrize(
    ("system", "options", "message"),
    [
        ("plain", ["--coverage", 0], "Leave out --coverage"),
        ("plain", ["--ratio", 0.6], "Leave out --ratio"),
        ("plain", ["--data", "data"], "Leave out --data"),
        ("plain", ["--tune-on", "dev.json"], "Leave out --tune-on"),
        ("plain", ["--no-ema"], "Leave out --no-ema"),
        ("plain", ["--last", 1], "--last picks among the checkpoints of a --save-dir"),
        ("plain", ["--compressor", "compressor"], "Leave out --compressor"),
        ("itc_compressor", ["--beam", 5], "Leave out --beam"),
        ("itc_compressor", ["--lenpen", 0.5], "Leave out --lenpen"),
        ("itc_compressor", ["--coverage", 0], "Leave out --coverage"),
    ],
)
def test_export_refuses_an_option_that_would_do_nothing(work, tmp_path, system, options, message):
    with pytest.raises(UserError, match=message):
        exported(work, work.checkpoint(system), tmp_path / "model", *options)
    assert not any(tmp_path.iterdir())


def test_export_refuses_to_average_more_checkpoints_than_there_are(work, tmp_path):
    with pytest.raises(UserError, match="--last 5 asks for more checkpoints than the 3 in"):
        exported(work, work.checkpoint("plain").parent, tmp_path, "--last", 5)


@pytest.mark.parametrize(("several", "options", "split"), [(1, [], True), (2, [], False), (0, ["--paragraphs"], False)])
def test_a_folder_records_whether_its_model_read_single_sentences(tmp_path, several, options, split):
    write_lines(tmp_path / "text", ["The cat sat . A dog ran ."] * several + ["The cat sat ."] * (20 - several))
    fairseq("preprocess", "--only-source", "--trainpref", tmp_path / "text", "--destdir", tmp_path)
    train(tmp_path, "etc_compressor_small", tmp_path / "saved", "--disable-validation", *options, updates=1)
    tc("export", tmp_path / "saved", "-o", tmp_path / "model")
    assert json.loads((tmp_path / "model/config.json").read_text())["split_sentences"] is split
    hub, sentence = from_pretrained(tmp_path / "model"), "The cat sat ."
    assert (hub.translate(f"{sentence} {sentence}") == " ".join([hub.translate(sentence)] * 2)) is split
    with pytest.raises(UserError, match="--length-alpha"):
        hub.translate(sentence, lenpen=2)


def test_validate_reads_the_compressions_of_the_data_that_it_is_given(work, tmp_path):
    other = shutil.copytree(work / "translation", tmp_path / "other")
    start = ["--warm-start", work.checkpoint("bbf"), "--compressions", work / "all"]
    train(work / "translation", "transformer_bbf_small", tmp_path, *start, updates=1)

    def loss(data, *more):
        options = [*TRANSLATION, "--path", tmp_path / "checkpoint_last.pt", "--max-tokens", 256, "--num-workers", 0]
        return re.findall(r"\| loss (\S+) \|", fairseq("validate", data, *options, *more))[-1]

    own = loss(work / "translation", "--compressions", work / "translation/compressions")
    assert loss(other) == own
    assert loss(other, "--compressions", work / "all") == loss(work / "translation") != own


def test_an_unsupervised_run_is_validated_on_denoising(work, tmp_path):
    with_targets = train(work / "translation", "etc_compressor_small", tmp_path / "a", "--unsupervised", updates=1)
    without = train(work / "all", "etc_compressor_small", tmp_path / "b", updates=1)
    assert [r["valid_loss"] for r in with_targets if "valid_loss" in r] == [
        r["valid_loss"] for r in without if "valid_loss" in r
    ]


@pytest.mark.parametrize(("options", "lines"), [([], 203 + 11), (["--upsample-primary", 2], 2 * 203 + 11)])
def test_compressions_line_up_with_a_training_set_in_several_parts(work, tmp_path, options, lines):
    from fairseq import options as parsers
    from fairseq import tasks
    from fairseq.dataclass.utils import convert_namespace_to_omegaconf

    data = shutil.copytree(work / "translation", tmp_path / "data")
    shutil.copytree(work / "all", data / "compressions", dirs_exist_ok=True)  # each line is its own compression
    for path in data.rglob("valid.*"):
        shutil.copy(path, path.with_name(path.name.replace("valid", "train1")))
    flags = training(
        data, "transformer_bbf_small", tmp_path, *options, "--truncate-source", "--max-source-positions", 6
    )
    cfg = convert_namespace_to_omegaconf(
        parsers.parse_args_and_arch(parsers.get_training_parser(), list(map(str, flags)))
    )
    task = tasks.setup_task(cfg.task)
    task.build_model(cfg.model)
    task.load_dataset("train", combine=True)
    corpus = task.dataset("train")
    inputs = corpus.collater([corpus[index] for index in range(len(corpus))])["net_input"]
    assert inputs["src_tokens"].shape == (lines, 6)
    assert unpadded(inputs["compression_tokens"]) == unpadded(inputs["src_tokens"])


def test_accuracy_and_padding_on_the_left_are_as_in_stock(work, tmp_path):
    def first_update(name, *more):
        options = ["--warm-start", work.checkpoint("plain"), "--dropout", 0, "--precision", "float32"]
        record = train(work / "translation", "transformer_plain_small", tmp_path / name, *options, *more, updates=1)[0]
        return [float(record["loss"]), float(record["accuracy"])]

    stocks = first_update("stock", "--report-accuracy", "--criterion", "label_smoothed_cross_entropy")
    assert stocks[1] > 0
    idle = ["--encoder-layerdrop", 0, "--relu-dropout", 0, "--left-pad-target"]
    assert first_update("ours", "--report-accuracy", *idle) == pytest.approx(stocks, abs=0.01)


@pytest.mark.parametrize(
    ("arch", "options"),
    [
        ("transformer_plain", "--checkpoint-activations"),
        ("transformer_plain", "--encoder-layerdrop 0.1"),
        ("transformer_plain", "--adaptive-softmax-cutoff 10,20"),
        ("transformer_plain", "--quant-noise-pq 0.1"),
        ("transformer_plain", "--ignore-prefix-size 1"),
        ("transformer_plain", "--num-batch-buckets 2"),
        ("transformer_plain", "--memory-efficient-fp16"),
        ("transformer_plain", "--restore-file checkpoint_last.pt"),
        ("transformer_plain", "--translation-loss-weight 1 --criterion label_smoothed_cross_entropy"),
        ("transformer_plain", "--label-smoothing 0.1 --criterion cross_entropy"),
        ("transformer_plain", "--compressions elsewhere"),
        ("transformer_plain", "--noise etc"),
        ("transformer_bbf", "--compressor models/compressor"),
        ("transformer", "--decoder-layerdrop 0.1 --task compression_aided_translation"),
        ("etc_compressor", "--noise-dropout 0.1"),
        ("etc_compressor", "--kept-words"),
        ("itc_compressor", "--coverage-beta 0"),
    ],
)
def test_a_training_flag_that_cannot_take_effect_is_refused_by_name(work, tmp_path, arch, options):
    with pytest.raises(UserError, match=options.split()[0]):
        train(work / "translation", arch, tmp_path, *options.split())
    assert not list(tmp_path.glob("*.pt"))


@pytest.mark.parametrize(
    ("system", "data", "options"),
    [
        ("compressor", "own_vocabulary", "--lenpen 1"),
        ("compressor", "own_vocabulary", "--length-alpha 1 --sampling --nbest 5"),
        ("itc_compressor", "compression", "--beam 5"),
        ("plain", "translation", "--sampling-topk 3"),
        ("plain", "translation", "--diverse-beam-groups 2"),
        ("plain", "translation", "--compressor models/compressor"),
    ],
)
def test_a_decoding_flag_that_cannot_take_effect_is_refused_by_name(work, system, data, options):
    task = {} if system == "plain" else {"task": "compression"}
    with pytest.raises(UserError, match=options.split()[0]):
        generate(work / data, work.checkpoint(system), *options.split(), **task)
