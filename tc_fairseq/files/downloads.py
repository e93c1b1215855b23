"""Downloads that retry, resume and show their progress, and that appear only when they have been checked."""

import gzip
import hashlib
import time
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

lazy from huggingface_hub import get_session
lazy from huggingface_hub.file_download import http_get
lazy from tqdm import tqdm

from tc_fairseq.errors import UserError
from tc_fairseq.files.archives import open_archive

PAUSES = (2, 10, 60)  # seconds before each further attempt
PROBE_SECONDS = 10

_START = 512  # bytes that tell a web page from data
_HEADERS = {"Accept-Encoding": "identity"}  # a range counts the bytes as they are sent


def fetch(url: str, folder: Path, checksum: str | None = None) -> Path:
    """Download a file, unless it is there. A `checksum` is written as sha256:DIGITS."""
    path = folder / url.rpartition("/")[2]
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.partial")
        _receive(url, draft)
        if fault := _fault(draft, path.suffix, checksum):
            draft.unlink()
            raise _failure(url, fault)
        draft.replace(path)
    return path


def probe(url: str) -> None:
    """Fail now as `fetch` would later, from the first bytes alone."""

    def first_bytes() -> bytes:
        with get_session().stream("GET", url, headers=_HEADERS, timeout=PROBE_SECONDS) as response:
            return next(response.raise_for_status().iter_bytes(_START), b"")

    if fault := _not_data(_retried(first_bytes, url, PAUSES[:-1])):
        raise _failure(url, fault)


def _receive(url: str, draft: Path) -> None:
    """`http_get` resumes when a connection drops."""
    progress = partial(tqdm, mininterval=5)  # also in a recipe's log

    def resume() -> None:
        with draft.open("ab") as file:
            http_get(url, file, resume_size=file.tell(), headers=_HEADERS, tqdm_class=progress)  # type: ignore[arg-type]

    _retried(resume, url, PAUSES, draft)


def _retried[T](request: Callable[[], T], url: str, pauses: Sequence[int], draft: Path | None = None) -> T:
    """Try again after each pause while the network fails, or the server is out of order."""
    try:
        return request()
    except Exception as error:  # the errors of the network, of HTTP and of the disk have no other base in common
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status == 416 and draft:  # which is no shorter than the file, and cannot be continued
            draft.unlink()
        if not pauses or (status and status < 500 and status != 416):
            raise _failure(url, f"the server answered {status}" if status else str(error)) from None
    time.sleep(pauses[0])
    return _retried(request, url, pauses[1:], draft)


def _not_data(start: bytes) -> str | None:
    if start.removeprefix(b"\xef\xbb\xbf").lstrip()[:1] in (b"<", b""):  # none of our data is markup
        return "the server sent a web page, or nothing, in its place"
    return None


def _fault(draft: Path, suffix: str, checksum: str | None) -> str | None:
    with draft.open("rb") as file:
        if fault := _not_data(file.read(_START)):
            return fault
        file.seek(0)
        if checksum:
            algorithm, _, digits = checksum.partition(":")
            matches = hashlib.file_digest(file, algorithm).hexdigest() == digits
            return None if matches else f"it does not have its published checksum, {checksum}"
        try:
            if suffix in (".gz", ".tgz"):
                with gzip.open(file) as stream:
                    while stream.read(1 << 20):
                        pass
            elif suffix == ".tar":
                with open_archive(draft):
                    pass
        except gzip.BadGzipFile, EOFError, zlib.error, UserError:
            return "it is truncated or damaged"
    return None


def _failure(url: str, cause: str) -> UserError:
    return UserError(f"could not download {url}: {cause}. Try again, or give the files with --data.")
