import string

import pytest

from tc_fairseq.text.unknown import restore_unknown
from tc_fairseq.text.vocabulary import SPECIAL_SYMBOLS, Vocabulary

LETTERS = Vocabulary([*SPECIAL_SYMBOLS, "▁", *string.ascii_letters, *"óéöä.,!"])


def restored(source, translation, language, vocabulary=LETTERS):
    """Of a translator whose subwords are single letters."""
    written = vocabulary.decode(vocabulary.encode(translation.replace(" ", "▁")))
    return restore_unknown(written, list(f" {source}".replace(" ", "▁")), (vocabulary, vocabulary), language)


@pytest.mark.parametrize(
    ("source", "translation", "language"),
    [
        ("Doctors in Łódź met Muñoz.", "Muñoz traf die Ärzte in Łódź.", "de"),
        ("the mayor of Bogotá", "Bogotás Chef", "de"),
        ("He wrote 猫 and 🙂!", "Er schrieb 猫 und 🙂!", "de"),
        ("Austria and Egypt, 猫", "Österreich und Ägypten, 猫", "de"),
        ("older oil", "Älteres Öl", "de"),
        ("Álvaro came.", "Álvaro kam.", "de"),
        ("To Israel, a naive heart", "À Israël, un cœur naïf", "fr"),
    ],
)
def test_characters_come_from_the_source_or_from_the_spelling(source, translation, language):
    assert restored(source, translation, language) == translation


def test_nothing_is_made_up_where_neither_tells():
    assert restored("Garcia met Łukasz", "García", "de") == "Garc<unk>a"
    assert restored("Austria", "Österreich", "ro") == "<unk>sterreich"


def test_a_letter_that_the_model_could_have_written_is_not_the_missing_one():
    assert restored("oil", "Ølpreis", "de", Vocabulary([*LETTERS.symbols, "Ö", "Ä"])) == "<unk>lpreis"
