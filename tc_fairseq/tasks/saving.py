"""fairseq saves one checkpoint atomically, and then copies it over checkpoint_last.pt in place.

A kill during that copy would leave a training that cannot resume, so here the copy is atomic too.
"""

import shutil
from pathlib import Path

from fairseq import checkpoint_utils
from fairseq.file_io import PathManager

from tc_fairseq.files.output import open_output


class _AtomicPaths(PathManager):
    @staticmethod
    def copy(src_path: str, dst_path: str, overwrite: bool = False) -> bool:
        if not Path(src_path).is_file():  # remote storage, through iopath
            return bool(PathManager.copy(src_path, dst_path, overwrite))
        for leftover in Path(dst_path).parent.glob(f".{Path(dst_path).name}.*.partial"):  # of a killed run
            leftover.unlink()
        with Path(src_path).open("rb") as source, open_output(dst_path) as target:
            shutil.copyfileobj(source, target, 1 << 24)
        return True


def copy_checkpoints_atomically() -> None:
    """For a training to call as it starts. A program that only registers or loads us keeps fairseq as it is."""
    checkpoint_utils.PathManager = _AtomicPaths
