"""Work that is spread over processes gives the lines of work that is not."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from commands import tc

from tc_fairseq.errors import UserError
from tc_fairseq.files import parallel, shards
from tc_fairseq.files.lines import write_lines

LINES = [f"line {number}" * (number % 3 > 0) for number in range(23)]
UPPER = [line.upper() for line in LINES]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_LINES", 5)
    write_lines(tmp_path / "text", LINES)
    return lambda work, **settings: list(shards.in_shards(work, tmp_path / "text", tmp_path / "shards", settings))


def test_a_second_attempt_does_only_what_is_left(run):
    done = []

    def work(shard, number):
        done.append(number)
        yield shard[0].upper()
        if done == [1, 2, 3]:
            raise KeyboardInterrupt
        yield from map(str.upper, shard[1:])

    with pytest.raises(KeyboardInterrupt):
        run(work)
    assert (run(work), done) == (UPPER, [1, 2, 3, 3, 4, 5])


def test_workers_share_the_shards_and_each_gets_the_whole(run):
    done, both = [], threading.Barrier(2, timeout=20)

    def work(shard, number):
        done.append(number)
        if len(done) <= 2:
            both.wait()
        return map(str.upper, shard)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, [work, work])) == [UPPER, UPPER]
    assert sorted(done) == [1, 2, 3, 4, 5]


def test_other_settings_another_input_or_a_short_shard_are_refused(run, tmp_path):
    with pytest.raises(UserError, match="000001 has 4 lines for 5 of input"):
        run(lambda shard, number: shard[1:])
    with pytest.raises(UserError, match="another input, model or setting"):
        run(None, ratio=0.5)
    write_lines(tmp_path / "text", UPPER)
    with pytest.raises(UserError, match="another input, model or setting"):
        run(None)


def test_the_command_gives_the_same_with_shards(run, tmp_path):
    command = ["compress", "lead", "-i", tmp_path / "text"]
    assert tc(*command, "--shards", tmp_path / "parts") == tc(*command)
    with pytest.raises(UserError, match="another input, model or setting"):
        tc(*command, "--shards", tmp_path / "parts", "--ratio", 1)


def test_processes_keep_the_order_and_read_only_a_little_ahead(monkeypatch):
    monkeypatch.setattr(parallel, "BLOCK_LINES", 2)
    source = iter(LINES)
    results = parallel.in_processes(lambda line: f"{line.upper()}:{os.getpid()}", source, 2)
    texts, processes = zip(*(next(results).split(":") for _ in range(6)), strict=True)
    assert list(texts) == UPPER[:6] and len(set(processes)) > 1
    assert list(source)
    results.close()
