"""LLMLingua-2's real weights, on text in three scripts and on more than it reads at once."""

import math
import os
from pathlib import Path

import pytest

import tc_fairseq
from tc_fairseq.errors import UserError
from tc_fairseq.text.units import split_words, word_spans

NAME = "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank"
PAIRS = (Path(__file__).resolve().parents[2] / "examples/quickstart/pairs.tsv").read_text(encoding="utf-8")
TEXTS = {
    "german": "Die Straßenbahn 12 fährt wegen Bauarbeiten in Köln-Mülheim bis zum 3. März nicht über die Brücke.",
    "chinese": "由于连续下了三天的大雨，市政府今天上午宣布，河边的所有学校将停课到下个星期一。",
    "several windows": " ".join(line.split("\t")[0] for line in PAIRS.splitlines()[:70]),
}


@pytest.fixture(scope="module")
def compressor():
    try:
        return tc_fairseq.load(NAME, precision="int8")
    except UserError as error:
        (pytest.fail if os.environ.get("TC_FAIRSEQ_NEEDS_HUB") else pytest.skip)(str(error))


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_it_keeps_whole_words_in_order_and_within_budget(compressor, text):
    (result,) = compressor.compress([text], ratio=0.5, details=True)
    starts, ends = zip(*word_spans(text), strict=True)
    spans = [(each["start"], each["end"]) for each in result["kept"]]
    assert spans == sorted(spans) and all(start in starts and end in ends for start, end in spans)
    assert split_words(result["text"]) == [word for start, end in spans for word in split_words(text[start:end])]
    assert 0.4 * len(starts) < len(split_words(result["text"])) <= math.ceil(0.5 * len(starts))
    assert spans[-1][1] > 0.8 * len(text), "the end was not read"
