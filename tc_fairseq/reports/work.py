"""What a recipe has left in its work folder: outputs, sizes, times and speeds."""

import re
from pathlib import Path
from statistics import median

from tc_fairseq.files.lines import read_lines
from tc_fairseq.files.records import read_json
from tc_fairseq.reports.tables import Row


def finished(work: Path, folder: str) -> dict[str, list[str]]:
    """The lines that each finished step wrote into this folder."""
    names = sorted(stamp.parent.name for stamp in (work / "stamps" / folder).glob("*/done"))
    return {name: list(read_lines(work / folder / name)) for name in names if (work / folder / name).exists()}


def found_in(path: Path, pattern: str) -> list:
    """The matches in a log or a stamp, which a step may lack."""
    return re.findall(pattern, path.read_text(encoding="utf-8", errors="replace")) if path.exists() else []


def cost(model: str, work: Path = Path()) -> Row:
    """The model's size and the time of its own trainings, without those of the systems that it builds on."""
    row: Row = {}
    stages = [model]
    while stages and (stamp := work / "stamps/checkpoints" / stages.pop()).is_dir():
        row["training_seconds"] = row.get("training_seconds", 0) + sum(map(int, found_in(stamp / "seconds", r"\d+")))
        stages += found_in(stamp / "settings", r"--warm-start checkpoints/([^/\s]+)")
    if (config := work / "models" / model / "config.json").exists():
        row["parameters"] = read_json(config)["parameters"]
    return row


def speeds(work: Path, model: str) -> Row:
    """Of a translator's training, of the compression of its training text, and of its translation of the test set."""
    logs = work / "logs"
    rates = [float(rate) for rate in found_in(logs / f"checkpoints/{model}.log", r"train_inner.* wps=([\d.e+]+)")]
    row: Row = {"training_speed": median(rates)} if rates else {}
    timed = {"translation_speed": logs / f"translations/{model}.log"}
    for stream in found_in(work / f"stamps/checkpoints/{model}/settings", r"--compressions bin/(\S+)"):
        timed["compression_speed"] = logs / f"{stream}/train.log"
    for name, log in timed.items():
        runs = found_in(log, r" ([\d,]+) lines in ([\d.]+) s")
        if seconds := sum(float(seconds) for _, seconds in runs):
            row[name] = sum(int(lines.replace(",", "")) for lines, _ in runs) / seconds
    return row
