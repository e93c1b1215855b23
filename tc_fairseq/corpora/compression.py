"""Compression corpora in the files that they are distributed in. Each reader yields (source, reference, ...)."""

import hashlib
import re
import tarfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import MAX_LINE_BYTES, clean, read_lines
from tc_fairseq.files.output import open_output
from tc_fairseq.files.records import read_json_blocks, read_table

Example = tuple[str, ...]

_HIGHLIGHT = "@highlight"
_FINAL_MARKS = tuple(".!?\"'”’)")


def read_parallel(files: Sequence[Path], read: Callable[[Path], Iterable[str]] = read_lines) -> Iterator[Example]:
    """The files side by side. They must be equally long."""
    for count, lines in enumerate(zip_longest(*map(read, files))):
        if None in lines:
            ended, longer = (
                files[lines.index(None)],
                next(f for f, x in zip(files, lines, strict=True) if x is not None),
            )
            raise UserError(f"{ended} ends after {count:,} lines, but {longer} goes on. Name the sides of one set.")
        yield lines


def write_parallel(prefix: Path, suffixes: Sequence[str], examples: Iterable[Sequence[str]]) -> int:
    """Write as many sides as there are suffixes. An error while the examples are read leaves no file."""
    prefix.parent.mkdir(parents=True, exist_ok=True)
    count = 0
    with ExitStack() as stack:
        streams = [stack.enter_context(open_output(f"{prefix}.{suffix}")) for suffix in suffixes]
        for example in examples:
            count += 1
            for stream, line in zip(streams, example, strict=False):
                stream.write(f"{line}\n".encode())
        if not count:
            raise UserError(f"the files for {prefix} held no example. Check the paths.")
    return count


def read_gigaword(files: Sequence[Path]) -> Iterator[Example]:
    """Articles, then one or more files of titles. The test set spells its unknown word UNK, the other sets <unk>."""
    if len(files) < 2:
        raise UserError("Gigaword comes in several files. Name the articles, and then the titles.")
    for example in read_parallel(files):
        yield tuple(re.sub(r"(?<!\S)UNK(?!\S)", "<unk>", line) for line in example)


def read_google(path: str | Path) -> Iterator[Example]:
    for number, record in read_json_blocks(path):
        try:
            yield clean(record["graph"]["sentence"]), clean(record["compression"]["text"])
        except KeyError, TypeError, AttributeError:
            raise UserError(
                f"{path}, line {number}: the record lacks graph.sentence or compression.text. Check the file."
            ) from None


def read_cnndm(path: Path, urls: Path | None = None) -> Iterator[Example]:
    """A CSV file, a story, or a folder or archive of stories. A list of `urls` picks the stories of one set."""
    if path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv")):
        if urls:
            raise UserError(f"{path} is a table, but --urls picks among stories. Leave it out.")
        for number, row in read_table(path, ["article", "highlights"], quoting=True):
            yield _summarised(row["article"], row["highlights"].split("\n"), f"{path}, line {number}")
        return
    wanted = {f"{hashlib.sha1(url.encode()).hexdigest()}.story" for url in read_lines(urls)} if urls else None
    for name, lines in _stories(path, wanted):
        article, *highlights = re.split(rf"(?m)^{_HIGHLIGHT}$", "\n".join(lines))
        yield _summarised(" ".join(map(_closed, article.split("\n"))), highlights, name)


def _stories(path: Path, wanted: Collection[str] | None) -> Iterator[tuple[str, list[str]]]:
    def is_story(name: str) -> bool:  # macOS leaves a "._" file beside each file that it packs
        return name.endswith(".story") and not name.startswith(".") and (wanted is None or name in wanted)

    if path.is_dir():
        yield from ((str(file), list(read_lines(file))) for file in sorted(path.rglob("*")) if is_story(file.name))
    elif not path.name.endswith((".tgz", ".tar", ".tar.gz")):
        yield str(path), list(read_lines(path))
    else:
        name = str(path)
        try:
            with tarfile.open(path) as archive:  # members are read, and never written out
                for member in archive:
                    if member.isfile() and is_story(Path(member.name).name) and (file := archive.extractfile(member)):
                        name = f"{path}, {member.name}"
                        if member.size > MAX_LINE_BYTES:
                            raise UserError(f"{name}: longer than the limit of {MAX_LINE_BYTES:,} bytes for a story.")
                        yield name, list(map(clean, file.read().decode().split("\n")))
        except tarfile.TarError, EOFError, zlib.error, UnicodeDecodeError:
            raise UserError(f"{name}: the archive is truncated, or this is not UTF-8. Get the file again.") from None


def _summarised(article: str, highlights: list[str], where: str) -> Example:
    summary = " ".join(filter(None, map(_closed, highlights)))
    if not summary:
        raise UserError(f"{where}: the article has no highlights. Give it some, or take it out.")
    return clean(article), summary


def _closed(line: str) -> str:
    """Captions and highlights lack a full stop, without which they would run into the next sentence."""
    line = clean(line).removesuffix(" .")
    return line if not line or line.endswith(_FINAL_MARKS) else f"{line}."
