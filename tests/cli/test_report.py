import json
import re

import pytest
from commands import tc
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tc_fairseq.reports.tables import latex, markdown

REFERENCES = [f"Der Ex-Chef von Werk {n} geht heute heim." for n in range(30)]


@pytest.fixture
def folder(tmp_path):
    wrong = [line.replace("Chef", "Koch") for line in REFERENCES]
    outputs = {"plain": wrong, "bbf": REFERENCES, "bef": ["Nein."] * 30, "bbf_big": REFERENCES, "plain_big": REFERENCES}
    systems = {name: {"paper": 27.24} for name in [*outputs, "itc"]}
    files = {
        "text/translation/test.en": [],
        "text/translation/test.de": REFERENCES,
        "tables.json": [json.dumps({"tables": [{"title": "Table 100%", "systems": systems}]})],
        "logs/checkpoints/bbf.log": [f"train_inner | loss=1, wps={rate}, ups=1" for rate in (10, 200, 300)],
        "stamps/checkpoints/bbf/settings": ["fairseq-train --compressions bin/compressions"],
        "logs/compressions/train.log": [f"shard {n} of 2: compressed 1,000 lines in {n}.0 s (cpu)" for n in (1, 3)],
        "logs/translations/bbf.log": ["translated 30 lines in 1.5 s (cpu)"],
        **{f"translations/{name}": lines for name, lines in outputs.items()},
        **{f"stamps/translations/{name}/done": [] for name in outputs},
    }
    for name, lines in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
    return tmp_path


def test_scores_and_speeds(folder):
    results = json.loads("".join(tc("report", folder, "--format", "json")))
    # "Ex-Koch" is one wrong token of 9; once split, it is one of 11.
    assert results["plain"]["multi_bleu"] == pytest.approx(100 * (8 / 9 * 6 / 8 * 5 / 7 * 4 / 6) ** 0.25)
    assert results["plain"]["split_bleu"] == pytest.approx(100 * (10 / 11 * 8 / 10 * 6 / 9 * 4 / 8) ** 0.25)
    assert [results["bbf"][f"{name}_speed"] for name in ("training", "compression", "translation")] == [200, 500, 20]


def test_only_a_gain_over_the_plain_model_of_its_size_is_marked(folder):
    page = tc("report", folder, "-o", folder / "results.tex")
    assert [line.split()[1] for line in page if re.search(r"\d\+\+ \|", line)] == ["bbf"]
    assert sum("27.24" in line for line in page) == 5
    assert r"\paragraph{Table 100\%}" in (folder / "results.tex").read_text()


@given(st.text("ab _*|\\`<>[]()&;$~#%{}^!\n", min_size=1))
def test_a_cell_stays_text(text):
    cells = [["name", "value"], [f"{text}.", "1"]]
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse("\n".join(markdown(cells)))
    shown = [[(part.type, part.content) for part in token.children] for token in tokens if token.type == "inline"]
    assert shown[2:] == [[("text", " ".join(f"{text}.".split()))], [("text", "1")]]
    row = re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[\[*]\}", "", latex(cells)[4])
    assert not set(row.removesuffix(r" & 1 \\")) & set("\\&%$#_{}~^[")
