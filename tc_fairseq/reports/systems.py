"""The table of systems that a recipe has left in its work folder. scripts/systems.sh builds from the same rows."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from tc_fairseq.files.lines import read_lines


class Systems:
    def __init__(self, work: Path) -> None:
        self.rows: dict[str, dict[str, str]] = {}
        self.titles: dict[str, str] = {}  # of the groups that get a table of their own
        path = work / "systems.txt"
        lines = [line for line in read_lines(path) if not line.startswith("#")] if path.exists() else []
        for block in (list(block) for filled, block in groupby(lines, key=bool) if filled):
            (kind, *columns), *rows = ([cell.strip() for cell in line.split("|")] for line in block)
            for name, *cells in rows:
                row = {column: cell for column, cell in zip(columns, cells, strict=False) if cell}
                if kind != "group":
                    self.rows[name] = row
                elif "title" in row:
                    self.titles[name] = row["title"]

    def __getitem__(self, system: str) -> dict[str, str]:
        """The cells that are filled. A system without a row has none."""
        return self.rows.get(system, {})

    def in_order(self, systems: Iterable[str]) -> list[str]:
        places = {system: place for place, system in enumerate(self.rows)}
        return sorted(systems, key=lambda system: places.get(system.partition(".")[0], len(places)))

    def members(self, group: str) -> list[str]:
        return [system for system, row in self.rows.items() if group in row.get("groups", "").split()]

    def numbers(self, system: str, **columns: str) -> dict[str, float]:
        """Those of these cells that are filled, each under its keyword."""
        return {key: float(self[system][column]) for key, column in columns.items() if column in self[system]}
