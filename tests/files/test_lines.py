import bz2
import gzip
import lzma
import os
import shutil
import stat
import subprocess
import sys
import unicodedata
from compression import zstd
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import MAX_LINE_BYTES, clean, read_lines, write_lines

LINES = ["Ein Mädchen läuft.", "", "a b c"]
PLAIN = "Ein Mädchen läuft.\n\na b c\n"
PACKERS = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}


def failing_lines():
    yield "begun"
    raise KeyboardInterrupt


def copy_in_a_process(source, target, **options):
    program = f"from tc_fairseq.files.lines import *; write_lines({target!r}, read_lines({source!r}))"
    return subprocess.run([sys.executable, "-c", program], check=True, **options)


@given(st.text())
def test_clean_is_idempotent_and_leaves_one_line(text):
    line = clean(text)
    assert clean(line) == line
    assert len(line.splitlines()) <= 1
    assert unicodedata.is_normalized("NFC", line)


@given(lines=st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\n\0"))))
def test_any_lines_come_back_one_for_one(tmp_path_factory, lines):
    file = tmp_path_factory.getbasetemp() / "any-lines"
    write_lines(file, lines)
    assert list(read_lines(file)) == [clean(line) for line in lines]


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(PLAIN.encode("utf-8-sig"), id="bom"),
        pytest.param(PLAIN.replace("\n", "\r\n").encode(), id="crlf"),
        pytest.param(PLAIN.rstrip().encode(), id="no final newline"),
        pytest.param(unicodedata.normalize("NFD", PLAIN).encode(), id="decomposed"),
        *(pytest.param(module.compress(PLAIN.encode()), id=module.__name__) for module in PACKERS.values()),
        *(pytest.param(PLAIN.replace(" ", space).encode(), id=ascii(space)) for space in "\r\t\f\xa0\x85\u2028\u3000"),
    ],
)
def test_ordinary_variants_read_as_the_clean_file(tmp_path, content):
    (tmp_path / "text").write_bytes(content)
    assert list(read_lines(tmp_path / "text")) == LINES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(b"fine\ncaf\xe9\n", r"text, line 2: byte 0xe9 is not UTF-8", id="latin-1"),
        pytest.param(b"fine\n" + b"x" * (MAX_LINE_BYTES + 1), r"text, line 2: longer than the limit", id="long"),
        pytest.param(gzip.compress(PLAIN.encode())[:-12], r"text is truncated or damaged", id="cut"),
        pytest.param(b"a b\rc d\re f\r", "text end with CR alone", id="CR"),
        pytest.param(b"a b\rc d", "text end with CR alone", id="CR, none at the end"),
        pytest.param(b"a b\r" * MAX_LINE_BYTES, "text end with CR alone", id="CR, large"),
        pytest.param(b"fine\na\0b\n", "text, line 2: a NUL byte", id="NUL"),
        *(
            pytest.param("a b\n".encode(code), "line 1: .*UTF-16", id=code)
            for code in ("utf-16-le", "utf-16-be", "utf-16")
        ),
    ],
)
def test_bad_content_is_refused_with_file_and_line(tmp_path, content, message):
    (tmp_path / "text").write_bytes(content)
    with pytest.raises(UserError, match=message):
        list(read_lines(tmp_path / "text"))


def test_a_line_at_the_limit_is_read_whole(tmp_path):
    lines = ["x" * MAX_LINE_BYTES, "y"]
    write_lines(tmp_path / "text", lines)
    assert list(read_lines(tmp_path / "text")) == lines


def test_a_missing_file_or_a_folder_fails_at_the_call(tmp_path):
    with pytest.raises(UserError, match="absent does not exist"):
        read_lines(tmp_path / "absent")
    with pytest.raises(UserError, match="is a folder"):
        read_lines(tmp_path)


def test_a_fifo_is_written_and_read_in_place(tmp_path):
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    with ThreadPoolExecutor() as pool:
        pool.submit(write_lines, fifo, LINES)
        assert list(read_lines(fifo)) == LINES
    assert fifo.is_fifo()


@pytest.mark.parametrize("module", [gzip, zstd])
def test_standard_streams_may_be_compressed_and_are_utf8_in_any_locale(module):
    environment = {**os.environ, "LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    result = copy_in_a_process("-", "-", input=module.compress(PLAIN.encode()), capture_output=True, env=environment)
    assert result.stdout == PLAIN.encode()


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_a_named_stream_appends_to_the_file_behind_it(tmp_path, name):
    log = tmp_path / "log"
    log.write_text("old\n")
    with log.open("ab") as stream:
        copy_in_a_process("/dev/stdin", name, input=b"new\n", stdout=stream)
    assert log.read_text() == "old\nnew\n"


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_name_chooses_the_compression(tmp_path, suffix):
    write_lines(tmp_path / f"text.{suffix}", LINES)
    assert PACKERS[suffix].decompress((tmp_path / f"text.{suffix}").read_bytes()) == PLAIN.encode()


def test_plain_text_under_a_compressed_name_is_read(tmp_path):
    (tmp_path / "text.gz").write_bytes(PLAIN.encode())
    assert list(read_lines(tmp_path / "text.gz")) == LINES


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_an_archive_is_refused_as_one(tmp_path, kind):
    write_lines(tmp_path / "text", LINES)
    with pytest.raises(UserError, match="is a zip or tar archive"):
        next(read_lines(shutil.make_archive(tmp_path / "all", kind, tmp_path, "text")))


@pytest.mark.parametrize("line", ["\u200b", " \u200b\u200d \u2060\xad", "\u200e\ufe0f", "\u3164", "\x1a"])
def test_a_line_with_nothing_to_see_is_empty(line):
    assert clean(line) == ""


@pytest.mark.parametrize("line", ["می\u200cخواهم", "👩\u200d🔬", "❤\ufe0f", "Zeilen\xadende"])
def test_joiners_within_text_stay(line):
    assert clean(line) == line


def test_a_line_of_a_pipe_comes_before_the_next_is_written():
    reading, writing = os.pipe()
    os.write(writing, b"a\n")
    lines = read_lines(f"/dev/fd/{reading}")
    assert next(lines) == "a"
    os.write(writing, b"b\n")
    assert next(lines) == "b"
    os.close(writing)
    os.close(reading)
    assert list(lines) == []


def test_the_output_may_be_the_input(tmp_path):
    file = tmp_path / "text"
    write_lines(file, LINES)
    write_lines(file, map(str.upper, read_lines(file)))
    assert file.read_bytes() == PLAIN.upper().encode()


def test_an_interruption_keeps_the_old_file_and_leaves_no_other(tmp_path):
    write_lines(tmp_path / "old", LINES)
    for name in ("old", "new", "new.gz"):
        with pytest.raises(KeyboardInterrupt):
            write_lines(tmp_path / name, failing_lines())
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"old": PLAIN.encode()}


def test_a_new_file_has_ordinary_permissions_and_an_old_one_keeps_its_own(tmp_path):
    file, ordinary = tmp_path / "text", tmp_path / "ordinary"
    ordinary.touch()
    write_lines(file, LINES)
    assert file.stat().st_mode == ordinary.stat().st_mode
    file.chmod(0o600)
    write_lines(file, LINES)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_symlink_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to("real")
    write_lines(tmp_path / "link", LINES)
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_bytes() == PLAIN.encode()


@pytest.mark.parametrize("name", ["absent/text", "."])
def test_an_unwritable_place_fails_before_any_work(tmp_path, name):
    lines = iter(LINES)
    with pytest.raises(UserError, match="cannot write"):
        write_lines(tmp_path / name, lines)
    assert list(lines) == LINES
