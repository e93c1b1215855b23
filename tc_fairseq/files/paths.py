"""Checks of the files that a command is given, before it does any work."""

import os
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

from tc_fairseq.errors import UserError

type Named = Iterable[str | Path | None]


def input_name(path: str | Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def check_readable(path: str | Path) -> None:
    if str(path) != "-":
        if not Path(path).exists():
            raise UserError(f"{path} does not exist. Check the path.")
        if Path(path).is_dir():
            raise UserError(f"{path} is a folder. Name a file.")


def check_distinct(*, inputs: Named = (), outputs: Named = ()) -> None:
    """Refuse two inputs from one stream, and two outputs to one place. None stands for an option that was not given.

    An output may still be an input, since it takes the input's place only at the end.
    """
    for first, second, place in _coinciding(inputs, "/dev/stdin"):
        if first == second == "-" or ("-" in (first, second) and not place.is_file()):
            raise UserError("only one text can come from standard input. Name a file for the others.")
        if Path(first).is_fifo():
            raise UserError(f"{first} and {second} are one pipe, which can be read only once. Name a file.")
    for first, second, place in _coinciding(outputs, "/dev/stdout"):
        if first == second == "-" or not place.is_char_device():  # /dev/null or a terminal can take both
            raise UserError(f"two outputs, {first} and {second}, go to the same place. Give each its own file.")


def _coinciding(paths: Named, standard: str) -> list[tuple[str, str, Path]]:
    names = [str(path) for path in paths if path is not None]
    places = {name: Path(os.path.realpath(standard if name == "-" else name)) for name in names}
    return [(a, b, places[a]) for a, b in combinations(names, 2) if places[a] == places[b]]
