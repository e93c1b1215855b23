"""The compressor recipes and the compressors' manual, at a tiny size."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

import tc_fairseq
from tc_fairseq.files.lines import write_lines

# That of the `tiny_bart` fixture.
SHAPE = (
    "--encoder-layers 2 --encoder-embed-dim 16 --encoder-ffn-embed-dim 24 --encoder-attention-heads 2 "
    "--decoder-layers 2 --decoder-attention-heads 2 --max-source-positions 60 --max-target-positions 60"
)


def write_pairs(source, target, count=12):
    source.parent.mkdir(parents=True, exist_ok=True)
    write_lines(source, [f"The old cat sees a red dog, and fox {n} runs." for n in range(count)])
    write_lines(target, [f"cat sees dog {n}" for n in range(count)])


def test_the_manuals_commands_run(bash, root, tiny_bart, tmp_path):
    for split in ("train", "valid"):
        write_pairs(tmp_path / f"text/{split}.src", tmp_path / f"text/{split}.tgt")
    blocks = re.findall(r"```sh\n(.*?)```", (root / "docs/compressors.md").read_text(), re.DOTALL)
    script = "".join(block for block in blocks if "models/bart" in block)
    script = script.replace("facebook/bart-base", shlex.quote(str(tiny_bart))).replace("NF < 20", "NF < 30")
    script = script.replace("--max-update 2000", f"--max-update 1 --num-workers 0 {SHAPE}")
    result = subprocess.run(["bash", "-euc", script], cwd=tmp_path, env=os.environ, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]
    assert (tmp_path / "adapted/checkpoint_last.pt").exists()


def test_gigaword_runs_to_its_table(bash, root, tiny_bart, tmp_path):
    folder = tmp_path / "my data/gigaword"
    write_pairs(folder / "train.article.txt", folder / "train.title.txt.gz")
    write_pairs(folder / "valid.article.filter.txt", folder / "valid.title.filter.txt")
    write_pairs(folder / "input.txt", folder / "task1_ref0.txt", 3)
    (profile := tmp_path / "tiny.sh").write_text(
        f'source "$ROOT/scripts/profiles/cpu.sh"\nFINE_TUNING+=({SHAPE})\nASIDES+=(--max-update 1)\n'
    )
    options = ["--data", folder.parent, "--work", tmp_path / "my work", "--profile", profile, "--compressor", tiny_bart]
    result = bash(root / "examples/gigaword/run.sh", *options, "--systems", "all,compressor_asides")
    assert result.returncode == 0, result.stderr
    results = json.loads((tmp_path / "my work/results.json").read_text())
    assert results["all"]["rouge1"] == pytest.approx(100 * 2 * 4 / (11 + 4))
    assert results["compressor_asides"]["word_ratio"] < 1 and "cap_share" in results["compressor_asides"]


@pytest.mark.parametrize("recipe", ["gigaword", "cnndm", "google_compression"])
@pytest.mark.parametrize("profile", ["cpu", "gpu", "paper"])
def test_fairseq_accepts_every_training_of_every_profile(bash, root, recipe, profile):
    tc_fairseq.register()
    from fairseq import options

    script = root / "examples" / recipe / "run.sh"
    systems = re.search(r"any of (\S+)", bash(script, "--help").stdout)[1]
    result = bash(script, "--dry-run", "--profile", profile, "--systems", systems)
    assert set(re.findall(r"^# summaries/(\w+)", result.stdout, re.MULTILINE)) == set(systems.split(","))
    commands = re.sub(r" --warm-start \S+", "", result.stdout)  # the parser would read it, and a dry run made none
    trainings = [shlex.split(line)[1:] for line in commands.splitlines() if line.startswith("fairseq-train")]
    assert len(trainings) >= 5
    for arguments in trainings:
        args = options.parse_args_and_arch(options.get_training_parser(), arguments)
        assert args.task == ("reader_compression" if args.save_dir.endswith("itc_pretrained") else "compression")
        assert args.max_update > 0 and bool(args.paragraphs) == (recipe == "cnndm")


def test_a_compressor_that_is_already_in_its_place_survives(bash, root, tmp_path):
    shutil.copytree(root / "tests/formats/1/itc_compressor", tmp_path / "models/compressor")
    steps = f'source "{root}/scripts/lib.sh"; DRY_RUN=""; cd "{tmp_path}"'
    assert bash("-c", f'{steps}; take_compressor models/compressor "$PWD/models/compressor"').returncode == 0
    assert (tmp_path / "models/compressor/model.pt").exists()


def test_a_scorer_of_the_lower_cased_pairs_ends_on_the_cased_ones(bash, root, tmp_path):
    (tmp_path / "google_compression/lower").mkdir(parents=True)
    options = ["--dry-run", "--data", tmp_path, "--systems", "itc_pretrained"]
    lines = bash(root / "examples/google_compression/run.sh", *options).stdout.splitlines()
    first, second = (shlex.split(line) for line in lines if line.startswith("fairseq-train"))
    assert (first[1], second[1]) == ("text/compression/all", "text/compression")
    assert second[second.index("--warm-start") + 1].startswith(first[first.index("--save-dir") + 1] + "/")
