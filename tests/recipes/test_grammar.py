from statistics import fmean

import pytest

from tc_fairseq.files.lines import read_lines, write_lines
from tc_fairseq.metrics.rouge import rouge_per_line
from tc_fairseq.text import subwords


@pytest.fixture
def grammar(script):
    return script("examples/synthetic/grammar.py")


@pytest.fixture
def corpus(grammar):
    return grammar.draw_corpus(2000, seed=1)


@pytest.mark.parametrize(
    ("article", "noun", "case", "german"),
    [
        ("the", "dog", "nominative", "der alte Hund"),
        ("a", "dog", "nominative", "ein alter Hund"),
        ("the", "dog", "accusative", "den alten Hund"),
        ("a", "dog", "accusative", "einen alten Hund"),
        ("a", "cat", "accusative", "eine alte Katze"),
        ("the", "cat", "dative", "der alten Katze"),
        ("a", "horse", "accusative", "ein altes Pferd"),
        ("the", "horse", "accusative", "das alte Pferd"),
        ("a", "horse", "dative", "einem alten Pferd"),
    ],
)
def test_noun_phrases_are_declined(grammar, article, noun, case, german):
    entry = next(entry for entry in grammar.BEINGS if entry[0] == noun)
    phrase = grammar.noun_phrase(article, ("old", "alt"), entry, case)
    assert phrase == (f"{'an' if article == 'a' else 'the'} old {noun}", german, f"{article} {noun}")


def test_the_german_verb_follows_an_opening_time(grammar, corpus):
    second_words = {sentence.german.split()[1] for sentence in corpus if sentence.english.startswith("Today")}
    assert second_words == {german for _, german in grammar.VERBS}


def test_the_seed_decides_the_corpus(grammar):
    assert grammar.draw_corpus(50, seed=1) == grammar.draw_corpus(50, seed=1) != grammar.draw_corpus(50, seed=2)


def test_a_backbone_only_drops_words(corpus):
    def words(line):
        return ["a" if word == "an" else word for word in line.lower().rstrip(".").split()]

    for sentence in corpus:
        remaining = iter(words(sentence.english))
        assert all(word in remaining for word in words(sentence.backbone))


def test_a_backbone_fits_the_cap_in_subwords(corpus, tmp_path):
    write_lines(tmp_path / "text", [line for sentence in corpus for line in (sentence.english, sentence.german)])
    subwords.learn("subword-nmt", [tmp_path / "text"], 2000, tmp_path / "codes")
    encode = subwords.Subwords.read(tmp_path / "codes").encode
    assert all(len(encode(s.backbone)) <= len(encode(s.english)) * 6 // 10 for s in corpus)


def test_first_words_are_a_poor_compression(corpus):
    leads = [" ".join(sentence.english.split()[:5]) for sentence in corpus]
    assert fmean(rouge_per_line(leads, [sentence.backbone for sentence in corpus])["rouge1"]) < 60


def test_held_out_sentences_are_unseen(grammar, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", ["grammar", str(tmp_path), "--train=3000", "--valid=100", "--test=200"])
    grammar.main()
    splits = [set(read_lines(tmp_path / f"translation/{split}.en")) for split in ("train", "valid", "test")]
    assert [len(split) for split in splits] == [3000, 100, 200]
    assert len(set.union(*splits)) == 3300
