"""The texts of the evidence recipe."""

from collections import Counter

from tc_fairseq.corpora import evidence
from tc_fairseq.corpora.layout import read_pairs, write_pairs
from tc_fairseq.files.lines import read_lines

PAIRS = [(" ".join(f"w{line}.{place}" for place in range(9)), f"Satz {line} " * 4 + "hier") for line in range(300)]


def write_captions(folder):
    for split in evidence.SPLITS:
        write_pairs(folder / split, PAIRS, "en", "de")
    return folder


def test_a_source_loses_a_third_of_its_words_anywhere_and_they_stay_in_order(tmp_path):
    evidence.write_short(tmp_path / "short", write_captions(tmp_path))
    short, places = read_pairs(tmp_path / "short/translation/valid", "en", "de"), Counter()
    for whole, (kept, target), lost in zip(PAIRS, short, read_lines(tmp_path / "short/lost/valid"), strict=True):
        assert (" ".join(sorted(f"{kept} {lost}".split())), target) == whole
        assert len(lost.split()) == 3 and all(line.split() == sorted(line.split()) for line in (kept, lost))
        places.update(word[-1] for word in lost.split())
    assert len(places) == 9 and min(places.values()) > 70


def test_only_training_pairs_are_sampled_and_from_all_of_the_file(tmp_path):
    evidence.write_few(tmp_path / "few", write_captions(tmp_path), 30)
    assert read_pairs(tmp_path / "few/test", "en", "de") == PAIRS

    write_pairs(tmp_path / "ende_246k/train", PAIRS, "en", "de")
    write_pairs(tmp_path / "wmt/en-de/newstest2013", PAIRS, "en", "de")
    for side, text in (("src.en", "Yes."), ("ref.de", "Ja.")):
        (tmp_path / f"wmt/en-de/newstest2014-deen-{side}.sgm").write_text(f'<doc>\n<seg id="1">{text}</seg>\n</doc>\n')
    evidence.write_news(tmp_path / "news", tmp_path, 30)
    assert read_pairs(tmp_path / "news/valid", "en", "de") == PAIRS
    assert read_pairs(tmp_path / "news/test", "en", "de") == [("Yes.", "Ja.")]

    for name in ("few", "news"):
        lines = [PAIRS.index(pair) for pair in read_pairs(tmp_path / name / "train", "en", "de")]
        assert len(set(lines)) == 30 and min(lines) < 50 < 250 < max(lines)
