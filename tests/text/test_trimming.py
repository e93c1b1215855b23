"""What a compressor wrote is checked against what it read."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tc_fairseq.text.alignment import split_like
from tc_fairseq.text.baselines import BASELINES
from tc_fairseq.text.selection import best_units
from tc_fairseq.text.trimming import opening, trimmed
from tc_fairseq.text.units import joined, split_words, units_of
from tc_fairseq.text.words import Marking

MARKING = Marking.SENTENCEPIECE


def pieces(text):
    """As BART cuts text: at each change between letters, digits and other characters."""
    return re.findall(r"▁?(?:<unk>|[^\W\d]+|\d+|[^▁])", "▁" + text.replace(" ", "▁")) if text else []


def output(source, written, budget=99, **options):
    return MARKING.join(trimmed(pieces(source), pieces(written), MARKING, budget, **options).pieces)


@pytest.mark.parametrize(
    "unit",
    [
        *("$1,299.99", "$ 5", "1 299,99 €", "3.5 million", "3.75 percent", "12 %", "Jan. 5, 2024", "3. Oktober"),
        *("Jean @-@ Luc", "三百五十", "2024年1月5日", "3万"),
    ],
)
def test_a_number_or_a_date_is_one_unit(unit):
    words = split_words(f"it was {unit} then")
    assert units_of(words) == [(0, 1), (1, 2), (2, len(words) - 1), (len(words) - 1, len(words))]


@pytest.mark.parametrize(
    ("source", "written", "with_room", "without"),
    [
        ("Sales fell 3.75 percent.", "Sales fell 3.", "Sales fell 3.75 percent.", "Sales fell"),
        ("Sales fell 3.75 in 3 days.", "Sales fell 3.", "Sales fell 3.75", "Sales fell"),
        ("It costs $1,299.99 today.", "It costs $", "It costs $1,299.99", "It costs"),
        ("It costs only $3.5 million.", "It costs $3.5", "It costs $3.5 million.", "It costs"),
        ("It fell to -4 degrees.", "It fell 4 degrees.", "It fell -4 degrees.", "It fell -4"),
        ("Mail ann@example.org now.", "Mail ann@example.", "Mail ann@example.org", "Mail"),
        ("Due on 2024-01-05 at noon.", "Due on 2024-01", "Due on 2024-01-05", "Due on"),
        ("They met Jean-Luc today.", "They met Jean", "They met Jean-Luc", "They met"),
        ("It is non-toxic paint.", "It is toxic paint.", "It is non-toxic paint.", "It is non-toxic"),
        ("He left Zürich early.", "He left Z<unk>rich", "He left Zürich", "He left Zürich"),
    ],
)
def test_a_broken_unit_is_made_whole_or_left_out(source, written, with_room, without):
    assert output(source, written) == with_room
    assert output(source, written, budget=len(pieces(written))) == without


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ("Two people died in 2013.", "2 people died", "people died"),
        ("A 30-year-old man was held.", "Man, 30, held", "Man, 30, held"),
        ("A London-based firm grew.", "A London firm grew.", "A London firm grew."),
        ("He woke at 9 a.m. to rain.", "He saw a storm", "He saw a storm"),
        ("Miller's dog barked.", "Miller has a high-pitched dog", "Miller has a high-pitched dog"),
    ],
)
def test_a_made_up_number_goes_but_rewording_stays(source, written, expected):
    assert output(source, written) == expected


def test_a_word_that_the_limit_interrupts_is_dropped():
    assert output("a b cd", "a b", following="x") == "a"
    assert output("a b cd", "a b", following="▁cd") == "a b"


def test_a_paragraph_keeps_whole_and_faithful_sentences():
    source = "Police met Mr. Lee in Syria. He had 3 dogs. They ran."
    assert output(source, "They ran. Police met Mr.", following="▁Lee", paragraphs=True) == "They ran."
    assert output(source, "They ran. Police met", paragraphs=True) == "They ran. Police met"
    assert output(source, "He had 4 dogs. They ran, said Smith. He is Syrian.", paragraphs=True) == "He is Syrian."
    assert output(source, "Police met Mr. Lee.", budget=4, paragraphs=True) == ""
    assert MARKING.join(opening(pieces(source), MARKING, 4, paragraphs=True)) == "Police met Mr. Lee in Syria."


numbers = st.from_regex(r"[$-]?[1-9][0-9]{0,2}([.,][0-9]{1,3})?%?", fullmatch=True)


@given(st.lists(numbers | st.sampled_from(["a", "b"]), min_size=1, max_size=5), st.data())
def test_no_choice_of_pieces_leaves_part_of_a_number(words, data):
    source = pieces(" x ".join(words))
    written = data.draw(st.lists(st.sampled_from(source), max_size=8))
    kept = MARKING.join(trimmed(source, written, MARKING, data.draw(st.integers(0, 9))).pieces)
    assert set(re.findall(r"(?:\$|(?<!\w)-)?\d+(?:[.,]\d+)*%?", kept)) <= set(words)


def test_baselines_count_chinese_characters_as_words():
    line = "今天上海的天气很好，气温3.5度。"
    assert BASELINES["lead"](line, 0.5) == "今天上海的天"
    assert len(split_words(BASELINES["random"](line, 0.5))) == 6
    assert joined(["他来了。", "", "她走了。", "Yes."]) == "他来了。她走了。 Yes."


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(1, 3)), min_size=1), st.integers(1, 12), st.booleans())
def test_the_best_units_fit_and_filling_leaves_no_room(units, budget, fill):
    scores, sizes = zip(*units, strict=True)
    kept = best_units(scores, sizes, budget, worthwhile=None if fill else 4)
    spare = budget - sum(sizes[unit] for unit in kept)
    assert max(scores[unit] for unit in kept) == max(scores)
    assert spare >= 0 or len(kept) == 1
    assert not fill or all(size > spare for unit, size in enumerate(sizes) if unit not in kept)


def test_a_compression_is_split_among_its_sentences():
    sentences = ["The old cat sleeps.", "It rains.", "A big dog barks loudly."]
    assert split_like(sentences, "Cat sleeps now. Dog barks.") == ["Cat sleeps now.", "", "Dog barks."]
