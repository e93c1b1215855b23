import shutil

import pytest
from commands import fairseq, generate, hypotheses, tc, train

from tc_fairseq.errors import UserError
from tc_fairseq.text.length import budget
from tc_fairseq.text.words import Marking

TRANSLATION = "compression_aided_translation"


def texts(found, marking=Marking.SENTENCEPIECE):
    return [marking.join(best[0][1].split()) for best in found.values()]


def same(found, expected):
    assert found.keys() == expected.keys()
    for ours, theirs in zip(found.values(), expected.values(), strict=True):
        assert [text for _, text in ours] == [text for _, text in theirs]
        assert [score for score, _ in ours] == pytest.approx([score for score, _ in theirs], abs=1e-3)


def interactive(work, system, *more):
    bpe = ["--bpe", "sentencepiece", "--sentencepiece-model", work / "spm", "--max-len-b", 14]
    options = ["--task", TRANSLATION, "--path", work.checkpoint(system), "--input", work / "test.en", *bpe]
    return hypotheses(fairseq("interactive", work / "translation", *options, *more))


@pytest.mark.parametrize("system", ["plain", "bbf", "itc", "etc_joint"])
def test_every_entry_point_gives_the_same_11_translations(work, system):
    live = ["--compressor", work.model("compressor")] if system == "bbf" else []
    bpe = ["--bpe", "sentencepiece", "--sentencepiece-model", work / "spm"]
    generated = generate(work / "translation", work.checkpoint(system), *live, *bpe)
    assert list(generated) == list(range(11))
    assert texts(generated)[3] == ""
    same(interactive(work, system, *live), generated)
    longer = generate(
        work / "translation", work.model(system) / "model.pt", *live, *bpe, "--max-len-a", 2, "--max-len-b", 50
    )
    assert tc("translate", work.model(system), "-i", work / "test.en") == texts(longer)


@pytest.mark.parametrize(
    ("system", "data", "marking", "options"),
    [
        ("compressor", "own_vocabulary", Marking.SUBWORD_NMT, []),
        ("denoiser", "all", Marking.SENTENCEPIECE, []),
        ("itc_compressor", "compression", Marking.SENTENCEPIECE, []),
        ("itc_compressor", "compression", Marking.SENTENCEPIECE, ["--kept-words"]),
    ],
)
def test_both_commands_give_the_same_11_compressions(work, system, data, marking, options):
    generated = generate(work / data, work.checkpoint(system), "--compression-ratio", 0.5, *options, task="compression")
    assert len(generated) == 11
    assert tc("compress", work.model(system), "-i", work / "test.en", "--ratio", 0.5, *options) == texts(
        generated, marking
    )


@pytest.mark.parametrize("search", [[], ["--sampling", "--nbest", 5]])
def test_compressions_are_whole_words_within_the_cap(work, search):
    found = generate(
        work / "own_vocabulary", work.checkpoint("compressor"), "--compression-ratio", 0.3, *search, task="compression"
    )
    for source, best in zip(work.lines("segmented.codes/test.en"), found.values(), strict=True):
        for _, text in best:
            assert not text.endswith("@@")
            assert len(text.split()) <= budget(len(source.split()), 0.3) or " " not in text.replace("@@ ", "")


@pytest.mark.parametrize("search", [[], ["--sampling", "--nbest", 5], ["--score-reference"]])
def test_another_compression_gives_other_scores(work, search):
    own = generate(work / "translation", work.checkpoint("bbf"), *search)
    other = generate(work / "translation", work.checkpoint("bbf"), "--compressions", work / "all", *search)
    for line, source, compression in zip(own, work.lines("test.en"), work.lines("test.cmp"), strict=True):
        if not search:
            assert (own[line][0][0] == pytest.approx(other[line][0][0], abs=1e-5)) == (source == compression)
    assert own != other


def test_interactive_use_follows_the_compressor_that_it_is_given(work):
    live = ["--compressor", work.model("compressor")]
    assert interactive(work, "bbf", *live) != interactive(work, "bbf", "--compressor", work.model("itc_compressor"))
    with pytest.raises(UserError, match="--compressor"):
        interactive(work, "bbf")


def test_the_stock_generator_finds_what_ours_does(work):
    ours = generate(work / "translation", work.checkpoint("bbf"), "--nbest", 5)
    stocks = generate(work / "translation", work.checkpoint("bbf"), "--nbest", 5, "--print-alignment")
    assert {text for _, text in [*ours.pop(3), *stocks.pop(3)]} == {""}  # the empty line, whose scores differ
    same(stocks, ours)


@pytest.mark.parametrize("search", [["--diverse-beam-groups", 2], ["--diversity-rate", 0.5]])
def test_diverse_searches_give_other_hypotheses_whatever_the_batches(work, search):
    arguments = [work / "translation", work.checkpoint("bbf"), "--beam", 4, "--nbest", 4]
    diverse = generate(*arguments, *search, "--batch-size", 3)
    same(generate(*arguments, *search), diverse)
    assert [[text for _, text in best] for best in diverse.values()] != [
        [text for _, text in best] for best in generate(*arguments).values()
    ]


@pytest.mark.parametrize("search", [[], ["--print-alignment"]])
def test_the_log_counts_cut_translations_and_unknown_pieces(work, tmp_path, search):
    (tmp_path / "input").write_text("cat\nПривет\n" + "old cat red dog tiny fox hen\n" * 2)
    options = ["--task", TRANSLATION, "--path", work.checkpoint("plain"), "--input", tmp_path / "input", *search]
    options += [
        "--bpe",
        "sentencepiece",
        "--sentencepiece-model",
        work / "spm",
        "--beam",
        1,
        "--buffer-size",
        4,
        "--batch-size",
        4,
    ]
    whole = fairseq("interactive", work / "translation", *options)
    assert "1 of 4 lines held unknown pieces" in whole
    room = 1 if search else 2  # fairseq's search cannot tell one that just fits from one that is cut
    longer = sum(len(best[0][1].split()) > room for best in hypotheses(whole).values())
    cut = fairseq("interactive", work / "translation", *options, "--max-len-b", 2)
    assert f"{longer} of 4 translations ran into their length limit" in cut


def test_interactive_use_of_a_folder_takes_its_compressor(work):
    bundled = interactive(work, "bbf", "--path", work.model("bbf") / "model.pt")
    same(bundled, interactive(work, "bbf", "--compressor", work.model("compressor")))


def test_an_ensemble_may_mix_manners(work):
    alone = generate(work / "translation", work.checkpoint("bbf"))
    same(generate(work / "translation", f"{work.checkpoint('bbf')}:{work.checkpoint('bbf')}"), alone)
    assert generate(work / "translation", f"{work.checkpoint('bbf')}:{work.checkpoint('itc')}") != alone


def test_shards_share_out_the_lines(work):
    sharding = ["--batch-size", 2, "--num-shards", 2, "--shard-id"]
    first, second = (generate(work / "translation", work.checkpoint("plain"), *sharding, shard) for shard in (0, 1))
    assert first and second and sorted([*first, *second]) == list(range(11))


def test_a_stock_checkpoint_decodes_exports_and_warm_starts(work, tmp_path):
    train(
        work / "translation",
        "transformer",
        tmp_path,
        "--eval-bleu",
        "--validate-interval",
        99,
        optimizer="adam",
        updates=30,
    )
    checkpoint = tmp_path / "checkpoint_last.pt"
    stocks = generate(work / "translation", checkpoint, "--required-batch-size-multiple", 1, task="translation")
    tc("export", checkpoint, "-o", tmp_path / "model", "--subwords", work / "spm", "--data", work / "translation")
    train(work / "translation", "transformer_bbf", tmp_path / "bbf", "--warm-start", checkpoint, "--lr", 0, updates=1)
    del stocks[3]
    for path in (checkpoint, tmp_path / "model/model.pt", tmp_path / "bbf/checkpoint_last.pt"):
        ours = generate(work / "translation", path)
        del ours[3]
        same(ours, stocks)


@pytest.mark.parametrize(
    ("system", "data", "task", "message"),
    [
        ("bbf", "translation", "translation", f"Add --task {TRANSLATION}"),
        ("bbf", "compression", "compression", f"Use --task {TRANSLATION}"),
        ("denoiser", "translation", TRANSLATION, "Use --task compression"),
        ("compressor", "compression", "compression", "is not that of the checkpoint"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_refused(work, system, data, task, message):
    with pytest.raises(UserError, match=message):
        generate(work / data, work.checkpoint(system), task=task)


def test_a_dictionary_in_another_order_is_refused(work, tmp_path):
    shutil.copytree(work / "translation", tmp_path, dirs_exist_ok=True)
    (tmp_path / "dict.de.txt").write_text("\n".join(reversed(work.lines("translation/dict.de.txt"))) + "\n")
    with pytest.raises(UserError, match="the same size, other symbols or order"):
        generate(tmp_path, work.checkpoint("plain"))


@pytest.mark.parametrize("system", ["plain", "bbf", "compressor"])
def test_from_pretrained_opens_a_model_folder(work, system):
    from fairseq.models import BaseFairseqModel

    hub, lines = BaseFairseqModel.from_pretrained(str(work.model(system))), work.lines("test.en")
    command = "compress" if system == "compressor" else "translate"
    assert hub.translate(lines, max_len_a=2, max_len_b=50) == tc(command, work.model(system), stdin="\n".join(lines))


def test_validate_gives_the_loss_of_training(work, tmp_path):
    log = train(work / "translation", "transformer_bbf_small", tmp_path)
    options = [
        "--task",
        TRANSLATION,
        "--path",
        tmp_path / "checkpoint_last.pt",
        "--max-tokens",
        256,
        "--num-workers",
        0,
    ]
    output = fairseq("validate", work / "translation", *options)
    assert f"| loss {next(record['valid_loss'] for record in log if 'valid_loss' in record)} |" in output
