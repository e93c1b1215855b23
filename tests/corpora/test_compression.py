"""Corpora in their distributed forms, through `tc-fairseq prepare`."""

import gzip
import hashlib
import json
import tarfile

import pytest
from commands import tc

from tc_fairseq.corpora import cnndm
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines, write_lines

STORY = 'A caption\n\nMayor Lee said "no" today.\n\n@highlight\n\nLee says no\n\n@highlight\n\nWill it last?'
TABLE = 'id,article,highlights\n7,"A caption. Mayor Lee said ""no"" today.","Lee says no .\nWill it last?"\n'
PAIR = [['A caption. Mayor Lee said "no" today.'], ["Lee says no. Will it last?"]]


@pytest.fixture
def prepare(tmp_path):
    def run(corpus, files, *options):
        for name, text in files.items():
            data = text if isinstance(text, bytes) else text.encode()
            (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        tc("prepare", corpus, *(tmp_path / name for name in files), *options, "-o", tmp_path / "out/set")
        return [list(read_lines(path)) for path in sorted(tmp_path.glob("out/set.*"))]

    return run


@pytest.mark.parametrize(
    "files",
    [
        {"a.story": STORY},
        {"a.story": "\ufeff" + STORY.replace("\n", "\r\n")},
        {"a.story.gz": STORY},
        {"a.csv": TABLE},
        {"a.csv": "sep=,\nStories of March\n\n" + TABLE},
        {"a.csv.gz": TABLE},
        {"a.CSV": "\ufeff" + TABLE.replace("\n", "\r\n") + ",,\r\n\r\n"},
        {"a.csv": TABLE.replace(",", ";").replace("article", " Article")},
        {"a.tsv": "\n" + TABLE.replace(",", "\t").rstrip()},
    ],
)
def test_every_form_of_cnndm_gives_the_same_pair(prepare, files):
    assert prepare("cnndm", files) == PAIR


@pytest.mark.parametrize("packed", [False, True])
def test_a_list_of_urls_picks_stories(prepare, tmp_path, packed):
    (stories := tmp_path / "cnn/stories").mkdir(parents=True)
    (stories / f"{hashlib.sha1(b'http://example.org/a').hexdigest()}.story").write_text(STORY)
    (stories / "other.story").write_text("Other.\n\n@highlight\n\nOther")
    (tmp_path / "urls").write_text("http://example.org/a\n")
    with tarfile.open(tmp_path / "cnn.tgz", "w:gz") as archive:
        archive.add(stories, "../stories")
    assert prepare("cnndm", {}, tmp_path / ("cnn.tgz" if packed else "cnn"), "--urls", tmp_path / "urls") == PAIR


@pytest.fixture
def stories(tmp_path):
    """A folder with one compressed story, and an archive of it."""
    (folder := tmp_path / "stories").mkdir()
    write_lines(folder / f"{hashlib.sha1(b'http://example.org/a').hexdigest()}.story.gz", [STORY])
    with tarfile.open(tmp_path / "stories.tar.xz", "w:xz") as archive:
        archive.add(folder, "cnn/stories")
    return folder, tmp_path / "stories.tar.xz"


def test_a_story_comes_once_from_an_archive_and_its_folder(prepare, stories):
    folder, archive = stories
    assert prepare("cnndm", {}, folder) == prepare("cnndm", {}, archive) == prepare("cnndm", {}, *stories) == PAIR
    write_lines(next(folder.iterdir()), [STORY.replace("Lee", "Li")])
    with pytest.raises(UserError, match="differs from an earlier story"):
        prepare("cnndm", {}, *stories)


def test_a_listed_story_must_be_there(prepare, stories, tmp_path):
    write_lines(tmp_path / "urls", ["http://example.org/a", "", "http://example.org/b"])
    with pytest.raises(UserError, match=r"lists 1 stories that are missing, the first for http://example\.org/b"):
        prepare("cnndm", {}, *stories, "--urls", tmp_path / "urls")
    assert list(tmp_path.glob("out/*")) == []


def test_a_new_set_is_not_put_beside_an_old_reference(prepare):
    prepare("gigaword", {"a": "old\n", "b": "old\n", "c": "old\n"})
    with pytest.raises(UserError, match=r"set\.tgt2 would be taken for a reference"):
        prepare("gigaword", {"a": "new\n", "b": "new\n"})


def test_gigaword_takes_several_references_and_has_one_unknown_word(prepare):
    files = {"input.txt": "UNK met SKUNK\n", "ref0.txt": "<unk> met\n\n", "ref1.txt.gz": "they met\n"}
    assert prepare("gigaword", files) == [["<unk> met SKUNK"], ["<unk> met"], ["they met"]]


def test_googles_records(prepare):
    record = json.dumps({"graph": {"sentence": "The big\ncat sat."}, "compression": {"text": "The cat sat."}}, indent=2)
    assert prepare("google", {"a.json.gz": f"{record}\n\n{record}\n"}) == [
        ["The big cat sat."] * 2,
        ["The cat sat."] * 2,
    ]


@pytest.mark.parametrize(
    ("corpus", "files", "message"),
    [
        ("cnndm", {"a.story": "Only an article."}, r"a\.story: the article has no highlights"),
        ("cnndm", {"a.csv": TABLE + "8,Text.,\n"}, r"a\.csv, line 4: the article has no highlights"),
        ("cnndm", {"a.csv": "id,text\n1,a\n"}, "no column article, highlights"),
        ("cnndm", {"a.csv": TABLE + "8,One, two.,Three\n"}, "line 4: 4 fields, but the header has 3"),
        ("cnndm", {"a.csv": TABLE + '8,"Open,Three\n'}, "line 4: unexpected end"),
        ("cnndm", {"a.csv": TABLE.replace("\n", "\r")}, "end with CR alone"),
        ("cnndm", {"a.tgz": gzip.compress(b"x" * 9000)[:20]}, "truncated"),
        ("cnndm", {"a.csv": TABLE, "a.csv.gz": TABLE}, "are the same file"),
        ("cnndm", {"a.csv": TABLE + TABLE}, "line 4: the header occurs again"),
        ("cnndm", {"a.csv": TABLE.replace("id", "article")}, "2 columns named article"),
        ("cnndm", {"a.zip": b"PK\x03\x04\n\0"}, "is a zip or tar archive"),
        ("google", {"a.json": '{\n"graph": "\\ud83d"}'}, r"line 2: \\ud83d is NUL or a lone surrogate"),
        ("cnndm", {"a.csv": "article,highlights\n"}, "held no example"),
        ("gigaword", {"a": "one\ntwo\n", "b": "one\n"}, "b ends after 1 lines, but .*a goes on"),
        ("google", {"a.json": '{"graph": {}}'}, "line 1: the record lacks"),
        ("google", {"a.json": '{\n"graph": }'}, "line 2: not JSON"),
        ("google", {"a.json": "[" * 500_000}, "nested too deeply"),
        ("google", {"a.json": "[" * 2_000_000}, "line 1: longer than the limit"),
    ],
)
def test_a_bad_corpus_is_named_and_leaves_nothing(prepare, tmp_path, corpus, files, message):
    with pytest.raises(UserError, match=message):
        prepare(corpus, files)
    assert list(tmp_path.glob("out/*")) == []


def test_a_sample_of_cnndm_is_split_without_overlap(tmp_path):
    (folder := tmp_path / "cnndm/stories").mkdir(parents=True)
    rows = [(f"Article {n} is here.", f"Point {n}") for n in range(12)]
    (folder / "a.story").write_text("\n\n@highlight\n\n".join(rows[0]))
    write_lines(folder.parent / "some.csv", ["article,highlights", *map(",".join, rows)])
    splits = cnndm.read_splits(tmp_path)
    assert sorted(pair[0] for split in splits.values() for pair in split) == sorted(row[0] for row in rows)
    assert [len(splits[name]) for name in ("train", "valid", "test")] == [6, 3, 3]
