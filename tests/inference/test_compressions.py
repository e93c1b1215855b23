"""The file that keeps a reader's compressions."""

import multiprocessing
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tc_fairseq.inference import compressions
from tc_fairseq.inference.compressions import CachedCompressor
from tc_fairseq.networks.readers.config import ReaderConfig

FORMATS = Path(__file__).resolve().parents[1] / "formats"
TEXTS = ["old cat tiny dog", "red fox old hen tiny elephant dog"]


def rows(cache):
    with closing(sqlite3.connect(cache)) as table:
        return table.execute("select count(*) from compressions").fetchone()[0]


def test_every_file_of_the_compressor_and_our_version_are_in_the_key(tmp_path, monkeypatch):
    folder, cache = shutil.copytree(FORMATS / "1/bbf/compressor", tmp_path / "compressor"), tmp_path / "cache.db"

    def rows_after_a_run():
        CachedCompressor(folder, ReaderConfig(), cache, "cpu")(TEXTS)
        return rows(cache)

    assert rows_after_a_run() == rows_after_a_run() == 2
    with (folder / "bpecodes").open("a") as codes:
        codes.write("x y\n")
    assert rows_after_a_run() == 4
    monkeypatch.setattr(compressions, "version", lambda name: "99")
    assert rows_after_a_run() == 6


def test_a_compressor_without_a_search_gets_no_beam():
    found = CachedCompressor(FORMATS / "1/itc_compressor", ReaderConfig(), None, "cpu")(TEXTS)
    assert all(0 < len(found[text]) < len(text) for text in TEXTS)


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_two_processes_share_the_work(tmp_path, monkeypatch):
    forking = multiprocessing.get_context("fork")
    both_at_work, done = forking.Barrier(2, timeout=30), forking.SimpleQueue()

    def compress(self, lines):
        if lines:
            both_at_work.wait()  # which a lock on the whole file would prevent
            done.put(lines[0])
        return {line: line.upper() for line in lines}

    def run():
        found = CachedCompressor("lead", ReaderConfig(), tmp_path / "cache.db", "cpu")(TEXTS)
        assert found == {text: text.upper() for text in TEXTS}

    monkeypatch.setattr(compressions, "TEXTS_AT_ONCE", 1)
    monkeypatch.setattr(CachedCompressor, "_compress", compress)
    (other := forking.Process(target=run)).start()
    run()
    other.join()
    assert other.exitcode == 0 and {done.get(), done.get()} == set(TEXTS) and done.empty()
