import random
from statistics import fmean, stdev

import pytest
import sacrebleu

from tc_fairseq.metrics import bleu
from tc_fairseq.metrics.significance import paired_bootstrap
from tc_fairseq.reports import gains

REFERENCES = [" ".join(f"w{line}x{word}" for word in range(5 + line // 20 * 5)) for line in range(60)]


def damaged(share, seed):
    rng = random.Random(seed)
    return [" ".join("?" if rng.random() < share else word for word in line.split()) for line in REFERENCES]


def statistics(*runs):
    return gains.statistics_of(runs, REFERENCES)


def test_mean_deviation_and_gain_are_those_of_sacrebleus_scores():
    ours, theirs = [damaged(0.1, seed) for seed in (1, 2, 3)], [damaged(0.3, seed) for seed in (4, 5)]
    a, b = ([sacrebleu.corpus_bleu(run, [REFERENCES]).score for run in runs] for runs in (ours, theirs))
    row = gains.compare(statistics(*ours), statistics(*theirs))
    assert row.pop("p_value") < 0.01
    assert row == pytest.approx({"bleu": fmean(a), "seeds": 3, "deviation": stdev(a), "gain": fmean(a) - fmean(b)})


def test_the_bootstrap_of_one_seed_is_the_usual_one_however_often_that_seed_is_given():
    ours, theirs = damaged(0.2, 1), damaged(0.2, 2)
    lines = [bleu.bleu_statistics_per_line(run, REFERENCES) for run in (ours, theirs)]
    usual = paired_bootstrap(*lines, bleu.bleu_from_statistics)
    assert 0.05 < usual < 1
    assert gains.compare(statistics(ours), statistics(theirs, theirs, theirs))["p_value"] == pytest.approx(usual)


def test_a_gain_on_long_sentences_shows_in_their_third_alone():
    theirs = damaged(0.3, 1)
    row = gains.by_length(statistics(theirs[:40] + REFERENCES[40:]), statistics(theirs), REFERENCES)
    long = sacrebleu.corpus_bleu(theirs[40:], [REFERENCES[40:]]).score
    assert row == pytest.approx({"5-5 words": 0, "10-10 words": 0, "15-15 words": 100 - long})
