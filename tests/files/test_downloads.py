"""Downloads from a server of our own, which fails in the ways that it is told to."""

import gzip
import hashlib
import random
import time

import pytest
from huggingface_hub import constants
from unreliable import serving

from tc_fairseq.errors import UserError
from tc_fairseq.files.downloads import fetch

DATA = gzip.compress(random.Random(1).randbytes(4000))


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 100)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    with serving({"/data.gz": DATA}) as server:
        server.url = f"{server.site}/data.gz"
        yield server


@pytest.mark.parametrize(
    ("faults", "starts"),
    [
        (["drop"] * 3, [0, 1000, 2000, 3000]),
        ([503, "drop", 502], [0, 0, 1000, 1000]),
        (["drop", "no ranges"], [0, 1000]),
    ],
)
def test_a_download_resumes_and_is_done_once(server, tmp_path, capsys, faults, starts):
    server.faults = faults
    for _ in range(2):
        assert fetch(server.url, tmp_path, f"sha256:{hashlib.sha256(DATA).hexdigest()}").read_bytes() == DATA
    assert server.starts == starts
    assert "100%" in capsys.readouterr().err


def test_a_later_run_goes_on_where_one_gave_up(server, tmp_path):
    server.faults = ["drop", 503, 503, 503, 503]
    with pytest.raises(UserError, match="the server answered 503"):
        fetch(server.url, tmp_path)
    assert not (tmp_path / "data.gz").exists()
    assert fetch(server.url, tmp_path).read_bytes() == DATA
    assert server.starts[-1] == 1000


def test_a_draft_that_cannot_be_continued_is_begun_again(server, tmp_path):
    (tmp_path / ".data.gz.partial").write_bytes(2 * DATA)
    assert fetch(server.url, tmp_path).read_bytes() == DATA


@pytest.mark.parametrize(
    ("fault", "checksum", "message"),
    [
        (404, None, "the server answered 404"),
        (b"\n<!DOCTYPE html><title>Log in</title>", None, "a web page"),
        (b"", None, "or nothing"),
        (b"Too many requests", None, "truncated or damaged"),
        (DATA[:-3], None, "truncated or damaged"),
        (None, "md5:00", "does not have its published checksum"),
    ],
    ids=["absent", "page", "empty", "text", "cut", "checksum"],
)
def test_what_is_not_the_file_is_refused_and_not_kept(server, tmp_path, fault, checksum, message):
    server.faults = [fault]
    with pytest.raises(UserError, match=message):
        fetch(server.url, tmp_path, checksum)
    assert fetch(server.url, tmp_path).read_bytes() == DATA
    assert server.starts == [0, 0]
