"""Compressors that start from BART, count down to a budget, or work on paragraphs."""

import pytest
import torch
from commands import SCHEDULE, fairseq, generate, hypotheses, records, tc, train
from toys import SOURCES, close, config, left_padded, network, previous

import tc_fairseq
from tc_fairseq.errors import UserError
from tc_fairseq.networks import generation
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.networks.spec import COMPRESSION, TRANSLATION
from tc_fairseq.nn.batches import padded
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.text import moses
from tc_fairseq.text.length import budget
from tc_fairseq.text.noise import OBJECTIVES
from tc_fairseq.text.vocabulary import SPECIAL_SYMBOLS, Vocabulary

SHAPE = [
    *("--encoder-layers", 2, "--encoder-embed-dim", 16, "--encoder-ffn-embed-dim", 24, "--encoder-attention-heads", 2),
    *(
        "--decoder-layers",
        2,
        "--decoder-attention-heads",
        2,
        "--max-source-positions",
        50,
        "--max-target-positions",
        50,
    ),
]


@pytest.fixture(scope="module")
def from_bart(work, tiny_bart):
    """Train on from the imported BART, or from an earlier result, and export."""
    tc("import-bart", tiny_bart, "-o", work / "bart")
    work.binarise(
        "bart_pairs", "bart/merges.txt", "en", "cmp", "--joined-dictionary", "--srcdict", work / "bart/dict.src.txt"
    )

    def run(name, *more, arch="etc_compressor_bart_base", start="bart"):
        options = ["--arch", arch, *SHAPE, *SCHEDULE, "--optimizer", "fused_adamw", "--max-update", 4, *more]
        log = fairseq(
            "train", work / "bart_pairs", *options, "--warm-start", work / start, "--save-dir", work / f"{name}.saved"
        )
        tc("export", work / f"{name}.saved", "-o", work / name, "--subwords", work / "bart/merges.txt")
        return records(log)

    return run


def test_the_papers_recipe_runs_from_bart_and_every_entry_point_agrees(work, from_bart):
    from fairseq.models import BaseFairseqModel

    from_bart("denoised", "--unsupervised", "--length-control")
    from_bart(
        "tuned", "--length-control", "--eval-rouge", "--max-update", 40, "--validate-interval", 99, start="denoised"
    )
    model, lines = tc_fairseq.load(work / "tuned"), work.lines("test.en")
    expected = model.compress(lines)
    assert not all(map(str.startswith, lines, expected, strict=True))

    found = generate(work / "bart_pairs", work / "tuned/model.pt", task="compression")
    assert [model.spec.target.marking.join(best[0][1].split()) for best in found.values()] == expected
    options = [
        "--task",
        "compression",
        "--path",
        work / "tuned/model.pt",
        "-s",
        "en",
        "-t",
        "cmp",
        "--input",
        work / "test.en",
    ]
    log = fairseq(
        "interactive", work / "tuned", *options, "--bpe", "byte_merges", "--bpe-merges", work / "tuned/merges.txt"
    )
    assert [text for ((_, text),) in hypotheses(log).values()] == [best[0][1] for best in found.values()]
    assert BaseFairseqModel.from_pretrained(work / "tuned", "model.pt").translate(lines[:3]) == expected[:3]
    assert (
        len(generate(work / "bart_pairs", work / "tuned/model.pt", "--sampling", "--nbest", 5, task="compression"))
        == 11
    )


def test_itc_starts_from_barts_encoder(work, from_bart):
    nat = ["--nat-layers", 1, "--nat-embed-dim", 16, "--nat-ffn-embed-dim", 16, "--nat-attention-heads", 2]
    from_bart("bart_itc", *nat, arch="itc_compressor_bart_base")
    lines = work.lines("test.en")
    for line, kept in zip(lines, tc_fairseq.load(work / "bart_itc").compress(lines, kept_words=True), strict=True):
        words = iter(line.split())
        assert bool(kept) == bool(line) and all(word in words for word in kept.split())


def test_bart_serves_translators_of_another_vocabulary(work, from_bart, tmp_path):
    tc(
        "export",
        work.checkpoint("bbf"),
        "-o",
        tmp_path / "bbf",
        "--subwords",
        work / "spm",
        "--compressor",
        work / "bart",
    )
    lines, translator = work.lines("test.en"), tc_fairseq.load(tmp_path / "bbf")
    assert translator.translate(lines) == translator.translate(
        lines, compressions=tc_fairseq.load(work / "bart").compress(lines)
    )
    assert train(work / "translation", "etc_joint_transformer_small", tmp_path / "joint", "--compressor", work / "bart")


def test_etc_joint_gives_its_compressor_raw_text(work, from_bart):
    bart, tokens = tc_fairseq.load(work / "bart"), ["cat", "&apos;s", "red", "@-@", "fox", "."]
    host = Vocabulary([*SPECIAL_SYMBOLS, *tokens])
    settings = config(manner="etc_joint", fusion="bbf", source_moses="en")
    encoder = Seq2SeqSpec(TRANSLATION, settings, host, host, bart.spec, bart.subwords).build().encoder
    read, *_ = encoder.manner.choose_words([host.encode(tokens)], 0.6, "cpu")
    assert bart.spec.source.decode(read[0].tolist()) == "cat's red-fox."


def test_a_moses_translator_tokenises_source_and_compression_alike(work, tmp_path):
    options = [work.checkpoint("bbf"), "--subwords", work / "spm"]
    tc("export", *options, "-o", tmp_path / "raw", "--moses")
    tc("export", *options, "-o", tmp_path / "tokens")
    lines, short = ["old cat, red-fox's hen.", "tiny (dog)"], ["cat, hen.", "(dog)"]
    tokenised = [[moses.tokenise(line, "en") for line in side] for side in (lines, short)]
    assert tokenised[0][0] == "old cat , red @-@ fox &apos;s hen ."
    expected = tc_fairseq.load(tmp_path / "tokens").translate(tokenised[0], compressions=tokenised[1])
    assert tc_fairseq.load(tmp_path / "raw").translate(lines, compressions=short) == [
        moses.detokenise(x, "de") for x in expected
    ]


@pytest.mark.parametrize("objective", OBJECTIVES[1:])
def test_a_compressor_adapts_to_plain_text_under_each_objective(work, tmp_path, objective):
    options = [
        "--warm-start",
        work.model("denoiser"),
        "--noise",
        objective,
        "--noise-text",
        work / "translation/compressions",
    ]
    log = train(work / "all", "etc_compressor_small", tmp_path, *options, updates=2)
    assert 0 < float(log[0]["loss"]) < 10


def test_a_countdown_teaches_a_denoiser_to_end_at_its_budget(work, tmp_path):
    rarely = ["--validate-interval", 99, "--save-interval", 99, "--log-interval", 100]
    train(work / "all", "etc_compressor_small", tmp_path / "saved", "--length-control", *rarely, updates=150)
    tc("export", tmp_path / "saved", "-o", tmp_path / "model", "--subwords", work / "spm", "--coverage", 0)
    model, lines = tc_fairseq.load(tmp_path / "model"), [line for line in work.lines("train.en") if line.count(" ") > 5]
    for ratio in (0.3, 0.8):
        written = model.compress(lines, ratio=ratio)
        exact = [
            len(model.segment(a)) == budget(len(model.segment(b)), ratio) for a, b in zip(written, lines, strict=True)
        ]
        assert sum(exact) > 0.9 * len(lines)
    assert model.tally.cap_hits < 0.1 * model.tally.texts


@pytest.mark.parametrize("bos", [False, True])
def test_the_search_sees_the_countdown_that_training_saw(no_grad, bos):
    model = network(task=COMPRESSION, length_control=True, bos_token=bos)
    torch.nn.init.normal_(model.decoder.countdown.weight)
    found = [
        best[0] for best in generation.compress([model], left_padded(SOURCES), 1.0, SearchOptions(beam=3), raw=True)
    ]
    assert sum(len(h.tokens) for h in found) > 3
    states = model(padded(SOURCES), previous([h.tokens for h in found]), budgets=torch.tensor(list(map(len, SOURCES))))
    for row, h in zip(model.decoder.output(states).log_softmax(-1), found, strict=True):
        close(row[range(len(h.tokens)), h.tokens], torch.tensor(h.log_probs[:-1]))


def test_only_an_etc_compressor_has_length_control(work, tmp_path):
    with pytest.raises(UserError, match="only an etc_compressor counts down"):
        train(work / "translation", "transformer_plain_small", tmp_path, "--length-control")
