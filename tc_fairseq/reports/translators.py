"""The scores of a work folder's translators on each test set, beside the paper's."""

import re
from collections.abc import Mapping
from statistics import fmean

import numpy as np

from tc_fairseq.errors import UserError
from tc_fairseq.metrics import bleu
from tc_fairseq.reports import gains
from tc_fairseq.reports.systems import Systems
from tc_fairseq.reports.tables import Cells, Part, Row, cells_of
from tc_fairseq.reports.work import WorkFolder

COLUMNS = {
    "paper": ("Paper's multi-bleu", ".2f"),
    "multi_bleu": ("multi-bleu", ".2f"),
    "split_bleu": ("Compound-split", ".2f"),
    "bleu": ("sacreBLEU", ".2f"),
    "chrf": ("chrF", ".2f"),
    "seeds": ("Seeds", ".0f"),
    "deviation": ("Deviation", ".2f"),
    "gain": ("Gain", "+.2f"),
    "p_value": ("p", ".3f"),
    "control_gain": ("Over its control", "+.2f"),
    "control_p_value": ("p of that", ".3f"),
    "swapped": ("If swapped", "+.2f"),
}
LEGEND = (
    "multi-bleu: on Moses' tokens, as in the paper. Compound-split: the same with hyphens set apart. "
    "Gain: in sacreBLEU over the plain model of that size and language, then on each third of the sources by length. "
    "++ and +: a gain with p below 0.01 and 0.05."
)


def translators(work: WorkFolder) -> Part:
    part = Part(legend=LEGEND)
    tokenisers: set[str] = set()
    for folder in sorted(path.name for path in work.stamps.glob("translations*") if path.suffix != ".swapped"):
        test = folder.partition(".")[2] or "test"
        prefix = "" if test == "test" else f"{test}_"
        rows = _scores(work, folder, test)
        part.add(rows, prefix)
        tokenisers |= {bleu.tokeniser_for(_references(work, system, test)[0]) for system in rows}
        for title, shown in _groups(list(rows), work.systems).items():
            papers = {system: work.systems.numbers(system, paper=f"{prefix}paper") for system in shown}
            part.tables[f"{title} ({test} set)"] = _cells({system: rows[system] | papers[system] for system in shown})
    signatures = (bleu.bleu(["."], ["."], tokenize=name)[1] for name in sorted(tokenisers))
    part.signature = " and ".join(f"sacreBLEU {signature}" for signature in signatures)
    return part


def _scores(work: WorkFolder, folder: str, test: str) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    statistics: dict[str, np.ndarray] = {}
    swapped = work.runs(f"translations.{test}.swapped/*")
    for system, runs in work.runs(f"{folder}/*").items():
        references, language = _references(work, system, test)
        outputs = [work.lines(f"{folder}/{run}") for run in runs]
        statistics[system] = gains.statistics_of(outputs, references)
        rows[system] = _other_scores(outputs, references, language)
        if seeds := [seed for seed, run in enumerate(runs) if run in swapped.get(system, ())]:
            outputs = [work.lines(f"translations.{test}.swapped/{runs[seed]}") for seed in seeds]
            misled = gains.mean_bleu(gains.statistics_of(outputs, references))
            rows[system]["swapped"] = misled - gains.mean_bleu(statistics[system][:, seeds])

    for system, ours in statistics.items():
        baseline = statistics.get(work.systems[system].get("baseline", ""))
        rows[system] |= gains.compare(ours, baseline)
        if baseline is not None:
            sources = work.lines(f"{_text_folder(work, system)}/{test}.{work.source_language}")
            rows[system] |= gains.by_length(ours, baseline, sources)
        if (control := statistics.get(work.systems[system].get("control", ""))) is not None:
            against = gains.compare(ours, control)
            rows[system] |= {f"control_{key}": against[key] for key in ("gain", "p_value")}
    return rows


def _text_folder(work: WorkFolder, system: str) -> str:
    return work.systems[system].get("references", "text/translation")


def _references(work: WorkFolder, system: str, test: str) -> tuple[list[str], str]:
    """The lines, and their language."""
    folder, source = _text_folder(work, system), f"{test}.{work.source_language}"
    languages = [path.suffix[1:] for path in (work.path / folder).glob(f"{test}.*") if path.name != source]
    if len(languages) != 1:
        raise UserError(f"{work.path / folder} must hold one translation of {source}. Run the recipe again.")
    return work.lines(f"{folder}/{test}.{languages[0]}"), languages[0]


def _other_scores(outputs: list[list[str]], references: list[str], language: str) -> Row:
    wanted, *seeds = (bleu.moses_tokenised(lines, language) for lines in (references, *outputs))
    return {
        "multi_bleu": fmean(bleu.multi_bleu(tokens, wanted) for tokens in seeds),
        "split_bleu": fmean(bleu.multi_bleu(_compounds_split(tokens), _compounds_split(wanted)) for tokens in seeds),
        "chrf": fmean(bleu.chrf(lines, references) for lines in outputs),
    }


def _compounds_split(lines: list[str]) -> list[str]:
    return [re.sub(r"(?<=\S)-(?=\S)", " ##AT##-##AT## ", line) for line in lines]


def _groups(finished: list[str], systems: Systems) -> dict[str, list[str]]:
    """The paper's tables that have something to compare, and then one for the other systems."""
    groups = {title: [s for s in systems.members(group) if s in finished] for group, title in systems.titles.items()}
    groups = {title: members for title, members in groups.items() if len(members) > 1}
    if others := [system for system in finished if not any(system in members for members in groups.values())]:
        groups["Translators"] = others
    return groups


def _cells(rows: Mapping[str, Row]) -> Cells:
    lengths = {key: (key, "+.2f") for row in rows.values() for key in row if key.endswith("words")}
    header, *body = cells_of(rows, COLUMNS | lengths)
    for cells, row in zip(body, rows.values(), strict=True):
        if row.get("gain", 0) > 0:
            cells[header.index("sacreBLEU")] += "+" * ((row["p_value"] < 0.05) + (row["p_value"] < 0.01))
    return [header, *body]
