from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tc_fairseq.files.lines import clean, read_lines
from tc_fairseq.metrics.rouge import rouge_per_line
from tc_fairseq.text.baselines import BASELINES
from tc_fairseq.text.length import budget

GIGAWORD = ("gigaword/input.txt", "gigaword/task1_ref0.txt")
GOOGLE = ("google_compression/cased/test.src", "google_compression/cased/test.tgt")


@pytest.mark.parametrize("name", BASELINES)
@given(line=st.text("aB .!)").map(clean), ratio=st.floats(0, 1))
def test_a_baseline_keeps_whole_words_in_order(name, line, ratio):
    words = BASELINES[name](line, ratio).split()
    remaining = iter(line.split())
    assert all(word in remaining for word in words)
    if name in ("lead", "random"):
        assert len(words) == budget(len(line.split()), ratio)


def test_random_words_depend_on_the_line_alone():
    line = " ".join(map(str, range(40)))
    assert BASELINES["random"](line, 0.5) == BASELINES["random"](line, 0.5) != BASELINES["lead"](line, 0.5)


@pytest.mark.parametrize(
    ("first_three", "rest"),
    [
        ('Dr. J. Smith left the U.S. Navy. "Why?" he asked. She said, "No."', " They parted."),
        ("mr. smith paid 3.5 dollars . why ? `` no . ''", " they parted ."),
        ("One. Two", ""),
    ],
)
def test_lead3_keeps_three_sentences(first_three, rest):
    assert BASELINES["lead3"](first_three + rest, 0.3) == first_three


@pytest.mark.parametrize(
    ("files", "name", "ratio", "expected"),
    [
        (GIGAWORD, "all", 1, [23.83, 7.79, 20.35]),
        (GIGAWORD, "f8w", 1, [21.30, 7.35, 19.95]),
        (GIGAWORD, "lead", 0.4, [23.63, 8.12, 21.69]),
        (GIGAWORD, "lead", 0.6, [25.26, 8.68, 22.43]),
        (GOOGLE, "all", 1, [58.40, 49.58, 58.38]),
        (GOOGLE, "f8w", 1, [56.89, 46.71, 56.43]),
        (GOOGLE, "lead", 0.4, [57.39, 47.07, 56.91]),
        (GOOGLE, "lead", 0.6, [63.29, 52.91, 62.70]),
    ],
)
def test_known_rouge_of_the_baselines(shared_data, files, name, ratio, expected):
    sources, references = (list(read_lines(shared_data / file)) for file in files)
    scores = rouge_per_line([BASELINES[name](line, ratio) for line in sources], references)
    assert [round(fmean(lines), 2) for lines in scores.values()] == expected
