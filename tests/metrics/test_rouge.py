import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from tc_fairseq.errors import UserError
from tc_fairseq.metrics.rouge import ROUGE_TYPES, are_paragraphs, rouge_per_line, tokeniser_for

sentences = st.lists(st.sampled_from(["Running", "runs", "cats", "cat", "ü", "#", "-", " ", "\xa0", "7"])).map("".join)


@given(sentences, sentences)
def test_caching_changes_no_score(hypothesis, reference):
    expected = RougeScorer(ROUGE_TYPES, use_stemmer=True).score(reference, hypothesis)
    assert rouge_per_line([hypothesis], [reference], tokenize="english") == {
        name: [100 * expected[name].fmeasure] for name in expected
    }


def test_each_line_takes_its_best_reference():
    assert rouge_per_line(["a b", "c d"], ["a b", "x"], ["x", "c d"])["rouge2"] == [100, 100]


def test_unequal_or_empty_input_is_refused():
    with pytest.raises(UserError, match="1 hypotheses but 2 references"):
        rouge_per_line(["a"], ["a", "b"])
    with pytest.raises(UserError, match="no lines"):
        rouge_per_line([], [])


def test_lsum_matches_sentence_by_sentence():
    summary, reordered = "The cat sat down. A dog ran off.", "A dog ran off. The cat sat down."
    scores = rouge_per_line([reordered], [summary], paragraphs=are_paragraphs([summary]))
    assert (scores["rougeL"], scores["rougeLsum"]) == ([50], [100])
    assert not are_paragraphs(["Mr. Lee sat down.", summary, "It ran."])


@pytest.mark.parametrize(
    ("line", "half"),
    [("Кошка сидит на ковре.", "КОШКА сидит у окна"), ("小猫睡觉。", "小猫吃饭"), ("बिल्ली घर में है", "बिल्ली घर से गई")],
)
def test_other_scripts_are_scored_by_their_words(line, half):
    assert rouge_per_line([line, half], [line, line])["rouge1"] == [100, 50]


def test_accents_count_in_german_but_an_odd_one_leaves_english_as_published():
    assert rouge_per_line(["die Bären"] * 9, ["die Bören"] * 9)["rouge1"] == [50] * 9
    assert tokeniser_for(["A café in Zürich – “so” good."]) == tokeniser_for(["“Yes”"] * 9) == "english"


@pytest.mark.parametrize("unit", ["word ", "a-", ". ", "猫"])
def test_a_huge_line_is_refused_but_not_against_a_short_one(unit):
    with pytest.raises(UserError, match=r"line 2 has .* limit of 25,000,000"):
        rouge_per_line(["a", unit * 25_000], ["a", unit * 25_000], paragraphs=True)
    assert len(rouge_per_line([unit * 25_000], [unit])["rougeL"]) == 1
