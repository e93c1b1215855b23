import re

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines
from tc_fairseq.metrics.bleu import bleu, bleu_from_statistics, bleu_statistics, chrf, multi_bleu
from tc_fairseq.metrics.rouge import rouge_per_line

sentences = st.lists(st.sampled_from(["a", "b", "c."]), max_size=8).map(" ".join)


def test_sacrebleu_equals_the_score_published_by_wmt21(shared_data):
    hypotheses = list(read_lines(shared_data / "scored/newstest2021.en-de.hyp.Facebook-AI.de"))
    references = list(read_lines(shared_data / "scored/newstest2021.en-de.ref.A.de"))
    score, signature = bleu(hypotheses, references)
    assert round(score, 4) == 31.2581
    assert signature.startswith("nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|")


def test_multi_bleu_equals_the_score_published_with_an_iwslt_output(shared_data):
    hypotheses = list(read_lines(shared_data / "scored/iwslt-tst2014.hyp.en"))
    xml = "\n".join(read_lines(shared_data / "scored/IWSLT17.TED.tst2014.en-de.en.xml"))
    assert round(multi_bleu(hypotheses, re.findall(r"<seg[^>]*>(.*)</seg>", xml)), 2) == 23.88


def test_multi_bleu_does_not_smooth():
    assert multi_bleu(["a b c d"], ["a b c e"]) == 0 < bleu(["a b c d"], ["a b c e"])[0]


@given(st.lists(st.tuples(sentences, sentences), min_size=2, max_size=6))
def test_statistics_summed_over_batches_give_the_corpus_score(pairs):
    hypotheses, references = zip(*pairs, strict=True)
    batches = bleu_statistics(hypotheses[:1], references[:1]), bleu_statistics(hypotheses[1:], references[1:])
    total = [a + b for a, b in zip(*batches, strict=True)]
    assert bleu_from_statistics(total) == sacrebleu.corpus_bleu(hypotheses, [references]).score


@pytest.mark.parametrize("metric", [bleu, multi_bleu, chrf, bleu_statistics])
def test_unequal_or_empty_input_is_refused(metric):
    with pytest.raises(UserError, match="1 hypotheses but 2 references"):
        metric(["a"], ["a"], ["a", "b"])
    with pytest.raises(UserError, match="no lines"):
        metric([], [])


@pytest.mark.parametrize("metric", [bleu, multi_bleu, chrf, bleu_statistics, rouge_per_line])
@pytest.mark.parametrize("pieces", ["a sk@@ ate", "a sk@@", "▁a ▁sk ate", "A Ġboy Ġon Ġa Ġsk ate"])
def test_subwords_are_refused_on_either_side(metric, pieces):
    with pytest.raises(UserError, match=r"the hypotheses, line 2: .* is cut into subwords"):
        metric(["a", pieces], ["a", "a skate"])
    with pytest.raises(UserError, match="the references, line 1"):
        metric(["a skate"], ["a skate"], [pieces])


def test_text_that_only_looks_like_subwords_is_scored():
    lines = [*["Fl-1 ta' Ġunju mar Ġorġ @@ -1,2 +1,2 @@"] * 200, "a bar chart: ▁▂▃"]
    assert bleu(lines, lines)[0] == pytest.approx(100)


def test_an_empty_reference_is_absent():
    texts = ["a b c d", "e f g h"], ["a b c d e f g h i j k l", "e f g h"]
    for metric in (lambda *sides: bleu(*sides)[0], multi_bleu, chrf, bleu_statistics):
        assert metric(*texts, ["", "e f g h"]) == metric(texts[0], [" ", "e f g h"], texts[1]) == metric(*texts)
    assert bleu(*texts, ["", "e f g h"])[1].startswith("nrefs:var|")


@pytest.mark.parametrize(
    ("line", "tokeniser"),
    [
        ("今天北京的 NBA 比赛很精彩。", "zh"),
        ("今日は東京でコーヒーを飲みます。", "char"),
        ("แมวนั่งอยู่บนเสื่อ", "char"),
        ("Кошка сидит на ковре.", "13a"),
    ],
)
def test_the_script_picks_the_tokeniser(line, tokeniser):
    score, signature = bleu([line], [line])
    assert f"|tok:{tokeniser}|" in signature
    assert [score, multi_bleu([line], [line]), bleu_from_statistics(bleu_statistics([line], [line]))] == pytest.approx(
        [100] * 3
    )


def test_multi_bleu_keeps_the_words_of_segmented_chinese():
    assert multi_bleu(["今天 北京 天气 很 好"], ["今 天北 京天 气很 好"]) == 0
