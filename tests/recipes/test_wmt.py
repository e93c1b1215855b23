"""The WMT14 and IWSLT15 recipes: their data, their commands, and one run at a tiny size."""

import functools
import gzip
import io
import json
import re
import shlex
import subprocess
import sys
import tarfile
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from commands import NAT, TINY

import tc_fairseq
from tc_fairseq.corpora import wmt
from tc_fairseq.files.lines import read_lines
from tc_fairseq.networks.config import ModelConfig
from tc_fairseq.reports.systems import Systems

EN = ["The old cat's dog, too.", "A lone\rCR and a\x85break stay here.", "", "A red-haired fox runs."]
OTHER = ["Der alte Hund, auch.", "Ein CR und ein Umbruch bleiben hier.", "Leer", "Ein rot-weißer Fuchs rennt."]
SGML = '<srcset>\n<doc docid="a">\n<seg id="1">{}</seg>\n<seg id="2">S & P &amp; co</seg>\n</doc>\n</srcset>\n'


def pack(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz" if path.suffix == ".tgz" else "w") as archive:
        for name, text in members.items():
            data = gzip.compress(text.encode()) if name.endswith(".gz") else text.encode()
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


@pytest.fixture
def published(tmp_path):
    """A folder laid out as the WMT site is."""
    site = tmp_path / "site"

    def sides(name):
        texts = {"en": EN, "de": OTHER, "fr": OTHER}
        return {
            f"../up/{name.format(x, side)}": "\n".join(texts[side]) + "\n" for x in ("de", "fr") for side in ("en", x)
        }

    for archive, name in wmt.TRAINING["fr"].items():
        pack(site / archive, sides(name))
    pack(site / wmt.DEV, sides("newstest2012.{1}") | sides("newstest2013.{1}"))
    tests = {f"{x}en-{kind}": text for x in ("de", "fr") for kind, text in (("src.en", EN[0]), (f"ref.{x}", OTHER[0]))}
    pack(site / wmt.TEST, {f"test-full/newstest2014-{name}.sgm": SGML.format(text) for name, text in tests.items()})
    return site


@pytest.fixture
def data(published, tmp_path):
    (folder := tmp_path / "my data/wmt").mkdir(parents=True)
    for archive in published.glob("*/*"):
        (folder / archive.name).write_bytes(archive.read_bytes())
    return folder.parent


def step(*words):
    return subprocess.run([sys.executable, "-m", "tc_fairseq.corpora", *words], capture_output=True, text=True)


@pytest.mark.parametrize(("language", "corpora", "dev_sets"), [("de", 3, 1), ("fr", 5, 2)])
def test_the_download_becomes_parallel_text(published, tmp_path, language, corpora, dev_sets):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=published)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        results = [
            step("download-wmt", tmp_path / name, language, "--url", url + path)
            for name, path in (("got", ""), ("no", "/x"))
        ]
        server.shutdown()
    assert results[0].returncode == 0 and "could not download" in results[1].stderr
    assert step("translation-text", tmp_path / "text", "wmt14", language, tmp_path / "got").returncode == 0

    def pairs(split):
        return list(zip(*(read_lines(tmp_path / f"text/{split}.{side}") for side in ("en", language)), strict=True))

    kept = [(EN[0], OTHER[0]), ("A lone CR and a break stay here.", OTHER[1]), (EN[3], OTHER[3])]
    assert pairs("train") == kept * corpora
    assert len(pairs("valid")) == 4 * dev_sets
    assert pairs("test") == [(EN[0], OTHER[0]), ("S & P & co", "S & P & co")]
    assert len(list(read_lines(tmp_path / "text/sources.sha256"))) == 2 * (corpora + dev_sets + 1)
    assert not list(tmp_path.rglob("up"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:150]), "is truncated or damaged"),
        (lambda path: pack(path, {"commoncrawl.de-en.en": "a\n"}), "lacks commoncrawl.de-en.de"),
        (
            lambda path: pack(path, {"commoncrawl.de-en.en": "a\nb\n", "commoncrawl.de-en.de": "a\n"}),
            "ends after 1 lines",
        ),
    ],
)
def test_a_bad_archive_is_named(data, tmp_path, damage, message):
    damage(data / "wmt/training-parallel-commoncrawl.tgz")
    result = step("translation-text", tmp_path / "text", "wmt14", "de", data)
    assert result.returncode == 1 and message in result.stderr and "commoncrawl" in result.stderr
    assert not list(tmp_path.glob("text/train*"))


def test_loose_files_may_be_gzipped_and_no_form_of_a_held_out_set_is_trained_on(tmp_path):
    (folder := tmp_path / "wmt/en-de").mkdir(parents=True)
    for side, sgml in (("en", "src.en"), ("de", "ref.de")):
        (folder / f"newstest2014-deen-{sgml}.sgm.gz").write_bytes(gzip.compress(SGML.format("Test").encode()))
        for name in ("newstest2014.tok", "newstest2013", "newstest2013.tok", "newstest2012"):
            (folder / f"{name}.{side}").write_text(name)
    assert step("translation-text", tmp_path / "text", "wmt14", "de", tmp_path).returncode == 0
    assert list(read_lines(tmp_path / "text/train.de")) == ["newstest2012"]
    assert list(read_lines(tmp_path / "text/test.de")) == ["Test", "S & P & co"]


def test_a_given_compressor_never_stands_in_for_bart(bash, root):
    options = ["--dry-run", "--compressor", "someone/tuned", "--systems", "plain,bbf,bbf_unsupervised"]
    commands = bash(root / "examples/wmt14_en_de/run.sh", *options).stdout.partition("fairseq-train")[0]
    imports = dict(re.findall(r"import-compressor (\S+) -o (\S+)", commands))
    assert imports == {"someone/tuned": "models/compressor", "facebook/bart-base": "models/bart"}


def test_the_recipe_runs_to_its_table(bash, root, data, tiny_bart, tmp_path):
    for name in ("train.article.txt", "valid.article.filter.txt", "input.txt"):
        (data / "gigaword").mkdir(exist_ok=True)
        (data / "gigaword" / name).write_text("the old cat runs .\na red fox runs too .\n")
    for name in ("train.title.txt", "valid.title.filter.txt", "task1_ref0.txt"):
        (data / "gigaword" / name).write_text("cat runs\nfox runs\n")
    (profile := tmp_path / "tiny.sh").write_text(
        f'source "$ROOT/scripts/profiles/cpu.sh"\nMODEL=({shlex.join(map(str, TINY + NAT))})\nEN_DE_GIGABYTES=0\n'
        + "".join(
            f"{name}+=(--max-update 1)\n" for name in ("TRANSLATION", "SENTENCE_DENOISING", "SENTENCE_SUPERVISED")
        )
    )
    work = tmp_path / "my work"
    options = ["--data", data, "--work", work, "--profile", profile, "--compressor", tiny_bart]
    result = bash(root / "examples/wmt14_en_de/run.sh", *options, "--systems", "bbf,itc_unsupervised")
    assert result.returncode == 0, result.stderr
    results = json.loads((work / "results.json").read_text())
    assert set(results) == {"bbf", "itc_unsupervised"}
    assert {"bleu", "multi_bleu", "split_bleu", "parameters", "training_seconds", "compression_speed"} <= results[
        "bbf"
    ].keys()
    assert re.search(r"\| bbf +\| +28\.35 \|", (work / "results.md").read_text())
    assert (work / "ratios.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads((work / "runs.jsonl").read_text())["versions"]["torch"]
    assert '"train_num_updates": "1"' in (work / "logs/preflight.log").read_text()
    assert json.loads((work / "models/bbf/config.json").read_text())["normalise"]


def trainings(bash, root, recipe, *options):
    """The words that launch each training, and its options as fairseq's parser reads them."""
    tc_fairseq.register()
    from fairseq import options as parsing

    result = bash(root / "examples" / recipe / "run.sh", "--dry-run", "--profile", "paper", *options)
    assert result.returncode == 0, result.stderr
    found = {}
    commands = re.sub(r" --warm-start \S+", "", result.stdout)  # the parser would read it, and a dry run made none
    for words in map(shlex.split, commands.splitlines()):
        if words[0] == "fairseq-preprocess":
            parsing.get_preprocessing_parser().parse_args(words[1:])
        elif "fairseq-train" in words:
            start = words.index("fairseq-train")
            args = parsing.parse_args_and_arch(parsing.get_training_parser(), words[start + 1 :])
            found[args.save_dir.removeprefix("checkpoints/")] = words[:start], args
    return found


@pytest.mark.parametrize("recipe", ["wmt14_en_de", "wmt14_en_fr", "iwslt15"])
def test_fairseq_accepts_every_command_of_the_paper_profile(bash, root, recipe):
    systems = re.search(r"any of (\S+)", bash(root / "examples" / recipe / "run.sh", "--help").stdout)[1]
    found = trainings(bash, root, recipe, "--systems", systems)
    table = Systems(root / "examples" / recipe)
    for system in {system for group in table.titles for system in table.members(group)}:
        args = found[system][1]
        assert args.arch.endswith("_big") == system.endswith("_big") == (args.max_update == 300_000)
        assert args.dropout == (
            0.3 if recipe == "iwslt15" or (recipe, args.arch[-4:]) == ("wmt14_en_de", "_big") else 0.1
        )
        if plotted := table[system].get("plotted"):
            assert ModelConfig.of(vars(args)).compression_ratio == float(plotted.split()[-1])


@pytest.mark.parametrize(("nodes", "gpus", "launcher"), [(1, 1, ""), (1, 8, ""), (4, 8, ""), (4, 8, "torchrun")])
def test_any_number_of_gpus_trains_with_the_same_batch(bash, root, monkeypatch, nodes, gpus, launcher):
    for name, value in {"NODES": nodes, "GPUS": gpus, "LAUNCHER": launcher}.items():
        monkeypatch.setenv(name, str(value))
    launch, args = trainings(bash, root, "wmt14_en_de", "--systems", "plain")["plain"]
    assert nodes * gpus * args.update_freq[0] * args.max_tokens == 8 * 4096
    assert ("srun" in launch, "torchrun" in launch) == (nodes > 1, bool(launcher))
    assert nodes == 1 or args.distributed_world_size == 32


def test_a_small_batch_leaves_gpus_idle_rather_than_skip_long_examples(bash, root, monkeypatch):
    monkeypatch.setenv("GPUS", "8")
    _, args = trainings(bash, root, "wmt14_en_de", "--systems", "plain", "--profile", "cpu")["plain"]
    assert (args.distributed_world_size, args.max_tokens) == (2, 1024)


def test_the_preflight_names_every_problem_before_any_work(bash, root, tmp_path, monkeypatch):
    monkeypatch.setenv("GPUS", "0")
    (profile := tmp_path / "huge.sh").write_text('source "$ROOT/scripts/profiles/paper.sh"\nIWSLT_GIGABYTES=9999999\n')
    result = bash(root / "examples/iwslt15/run.sh", "--data", tmp_path, "--work", tmp_path / "w", "--profile", profile)
    assert result.returncode == 1 and not list(tmp_path.glob("w/*"))
    assert re.search("iwslt is missing.*\n.*needs 9999999 GB.*\n.*torch finds none", result.stderr)
