"""The recipe for a user's own text: what it refuses, what it plans, and runs at a tiny size."""

import gzip
import json
import shlex
import shutil

import pytest
from commands import NAT, TINY
from reader_toys import save_encoder, tokenizer
from translators import ENGLISH, GERMAN, save_marian, save_t5

import tc_fairseq
from tc_fairseq.corpora.own_text import SPLITS, write_side
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines, write_lines

FRENCH = ["Le vieux chat voit un chien rouge.", "Une girafe a rencontré un éléphant.", "Les poules courent."]
EVERY_SYSTEM = "plain,bef,bdf,bbf,bbf_unsupervised,etc_joint,itc,itc_pretrained"


@pytest.fixture
def data(tmp_path):
    (folder := tmp_path / "my data").mkdir()
    for language, lines in {"en": ENGLISH, "de": GERMAN, "fr": FRENCH}.items():
        for number, split in enumerate(SPLITS):
            write_lines(folder / f"{split}.{language}", [f"{line[:-1]}{' a' * number}." for line in lines])
    return folder


@pytest.fixture
def work(tmp_path):
    return tmp_path / "my work"


@pytest.fixture
def recipe(bash, root, data, work, tmp_path):
    (profile := tmp_path / "tiny.sh").write_text(
        f"MODEL=({shlex.join(map(str, TINY))})\nITC_JOINT+=({shlex.join(map(str, NAT))})\n"
    )
    script = root / "examples/your_corpus/run.sh"
    return lambda *options: bash(script, "--data", data, "--work", work, "--profile", profile, *options)


@pytest.fixture
def plan(script):
    return script("examples/your_corpus/plan.py")


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"valid.de": b"Eins\n"}, ["--pair", "fr-de"], "valid.de ends after 1 lines"),
        ({"test.fr": None}, ["--pair", "fr-de"], "test.fr is missing"),
        ({"train.fr": b"", "train.de": b""}, ["--pair", "fr-de"], "hold no pair"),
        ({"train.fr": b"\xe9\n"}, ["--pair", "fr-de"], "not UTF-8"),
        ({}, ["--pair", "fr-es"], "no text in es. Make --pair of two of these: de, en, fr."),
        ({}, ["--pair", "fr-fr"], "as in fr-de"),
        ({}, [], "--pair fr-de"),
        ({}, ["--pair", "fr-de", "--updates", "0"], "whole number"),
        ({}, ["--pair", "fr-de", "--systems", "pretrained"], "needs --translator"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(recipe, data, work, files, options, message):
    for name, content in files.items():
        (data / name).unlink() if content is None else (data / name).write_bytes(content)
    result = recipe(*options)
    assert (result.returncode, result.stdout, work.exists()) == (1, "", False)
    assert message in result.stderr and result.stderr.count("\n") == 1


def test_a_pair_that_the_translator_lacks_is_refused_before_anything_is_written(recipe, work, tmp_path):
    tasks = {"translation_en_to_de": {}}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "t5", "task_specific_params": tasks}))
    result = recipe("--pair", "fr-de", "--translator", tmp_path, "--systems", "plain")
    assert result.returncode == 1 and "does not know the pair fr-de" in result.stderr
    assert not work.exists()


def test_the_compressor_is_imported_before_any_training(recipe):
    commands = recipe("--pair", "fr-de", "--compressor", "some/scorer", "--dry-run").stdout
    assert commands.index("import-compressor some/scorer") < commands.index("fairseq-train")


def test_only_the_test_set_keeps_a_pair_with_an_empty_side(data, tmp_path):
    for split in ("train", "test"):
        write_lines(data / f"{split}.de", ["Eins", "", "Drei"])
        (data / f"{split}.fr").unlink()
        (data / f"{split}.fr.gz").write_bytes(gzip.compress(b"Un\r\nDeux\r\nTrois"))
        write_side(tmp_path / f"{split}.fr", data, "fr-de")
    assert list(read_lines(tmp_path / "train.fr")) == ["Un", "Trois"]
    assert list(read_lines(tmp_path / "test.fr")) == ["Un", "Deux", "Trois"]


def test_vocabulary_and_schedule_grow_with_the_corpus_up_to_the_profiles(plan):
    corpora = [plan.Split(pairs, 70 * pairs, 70 * pairs, set("abc")) for pairs in (10, 2000, 30_000, 5_000_000)]
    subwords = [plan.subwords_for(train, 40_000) for train in corpora]
    updates = [plan.updates_for(train, plan.FROM_SCRATCH, batch=2048, most=200_000) for train in corpora]
    assert subwords == sorted(set(subwords)) and subwords[-1] == 40_000
    assert updates == sorted(set(updates)) and updates[-1] == 200_000

    chinese = plan.Split(2000, 140_000, 140_000, {chr(0x4E00 + number) for number in range(4500)})
    assert plan.subwords_for(chinese, 4000) > 4500


@pytest.mark.parametrize(("line", "trains"), [("the old cat sees a bird", False), ("ድመቷ ወፍ ታያለች", True)])
def test_a_compressor_is_trained_if_the_pretrained_one_cannot_read_the_source(plan, data, tmp_path, line, trains):
    tokenizer("bert").save_pretrained(scorer := tmp_path / "scorer")
    write_lines(data / "train.fr", [line] * 3)
    options = "fr-de --systems bbf --seeds 1 --batch 99 --updates 0 --most-updates 9 --most-warmup 9 --most-subwords 9"
    given = [str(data), *options.split(), "--translator=", "--compressor=", f"--default-compressor={scorer}"]
    assert plan.plan(plan.arguments(given))["TRAINS_COMPRESSOR"] == trains
    if trains:
        with pytest.raises(UserError, match="needs a word scorer"):
            plan.plan(plan.arguments([*given, "--systems", "itc_pretrained"]))


def test_it_tells_its_plan_and_warns_of_test_sentences_in_the_training_set(recipe, data):
    shutil.copy(data / "train.fr", data / "test.fr")
    result = recipe("--pair", "fr-de", "--systems", "plain,bbf_unsupervised", "--dry-run")
    assert "holds 3 of the test sources" in result.stderr and "Time: about" in result.stderr
    assert "import-" not in result.stdout and "--arch etc_compressor_small" in result.stdout


@pytest.mark.parametrize(("profile", "copies", "tiny"), [("cpu", 1, True), ("cpu", 5000, False), ("paper", 1, False)])
def test_only_a_small_corpus_under_the_default_profile_gets_tiny_models(recipe, data, profile, copies, tiny):
    for file in data.glob("train.*"):
        file.write_bytes(file.read_bytes() * copies)
    result = recipe("--pair", "fr-de", "--systems", "plain", "--profile", profile, "--dry-run")
    assert "fairseq-train" in result.stdout and ("--encoder-embed-dim=128" in result.stdout) == tiny


def test_it_runs_to_its_table_also_into_english(recipe, work):
    result = recipe("--pair", "fr-en", "--systems", "plain", "--updates", 2)
    assert result.returncode == 0, result.stderr
    assert json.loads((work / "results.json").read_text())["plain"]["updates"] == 2


@pytest.mark.slow
def test_a_new_test_set_trains_nothing_again(recipe, data, work):
    options = ["--pair", "fr-de", "--systems", "plain", "--updates", 2]
    assert recipe(*options).returncode == 0
    trained = (work / "stamps/checkpoints/plain/done").read_text()
    write_lines(data / "test.fr", ["Le chat."])
    write_lines(data / "test.de", ["Die Katze."])
    assert recipe(*options).returncode == 0
    assert (work / "stamps/checkpoints/plain/done").read_text() == trained
    assert len(list(read_lines(work / "translations/plain"))) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("save", "pair", "systems"),
    [(None, "fr-de", EVERY_SYSTEM), (save_t5, "en-de", EVERY_SYSTEM), (save_marian, "en-de", "plain,bbf")],
    ids=["scratch", "t5", "marian"],
)
def test_every_system_is_compared_with_plain_and_leaves_a_folder(recipe, work, tmp_path, save, pair, systems):
    scorer = save_encoder(tmp_path / "my scorer", head="AutoModelForTokenClassification")
    options = ["--pair", pair, "--systems", systems, "--updates", 2, "--compressor", scorer]
    if save:
        (tmp_path / "my translator").mkdir()
        options += ["--translator", save(tmp_path / "my translator")]
    result = recipe(*options)
    assert result.returncode == 0, result.stderr

    results = json.loads((work / "results.json").read_text())
    assert ("pretrained" in results) == ("p_value" in results["plain"]) == bool(save)
    for system in systems.split(",")[1:]:
        assert "p_value" in results[system]
        moved = shutil.move(work / "models" / system, tmp_path / system)
        sources = read_lines(work / f"text/translation/test.{pair[:2]}")
        assert tc_fairseq.load(moved).translate(sources) == list(read_lines(work / "translations" / system))
