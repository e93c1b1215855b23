"""What a recipe checks before anything long, and what it does about a command that fails on a cluster."""

import re
import shlex
import time

import pytest
import torch
from commands import PLUGIN
from huggingface_hub import constants
from unreliable import serving

from tc_fairseq.checkpoints.checkpoint import Checkpoint
from tc_fairseq.corpora import google, news_crawl, wmt

LIBRARY = 'source "$0/scripts/lib.sh"; cd "$1"; DRY_RUN="" GPUS=0; find_devices; '


def test_every_address_of_the_paper_profile_is_tried(bash, root, script, tmp_path, monkeypatch):
    """The recipe is stopped at its preflight, whose steps are then tried here, against our own server."""
    with serving({f"/{path}": b"data" for path in (wmt.DEV, *wmt.TRAINING["de"])}) as server:
        (profile := tmp_path / "mirror.sh").write_text(
            f'source "$ROOT/scripts/profiles/paper.sh"\nWMT_URL={server.site}\nBART=nobody/no-bart\n'
            "preflight() { pending_downloads; exit; }\n"
        )

        def pending():
            printed = bash(root / "examples/wmt14_en_de/run.sh", "--profile", profile, "--work", tmp_path).stdout
            return list(map(shlex.split, printed.splitlines()))

        steps = pending()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(time, "sleep", lambda seconds: None)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", server.site + "/{repo_id}/{revision}/{filename}")
        monkeypatch.setattr(news_crawl, "URL", server.site)
        monkeypatch.setattr(google, "URLS", [f"{server.site}/pairs.gz"])
        server.files |= {f"/news.{year}.en.shuffled.deduped.gz": b"data" for year in range(2007, 2018)}
        server.files["/pairs.gz"] = b"<html>Log in</html>"
        server.faults = [503]
        found = script("scripts/preflight.py").unreachable(steps)

    assert re.fullmatch(r"nobody/no-bart .*\n.*pairs.gz: .* web page.*\n.*test-full.tgz: .* 404.*", "\n".join(found))
    assert server.files.keys() <= set(server.paths)

    (tmp_path / "downloads/wmt").mkdir(parents=True)
    (stamp := tmp_path / "stamps/downloads/wmt").mkdir(parents=True)
    (stamp / "done").touch()
    assert pending() == [step for step in steps if "download-wmt" not in step]


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine's GPU is usable")
def test_a_gpu_that_is_counted_but_unusable_stops_the_recipe(bash, root, tmp_path, monkeypatch):
    monkeypatch.setenv("GPUS", "1")
    (tmp_path / "data/wmt").mkdir(parents=True)
    (profile := tmp_path / "small.sh").write_text("EN_DE_GIGABYTES=0\n")
    options = ["--data", tmp_path / "data", "--work", tmp_path, "--profile", profile, "--systems", "plain"]
    result = bash(root / "examples/wmt14_en_de/run.sh", *options)
    assert result.returncode == 1 and re.search("(?s)(CUDA|NVIDIA).*making preflight failed", result.stderr)
    assert not (tmp_path / "text").exists()


@pytest.mark.parametrize(("failures", "status", "attempts"), [(0, 0, 1), (3, 0, 4), (99, 1, 4)])
def test_ranks_are_restarted_three_times_at_most(bash, root, tmp_path, monkeypatch, failures, status, attempts):
    (srun := tmp_path / "srun").write_text(f'#!/bin/sh\necho >>attempts\n[ "$(wc -l <attempts)" -gt {failures} ]\n')
    srun.chmod(0o755)
    (tmp_path / "logs").mkdir()
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    result = bash("-c", LIBRARY + "PATH=$1:$PATH STEP=step; on_each_node work", root, tmp_path)
    assert (result.returncode, len((tmp_path / "attempts").read_text())) == (status, attempts)


def test_a_training_that_has_saved_its_last_update_is_not_begun_again(bash, root, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "checkpoint_last.pt").symlink_to(saved := PLUGIN.parent / "tests/formats/4/itc/model.pt")
    updates = Checkpoint(saved).updates
    commands = "".join(f"on_each_node echo --save-dir . --max-update {n}; " for n in (updates, updates + 1))
    assert bash("-c", f"{LIBRARY} STEP=step; {commands}", root, tmp_path).returncode == 0
    assert (tmp_path / "logs/step.log").read_text() == f"--save-dir . --max-update {updates + 1}\n"
