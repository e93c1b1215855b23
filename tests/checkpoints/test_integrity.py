"""A model folder that is damaged, incomplete or mixed with another is refused, by the file's name."""

import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import torch
from commands import tc

import tc_fairseq
from tc_fairseq.checkpoints.checkpoint import Checkpoint
from tc_fairseq.errors import UserError
from tc_fairseq.text import subwords

FORMATS = Path(__file__).resolve().parents[1] / "formats"
FILES = [
    *("model.pt", "dict.en.txt", "dict.de.txt", "sentencepiece.bpe.model"),
    *("compressor/model.pt", "compressor/dict.en.txt", "compressor/bpecodes"),
]
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 57141\n"


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    tc("export", FORMATS / "1/bbf/compressor", "-o", folder / "compressor")
    tc("export", FORMATS / "1/bbf", "--compressor", folder / "compressor", "-o", folder / "bbf")
    return folder / "bbf"


@pytest.fixture
def new(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "new")


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FORMATS / "1/bbf", tmp_path / "old")


@pytest.fixture(params=["new", "old"])
def folder(request):
    return request.getfixturevalue(request.param)


def flipped(content, rng):
    damaged = bytearray(content)
    damaged[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
    return damaged


def edit(folder, **values):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


@pytest.mark.parametrize("name", FILES)
def test_a_bit_flipped_anywhere_in_a_new_folder_is_refused(new, name):
    content, rng = (new / name).read_bytes(), random.Random(name)
    for _ in range(40):
        (new / name).write_bytes(flipped(content, rng))
        with pytest.raises(UserError, match=re.escape(f"new/{name} is damaged")):
            tc_fairseq.load(new)


def test_a_bit_flipped_in_a_checkpoint_is_refused_or_changes_nothing(tmp_path):
    original, rng, refused = FORMATS / "3/itc/model.pt", random.Random(1), 0
    expected = Checkpoint(original).model()
    for _ in range(150):
        (tmp_path / "copy.pt").write_bytes(flipped(original.read_bytes(), rng))
        try:
            model = Checkpoint(tmp_path / "copy.pt").model()
        except UserError:
            refused += 1
        else:
            assert model.spec.to_state() == expected.spec.to_state()
            torch.testing.assert_close(model.weights, expected.weights, atol=0, rtol=0)
    assert refused > 100


@pytest.mark.parametrize("name", FILES)
def test_a_pointer_or_a_missing_file_is_named(folder, name):
    (folder / name).write_bytes(LFS_POINTER)
    with pytest.raises(UserError, match=f"{name} is a Git LFS pointer"):
        tc_fairseq.load(folder)
    (folder / name).unlink()
    with pytest.raises(UserError, match=f"{name} is missing"):
        tc_fairseq.load(folder)


def test_another_models_subwords_or_dictionary_are_refused(folder, tmp_path):
    shutil.copy(FORMATS / "1/bbf/compressor/dict.en.txt", folder / "dict.de.txt")
    with pytest.raises(UserError, match=r"dict\.de\.txt is (damaged|not that of the model)"):
        tc_fairseq.load(folder)
    shutil.copy(folder / "dict.en.txt", folder / "dict.de.txt")
    (tmp_path / "text").write_text("quite unlike words make up this little corpus\n")
    subwords.learn("sentencepiece", [tmp_path / "text"], 40, folder / "sentencepiece.bpe.model")
    with pytest.raises(UserError, match=r"sentencepiece\.bpe\.model (is damaged|splits)"):
        tc_fairseq.load(folder)


def test_the_hashes_cannot_go_missing_and_sha256sum_reads_them(new):
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=new, check=True)
    (new / "SHA256SUMS").write_text("")
    with pytest.raises(UserError, match=r"does not list model\.pt"):
        tc_fairseq.load(new)
    (new / "SHA256SUMS").unlink()
    with pytest.raises(UserError, match="SHA256SUMS is missing"):
        tc_fairseq.load(new)


def test_export_gives_no_hash_to_a_damaged_compressor(exported, old, tmp_path):
    (old / "compressor/dict.en.txt").write_text("cat 1\n")
    with pytest.raises(UserError, match=r"compressor/dict\.en\.txt is not that of the model"):
        tc("export", exported, "--compressor", old / "compressor", "-o", tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_the_settings_may_be_edited_and_other_files_added(new):
    edit(new, beam=2, ratio=1, search={"no_repeat_ngram": 3})
    edit(new / "compressor", beam=1)
    (new / "README.md").write_text("A model card.")
    settings = tc_fairseq.load(new).settings
    assert (settings.beam, settings.ratio, settings.search) == (2, 1, {"no_repeat_ngram": 3})


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("beam", value) for value in ("5", 2.5, True, None, 0, 10**8)),
        *(("ratio", value) for value in ("0.5", -0.1, 60, float("nan"))),
        *(("subwords", value) for value in (3, "../bpecodes", "/bpecodes", "compressor/bpecodes", "..", "", None)),
        *(("search", value) for value in ([], {"beam": 2}, {"typo": 1})),
        *(("moses", value) for value in ("en", ["en"], [1, 2])),
        ("format", "4"),
        ("length_penalty", [1]),
        ("task", "compression"),
        ("split_sentences", "no"),
        ("keep_above", 2),
        ("bem", 5),
    ],
)
def test_a_wrong_setting_is_refused_by_its_key(new, key, value):
    edit(new, **{key: value})
    with pytest.raises(UserError, match=key) as refusal:
        tc_fairseq.load(new)
    assert "config.json" in str(refusal.value)


def test_the_values_of_search_and_a_readers_settings_are_checked(new, tmp_path):
    edit(new, search={"beta": "high"})
    with pytest.raises(UserError, match=r"config\.json: beta must be a number"):
        tc_fairseq.load(new)
    reader = shutil.copytree(FORMATS / "2/readers/choice_reading", tmp_path / "reader")
    edit(reader, compressor="../elsewhere")
    with pytest.raises(UserError, match=r"config\.json: compressor must be"):
        tc_fairseq.load(reader)


@pytest.mark.parametrize("content", [b"", b"cat\n", b"The cat sat.\n", b"Gut.\n", b"PK\x03\x04", b"\x80"])
def test_other_files_are_no_checkpoints(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(UserError, match=r"no fairseq checkpoint|is damaged"):
        Checkpoint(tmp_path / "file")
