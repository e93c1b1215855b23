"""A tiny stand-in for WMT14 that a model learns in seconds, and what a recipe's runs on it must agree in."""

import io
import json
import runpy
import shlex
import sys
import tarfile
from unittest import mock

from commands import PLUGIN, TINY

from tc_fairseq.checkpoints.checkpoint import Checkpoint
from tc_fairseq.files.lines import read_lines

SPLITS = ("train", "valid", "test")


def draw(folder):
    """{split: {language: lines}}, from the synthetic recipe's grammar."""
    script = str(PLUGIN.parent / "examples/synthetic/grammar.py")
    with mock.patch.object(sys, "argv", [script, str(folder), "--train", "900", "--valid", "20", "--test", "50"]):
        runpy.run_path(script, run_name="__main__")
    return {x: {side: list(read_lines(folder / f"translation/{x}.{side}")) for side in ("en", "de")} for x in SPLITS}


def plain(lines):
    return "".join(f"{line}\n" for line in lines)


def held_out(corpus):
    """The dev files and the test files, each as {name: text}."""
    dev = {f"newstest2013.{side}": plain(lines) for side, lines in corpus["valid"].items()}
    test = {}
    for kind, side in (("src", "en"), ("ref", "de")):
        segments = plain(f'<seg id="{n}">{line}</seg>' for n, line in enumerate(corpus["test"][side], 1))
        test[f"newstest2014-deen-{kind}.{side}.sgm"] = f'<{kind}set>\n<doc docid="a">\n{segments}</doc>\n</{kind}set>\n'
    return dev, test


def write_loose(corpus, data):
    (folder := data / "wmt/en-de").mkdir(parents=True)
    dev, test = held_out(corpus)
    for name, text in (dev | test | {f"all.{side}": plain(lines) for side, lines in corpus["train"].items()}).items():
        (folder / name).write_text(text)
    return data


def archived(members):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def write_profile(path, more=""):
    path.write_text(
        f"MODEL=({shlex.join(map(str, TINY))} --dropout 0.1)\nEN_DE_GIGABYTES=0\nBATCH_DEVICES=\n"
        "TRANSLATION=(--max-update 300 --max-tokens 512 --lr 1e-2 --warmup-updates 50 --save-interval-updates 20)\n"
        + more
    )
    return path


def outcome(work, system):
    """Its row of the table without the times, its translations, and its weights."""
    row = json.loads((work / "results.json").read_text())[system]
    assert row["bleu"] > 5, "runs that have learnt nothing would agree in any case"
    weights = Checkpoint(work / "models" / system).state["model"]
    return (
        {key: value for key, value in row.items() if not key.endswith(("seconds", "speed"))},
        (work / "translations" / system).read_text(),
        {name: weight.tolist() for name, weight in weights.items()},
    )
