"""Downloads for the recipes."""

import gzip
import sys
import zlib
from pathlib import Path

import pooch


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
        sys.exit(f"error: could not download {url}: {error}. Try again, or give the files with --data.")
    return path
