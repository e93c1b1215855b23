"""A damaged file is refused, or reads as the whole one."""

import io
import random
import tarfile

import pytest

from tc_fairseq.errors import UserError
from tc_fairseq.files.archives import open_archive, read_member
from tc_fairseq.files.lines import read_lines, write_lines
from tc_fairseq.files.output import open_output
from tc_fairseq.files.packing import PACKERS
from tc_fairseq.files.records import parse_json

TEXTS = [" ".join(random.Random(seed).choices(["the", "cat", "läuft", "7"], k=30)) for seed in range(3)]


def members(path):
    with open_archive(path) as archive:
        return [(str(name), read_member(file, str(name))) for name, file in archive]


def lines(path):
    return list(read_lines(path))


def write_archive(path):
    with open_output(path) as stream, tarfile.open(fileobj=stream, mode="w|") as archive:
        for number, text in enumerate(TEXTS):
            member = tarfile.TarInfo(f"{number}.story")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return path.read_bytes()


def assert_refused_or_unchanged(path, read, damaged_copies):
    expected, refused = read(path), 0
    assert len(expected) >= len(TEXTS)
    for data in damaged_copies:
        path.write_bytes(data)
        try:
            assert read(path) == expected
        except UserError:
            refused += 1
    assert refused


def flipped(data, places=None):
    rng = random.Random(1)
    for place in places or range(len(data)):
        yield data[:place] + bytes([data[place] ^ 1 << rng.randrange(8)]) + data[place + 1 :]


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_bit_flipped_in_any_byte_of_a_compressed_archive(tmp_path, suffix):
    path = tmp_path / f"stories.tar{suffix}"
    assert_refused_or_unchanged(path, members, flipped(write_archive(path)))


@pytest.mark.parametrize("parts", [1, 2], ids=["whole", "joined by cat"])
@pytest.mark.parametrize("suffix", PACKERS)
def test_a_bit_flipped_in_any_byte_of_compressed_text(tmp_path, suffix, parts):
    write_lines(path := tmp_path / f"text{suffix}", TEXTS)
    path.write_bytes(parts * path.read_bytes())
    assert_refused_or_unchanged(path, lines, flipped(path.read_bytes()))


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_text_that_is_cut_off(tmp_path, suffix):
    write_lines(path := tmp_path / f"text{suffix}", TEXTS)
    data = path.read_bytes()
    assert_refused_or_unchanged(path, lines, (data[:end] for end in range(6, len(data))))


def test_a_plain_archive_that_is_cut_off_or_has_a_damaged_header(tmp_path):
    data = write_archive(path := tmp_path / "stories.tar")
    cut = [data[:end] for end in range(0, len(data), 128)]
    assert_refused_or_unchanged(path, members, [*cut, *flipped(data, range(2048, 2560, 7))])


def test_an_archive_is_checked_though_its_reader_stops_early(tmp_path):
    data = write_archive(path := tmp_path / "stories.tar.gz")
    path.write_bytes(data[:-4])
    with pytest.raises(UserError, match="truncated or damaged"), open_archive(path) as archive:
        next(archive)


@pytest.mark.parametrize("escape", [r"\ud83d", r"\uDE00", r"\ude00\ud83d", r"\u0000", r"\\\ud83d"])
def test_json_that_holds_no_text_is_refused(escape):
    with pytest.raises(UserError, match=r"a\.json, line 2: .* is NUL or a lone surrogate"):
        parse_json(f'[\n"a{escape}"]', "a.json")


def test_json_escapes_of_text_are_read():
    assert parse_json(r'"\ud83d\uDE00 \\ud83d \ud55c"', "a.json") == "😀 \\ud83d 한"
