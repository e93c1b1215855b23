"""What a recipe's steps have left in its work folder: outputs, and figures of size, time and speed."""

import json
import re
from collections import defaultdict
from pathlib import Path
from statistics import median

from tc_fairseq.files.lines import read_lines
from tc_fairseq.files.records import read_json, read_json_lines
from tc_fairseq.reports.systems import Systems
from tc_fairseq.reports.tables import Row

_FAIRSEQ_RECORD = re.compile(rb'\{"epoch":[^{}\n]*\}')  # as --log-format json writes one
_STREAM = re.compile(r"bin/(\w+/)?compressions")  # of the main corpus, or of one with a folder of its own


class WorkFolder:
    """A step is named by its output's path in the folder, such as checkpoints/plain."""

    def __init__(self, path: Path) -> None:
        self.path, self.stamps, self.systems = path, path / "stamps", Systems(path)
        self._current: dict[str, bool] = {}

    def lines(self, name: str) -> list[str]:
        return list(read_lines(self.path / name))

    @property
    def source_language(self) -> str:
        """The suffix of the translators' source files. A recipe records any other than en."""
        record = "text/translation/source_language"
        return self.lines(record)[0] if (self.path / record).exists() else "en"

    def is_finished(self, step: str) -> bool:
        return (self.path / step).exists() and self._is_current(step)

    def runs(self, pattern: str) -> dict[str, list[str]]:
        """Each system's finished runs, one for each seed. `pattern` names their steps, with * for the run."""
        found = defaultdict(list)
        for stamp in sorted(self.stamps.glob(pattern)):
            run = stamp.relative_to(self.stamps).parts[1]
            if self.is_finished(pattern.replace("*", run)):
                found[run.partition(".seed")[0]].append(run)
        return {system: found[system] for system in self.systems.in_order(found)}

    def figures(self, step: str) -> list[Row]:
        """One row for each time that the step compressed or translated."""
        path = self.stamps / step / "figures"
        return [figures for _, figures in read_json_lines(path)] if path.exists() else []

    def cost(self, run: str) -> Row:
        """Its size, its training and its speeds, without those of the systems that it builds on."""
        row = self._training(run)
        if (config := self.path / "models" / run / "config.json").exists():
            row["parameters"] = read_json(config)["parameters"]
        if self.is_finished(f"checkpoints/{run}"):
            row["training_seconds"] = self._training_seconds(f"checkpoints/{run}")

        timed = {"translation_speed": f"translations/{run}"}
        for step in self._inputs(f"checkpoints/{run}"):
            if _STREAM.match(step):
                timed["compression_speed"] = f"{step.removeprefix('bin/')}/train"
        for name, step in timed.items():
            if parts := self.figures(step):
                row[name] = sum(part["count"] for part in parts) / sum(part["seconds"] for part in parts)
        return row

    def _is_current(self, step: str) -> bool:
        """Done, and from the builds that are there now. A run on new data redoes only the systems that it chose."""
        if step not in self._current:
            self._current[step] = (self.stamps / step / "done").exists() and all(
                self._is_current(earlier) and (self.stamps / earlier / "done").read_text().strip() == mark
                for earlier, mark in self._inputs(step).items()
                if (self.stamps / earlier).is_dir()
            )
        return self._current[step]

    def _inputs(self, step: str) -> dict[str, str]:
        """The earlier steps that it read, each with the mark of that build."""
        path = self.stamps / step / "inputs"
        return dict(line.split() for line in read_lines(path) if line) if path.exists() else {}

    def _training_seconds(self, step: str) -> float:
        earlier = [name for name in self._inputs(step) if name.startswith("checkpoints/")]
        return int((self.stamps / step / "seconds").read_text()) + sum(map(self._training_seconds, earlier))

    def _training(self, run: str) -> Row:
        log = self.path / f"logs/checkpoints/{run}.log"
        records = [json.loads(record) for record in _FAIRSEQ_RECORD.findall(log.read_bytes())] if log.exists() else []
        row: Row = {}
        if speeds := [float(record["wps"]) for record in records if "wps" in record]:
            row["training_speed"] = median(speeds)
        if losses := {int(r["valid_num_updates"]): float(r["valid_loss"]) for r in records if "valid_loss" in r}:
            last = max(losses)
            earlier = min(losses, key=lambda update: abs(update - last * 2 / 3))
            row |= {"updates": last, "earlier_loss": losses[earlier], "loss": losses[last]}
        return row
