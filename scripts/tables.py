"""The tables of results.md."""

Row = dict[str, float]


def table(title: str, rows: dict[str, Row], columns: dict[str, tuple[str, str]]) -> list[str]:
    """Markdown, padded so that it also reads well in a terminal."""
    cells = [[title, *(heading for heading, _ in columns.values())]]
    for system, row in rows.items():
        cells.append([system, *(format(row[key], spec) if key in row else "" for key, (_, spec) in columns.items())])
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    cells.insert(1, ["-" * first, *(":".rjust(width, "-") for width in widths)])
    return ["| " + " | ".join([name.ljust(first), *map(str.rjust, values, widths)]) + " |" for name, *values in cells]
