"""Downloads for the recipes."""

import gzip
import zlib
from pathlib import Path

lazy import pooch

from tc_fairseq.errors import UserError


def fetch(url: str, folder: Path, checksum: str | None = None) -> Path:
    """Download a file, unless it is there. Where we know no `checksum` of a gzip file, its own must do."""
    path = folder / url.rpartition("/")[2]
    try:
        pooch.retrieve(url, known_hash=checksum, fname=path.name, path=folder)
        if checksum is None and path.suffix in (".gz", ".tgz"):
            with gzip.open(path) as stream:
                while stream.read(1 << 20):
                    pass
    except (OSError, EOFError, ValueError, zlib.error) as error:
        path.unlink(missing_ok=True)
        raise UserError(f"could not download {url}: {error}. Try again, or give the files with --data.") from None
    return path
