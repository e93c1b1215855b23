"""The probing tasks of SentEval (Conneau et al., 2018)."""

from pathlib import Path
from typing import NamedTuple

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines

# file name: its heading in Table XII
TASKS = {
    "sentence_length": "SentLen",
    "word_content": "WC",
    "tree_depth": "TreeDepth",
    "top_constituents": "TopConst",
    "bigram_shift": "BShift",
    "past_present": "Tense",
    "subj_number": "SubjNum",
    "obj_number": "ObjNum",
    "odd_man_out": "SOMO",
    "coordination_inversion": "CoordInv",
}
URLS = [f"https://raw.githubusercontent.com/facebookresearch/SentEval/main/data/probing/{task}.txt" for task in TASKS]
PARTS = ("tr", "va", "te")


class Labelled(NamedTuple):
    sentence: str
    label: str


def task_files(path: Path) -> dict[str, Path]:
    """One file, or those of the ten tasks that a folder has."""
    if not path.is_dir():
        return {path.name.partition(".")[0]: path}
    files = {task: file for task in TASKS for file in path.glob(f"{task}.txt*")}
    if not files:
        raise UserError(f"{path} holds no probing task. Name SentEval's data/probing, with its sentence_length.txt.")
    return files


def read_probing(path: Path) -> list[list[Labelled]]:
    """The training, validation and test sentences."""
    parts: dict[str, list[Labelled]] = {part: [] for part in PARTS}
    for number, line in enumerate(read_lines(path), 1):
        if cells := line.split(maxsplit=2):
            if len(cells) < 3 or cells[0] not in parts:
                raise UserError(f"{path}, line {number}: expected tr, va or te, a label and a sentence. Mend the line.")
            parts[cells[0]].append(Labelled(cells[2], cells[1]))
    for part, sentences in parts.items():
        if not sentences:
            raise UserError(f"{path} has no {part} lines. A task needs sentences of each of {', '.join(PARTS)}.")
    return list(parts.values())
