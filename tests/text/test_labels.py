import pytest

from tc_fairseq.text.labels import kept_labels


@pytest.mark.parametrize(
    ("source", "compression", "kept"),
    [
        ("On Monday, police arrested the man, 42.", "Police arrested the man.", "police arrested the man,"),
        ("Kazakhstan's old president spoke", "Kazakhstan president spoke.", "Kazakhstan's president spoke"),
        ("He joined Greenfield/Belser, an agency", "He joined Greenfield Belser.", "He joined Greenfield/Belser,"),
        ("A six-year-old boy is old", "A boy is old.", "A boy is old"),
        ("Marks & Spencer -- a shop -- grew", "Marks & Spencer grew.", "Marks & Spencer grew"),
        ("Nothing stays", "", ""),
    ],
)
def test_whole_words_are_labelled(source, compression, kept):
    words = source.split()
    labels = kept_labels(words, compression.split())
    assert [word for word, label in zip(words, labels, strict=True) if label] == kept.split()
