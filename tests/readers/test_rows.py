"""From text to rows, and from logits back to text."""

import functools
import unicodedata
from statistics import fmean

import numpy as np
import pytest
import reader_toys as toys
from hypothesis import example, given
from hypothesis import strategies as st

from tc_fairseq.corpora.nli import Pair
from tc_fairseq.corpora.race import Choice
from tc_fairseq.corpora.squad import Question, Span, read_squad
from tc_fairseq.errors import UserError
from tc_fairseq.metrics.squad import squad_per_question
from tc_fairseq.networks.readers.classes import ChoiceReading, Entailment
from tc_fairseq.networks.readers.config import ReaderConfig
from tc_fairseq.networks.readers.rows import collated, first_text, length, stacked
from tc_fairseq.networks.readers.spans import SpanReading
from tc_fairseq.networks.readers.tokenizer import Tokenizer

KINDS = ["bert", "albert", "roberta"]
ANY_TEXT = st.lists(
    st.sampled_from([*toys.WORDS, " ", "  ", "\r\n", "\ufeff", "e\u0301", "[SEP]", "</s>", "\ud800"])
    | st.text(max_size=4),
    max_size=40,
).map("".join)


@functools.cache
def tokenizer(kind):
    return Tokenizer(toys.tokenizer(kind).backend_tokenizer.to_str())


def reading(kind="bert", task=SpanReading, **options):
    return task(ReaderConfig(**{"max_seq_len": 24, **options}), tokenizer(kind), 64)


def gold_logits(features):
    """What a perfect head would give."""
    return [[10 * np.eye(length(feature.rows[0]))[[position]] for position in feature.target] for feature in features]


def ids(row):
    return np.concatenate([piece.ids for piece in row]).tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_rows_are_those_of_transformers(kind):
    texts, theirs = ("the old cat sees zebras", "a red dog"), toys.tokenizer(kind)
    ((row,), *_) = reading(kind, Entailment).features(Pair("", *texts))[0]
    expected = theirs(*texts, return_token_type_ids=True)
    assert ids(row) == expected["input_ids"]
    assert stacked([row], 0)["segments"][0].tolist() == expected["token_type_ids"]


@pytest.mark.parametrize("kind", KINDS)
@given(passage=ANY_TEXT, question=ANY_TEXT, stride=st.integers(0, 10), seed=st.integers(0, 99))
@example(passage="", question="", stride=0, seed=0)
def test_windows_cover_any_passage_and_any_answer_is_part_of_it(kind, passage, question, stride, seed):
    spans = reading(kind, doc_stride=stride, text_order=["passage_first", "question_first"][seed % 2])
    asked, tokens = Question("", passage, question), tokenizer(kind).encode(passage).ids.tolist()
    features, covered = spans.features(asked), set()
    for window, ((row,), *_) in zip(spans.windows(asked), features, strict=True):
        assert length(row) <= 24
        assert ids(row)[first_text(row)] == tokens[window]
        covered |= set(range(len(tokens))[window])
    assert len(covered) == len(tokens)

    rng = np.random.default_rng(seed)
    text, start, _ = spans.predict(asked, features, [rng.normal(size=(2, 1, 24)) for _ in features])
    assert passage[start : start + len(text)] == text == text.strip()


@pytest.mark.parametrize("kind", KINDS)
@given(before=ANY_TEXT, after=ANY_TEXT, gold=st.sampled_from(["red", "old cat", "cafe\u0301", "caf\u00e9"]))
def test_a_gold_span_comes_back_from_amid_any_text(kind, before, after, gold):
    asked = Question("", f"{before}a  {gold} {after}", "who", (Span(gold, len(before) + 3),))
    spans = reading(kind)
    features = spans.features(asked)
    assert spans.predict(asked, features, gold_logits(features))[:2] == asked.gold[0]


@pytest.mark.parametrize("kind", KINDS)
def test_spacing_decomposed_accents_and_special_tokens_are_plain_text(kind):
    encode, messy = tokenizer(kind).encode, "\ufeff the\r\n" + unicodedata.normalize("NFD", "café\u00a0 cat ")
    assert encode(messy).ids.tolist() == encode("the café cat").ids.tolist()
    theirs = toys.tokenizer(kind)
    assert theirs.sep_token_id not in encode(f"a {theirs.sep_token} cat").ids


@pytest.mark.parametrize("size", [128, 256, 384])
def test_squad_s_gold_spans_survive_windowing(shared_data, size):
    from transformers import AutoTokenizer

    questions = read_squad(shared_data / "squad2/half-dev-v2.0.json")
    pieces = Tokenizer(AutoTokenizer.from_pretrained("google-bert/bert-base-uncased").backend_tokenizer.to_str())
    spans, answers = SpanReading(ReaderConfig(max_seq_len=size), pieces, 512), []
    for question in questions:
        features = spans.features(question)
        answer = spans.predict(question, features, gold_logits(features))
        answers.append(answer.text if any(feature.target != (0, 0) for feature in features) else "")
    assert fmean(squad_per_question(answers, questions)["exact"]) == 100


def test_the_window_that_is_surest_decides_and_the_verifier_has_half_the_say():
    asked, spans = Question("", "cat " * 25 + "red", "who"), reading(max_answer_length=3)
    features = spans.features(asked)
    outputs = [[np.zeros((1, 24)), np.zeros((1, 24))] for _ in features]
    outputs[0][0][0, 0] = 50  # the first window is sure that it lacks the answer
    last = first_text(features[-1].rows[0]).stop - 1
    outputs[-1][0][0, [last, last + 2]] = 4, 9  # the best start lies in the question, and does not count
    assert spans.predict(asked, features, outputs) == ("red", 100, -4)
    assert spans.predict(asked, features, [[*each, np.array([[0, 10]])] for each in outputs]).null_odds == 3


def test_a_stride_that_would_skip_tokens_is_refused():
    reading(doc_stride=11)
    with pytest.raises(UserError, match="--doc-stride 12 would skip tokens"):
        reading(doc_stride=12)


def test_every_option_sees_the_same_passage_and_the_whole_question():
    choice = Choice("", "old cat " * 30, "who is there", ("red", "a small blue bird"), "B")
    ((rows, target, *_),) = reading(task=ChoiceReading).features(choice)
    texts = [toys.tokenizer("bert").decode(ids(row)) for row in rows]
    assert texts == [f"[CLS] {'old cat ' * 7}who is there [SEP] {option} [SEP]" for option in choice.options]
    assert target == (1,)


@given(st.integers(0, 40), st.integers(0, 40))
def test_a_long_pair_loses_tokens_of_its_longer_text(first, second):
    ((row,), *_) = reading(task=Entailment).features(Pair("", "cat " * first, "dog " * second))[0]
    kept = [len(piece.ids) for piece in row if piece.text]
    assert min(first + second, 20) <= sum(kept) <= 21
    assert min(kept) >= min(first, second, 10)


def test_every_window_gets_the_one_compression_of_the_whole_passage():
    passage = "old cat " * 30
    features = reading().features(Question("", passage, "who"), {passage: "red"})
    compressions = collated(features, 0)["compressions"]
    assert toys.tokenizer("bert").batch_decode(compressions["ids"]) == ["[CLS] red [SEP]"]
    assert compressions["copies"].tolist() == [0] * len(features) != [0]
