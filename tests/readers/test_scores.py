import itertools
import random
from statistics import fmean

import pytest
import reader_toys as toys
from hypothesis import given
from hypothesis import strategies as st
from reader_toys import tc_json

from tc_fairseq.corpora.squad import Question, Span
from tc_fairseq.errors import UserError
from tc_fairseq.metrics.significance import margin_of_error
from tc_fairseq.metrics.squad import abstaining, best_threshold, squad_per_question


def question(*answers):
    return Question("", "", "", tuple(Span(answer, 0) for answer in answers))


@pytest.fixture
def score(tmp_path):
    def run(name, records, answers, *more, baseline=None):
        files = {"--ref": records, "--hyp": [answers], "--baseline": baseline and [baseline]}
        paths = [(flag, toys.write_json_lines(tmp_path / f"{flag[2:]}.json", v)) for flag, v in files.items() if v]
        return tc_json("score", name, *itertools.chain(*paths), *more, "--json")

    return run


def test_squad_gives_the_values_of_the_official_script(shared_data):
    files = shared_data / "squad2/dev-v2.0.rebuilt.json", shared_data / "scored/squad2-bert-predictions.json"
    scores = tc_json("score", "squad", "--ref", files[0], "--hyp", files[1], "--json")
    assert (round(scores["exact"], 4), round(scores["f1"], 4), scores["total"]) == (78.7417, 81.7753, 11873)


@pytest.mark.parametrize(
    ("answer", "references", "exact", "f1"),
    [
        ("The Cat!", ["cat"], 100, 100),
        ("black cat", ["dog", "cat"], 0, 200 / 3),
        ("cat cat", ["cat"], 0, 200 / 3),
        ("Zu\u0308rich", ["Zürich"], 100, 100),
        ("theatre", ["atre"], 0, 0),
        ("", ["cat", "."], 0, 0),
        ("cat", [], 0, 0),
        ("the", [], 100, 100),
    ],
)
def test_squad_on_one_answer(answer, references, exact, f1):
    assert squad_per_question([answer], [question(*references)]) == {"exact": [exact], "f1": [pytest.approx(f1)]}


@given(st.lists(st.tuples(st.sampled_from(["x", "x y", "z"]), st.integers(-3, 3), st.booleans()), min_size=1))
def test_the_threshold_search_finds_the_best_of_all(cases):
    answers, odds, answerable = zip(*cases, strict=True)
    questions = [question("x") if has_answer else question() for has_answer in answerable]

    def f1(threshold):
        given = [abstaining(*each, threshold) for each in zip(answers, odds, strict=True)]
        return fmean(squad_per_question(given, questions)["f1"])

    assert f1(best_threshold(answers, odds, questions)) == pytest.approx(max(map(f1, range(-4, 4))))


def test_null_odds_reach_the_threshold_search(score, tmp_path):
    (document,) = toys.squad(random.Random(1), 20)
    gold = {q["id"]: q["answers"] for paragraph in document["data"][0]["paragraphs"] for q in paragraph["qas"]}
    odds = toys.write_json_lines(tmp_path / "odds.json", [{name: 3 if its else 5.0 for name, its in gold.items()}])
    answers = {name: its[0]["text"] if its else "cat" for name, its in gold.items()}
    scores = score("squad", [document], answers, "--null-odds", odds)
    assert [scores[key] for key in ("HasAns_f1", "NoAns_f1", "best_f1", "best_f1_thresh")] == [100, 0, 100, 4]


def test_race_is_scored_by_level_and_against_a_baseline(score):
    passages = toys.race(random.Random(1), 40)
    right = {f"{passage['id']}-0": passage["answers"][0] for passage in passages}
    answers = {name: letter if name.startswith("middle") else "Z" for name, letter in right.items()}
    scores = score("race", passages, answers, baseline=right)
    assert (scores["middle"], scores["high"]) == (100, 0)
    assert scores["accuracy"] == pytest.approx(100 * fmean(name.startswith("middle") for name in right))
    assert scores["p_value"] < 0.01
    assert score("race", passages, answers, baseline=answers)["p_value"] == 1


def test_several_readers_are_scored_at_once(score, tmp_path):
    pairs = [{"sentence1": "a", "sentence2": "b", "gold_label": "neutral"}] * 2
    half = toys.write_json_lines(tmp_path / "half.json", [{"0": "neutral", "1": "entailment"}])
    right = {"0": "neutral", "1": "neutral"}
    scores = score("mnli", pairs, right, "--hyp", half, baseline=right)
    assert [(each["accuracy"], each["difference"]) for each in scores] == [(100, 0), (50, -50)]
    with pytest.raises(UserError, match="--ref is given 2 times"):
        score("mnli", pairs, right, "--ref", half)
    with pytest.raises(UserError, match="2 --hyp but 1 --null-odds"):
        score("squad", pairs, right, "--hyp", half, "--null-odds", half)


def test_hans_merges_neutral_and_contradiction(score):
    cases = [
        ("non-entailment", "subsequence", "neutral"),
        ("non-entailment", "subsequence", "contradiction"),
        ("non-entailment", "constituent", "entailment"),
        ("entailment", "constituent", "entailment"),
    ]
    pairs = [{"sentence1": "a", "sentence2": "b", "gold_label": gold, "heuristic": how} for gold, how, _ in cases]
    answers = dict(enumerate(case[2] for case in cases))
    expected = {"non-entailment/subsequence": 100, "non-entailment/constituent": 0, "entailment": 100, "accuracy": 75}
    assert expected.items() <= score("hans", pairs, answers).items()
    with pytest.raises(UserError, match="score hans"):
        score("mnli", pairs, answers)


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"0": "neutral"}, r"hyp.json has no prediction for 1 \(1 of 2 are missing"),
        ({"0": "neutral", "1": 2}, "hyp.json, example 1: expected one of entailment"),
        (["neutral", "neutral"], "hyp.json is not an object"),
    ],
)
def test_bad_predictions_are_named(score, answers, message):
    with pytest.raises(UserError, match=message):
        score("mnli", toys.mnli(random.Random(1), 2), answers)


def test_an_unlabelled_set_cannot_be_scored(score):
    with pytest.raises(UserError, match="example 0: the right answer is not given"):
        score("mnli", [{"sentence1": "a", "sentence2": "b"}], {"0": "neutral"})


def test_the_margin_of_a_coin_is_the_textbook_one():
    assert margin_of_error([0, 100] * 50) == pytest.approx(9.8)
