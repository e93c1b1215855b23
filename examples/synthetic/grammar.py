"""Write a synthetic corpus: English sentences, their backbones, and their German translations.

A sentence is `[time] subject [with ...] [adverb] verb object [place]`, and any noun may have an adjective. Its
backbone is the bare subject, verb and object.
"""

import argparse
import random
from pathlib import Path
from typing import NamedTuple

from tc_fairseq.files.lines import write_lines

MIN_WORDS = 10  # so that the five words of a backbone fit the cap at a ratio of 0.5 or more


class Phrase(NamedTuple):
    english: str = ""
    german: str = ""
    backbone: str = ""


MASCULINE, FEMININE, NEUTER = range(3)
Noun = tuple[str, str, int]

BEINGS = [
    ("dog", "Hund", MASCULINE),
    ("bird", "Vogel", MASCULINE),
    ("fox", "Fuchs", MASCULINE),
    ("man", "Mann", MASCULINE),
    ("cat", "Katze", FEMININE),
    ("goat", "Ziege", FEMININE),
    ("duck", "Ente", FEMININE),
    ("woman", "Frau", FEMININE),
    ("child", "Kind", NEUTER),
    ("girl", "Mädchen", NEUTER),
    ("horse", "Pferd", NEUTER),
    ("sheep", "Schaf", NEUTER),
]
THINGS = [("hat", "Hut", MASCULINE), ("bag", "Tasche", FEMININE), ("ribbon", "Band", NEUTER)]
PLACES = [("tower", "Turm", MASCULINE), ("school", "Schule", FEMININE), ("house", "Haus", NEUTER)]
TRAITS = [("old", "alt"), ("young", "jung"), ("small", "klein"), ("clever", "klug"), ("hungry", "hungrig")]
COLOURS = [("red", "rot"), ("green", "grün"), ("white", "weiß")]
VERBS = [("sees", "sieht"), ("hears", "hört"), ("finds", "findet"), ("greets", "grüßt"), ("visits", "besucht")]
TIMES = [("today", "heute"), ("on Monday", "am Montag"), ("in winter", "im Winter"), ("at night", "nachts")]
ADVERBS = [("often", "oft"), ("rarely", "selten"), ("sometimes", "manchmal")]
PREPOSITIONS = [("behind", "hinter"), ("beside", "neben"), ("in front of", "vor")]

# The German article and the adjective's ending after it, for a masculine, a feminine and a neuter noun.
DECLENSION = {
    ("the", "nominative"): [("der", "e"), ("die", "e"), ("das", "e")],
    ("the", "accusative"): [("den", "en"), ("die", "e"), ("das", "e")],
    ("the", "dative"): [("dem", "en"), ("der", "en"), ("dem", "en")],
    ("a", "nominative"): [("ein", "er"), ("eine", "e"), ("ein", "es")],
    ("a", "accusative"): [("einen", "en"), ("eine", "e"), ("ein", "es")],
    ("a", "dative"): [("einem", "en"), ("einer", "en"), ("einem", "en")],
}


def noun_phrase(article: str, adjective: tuple[str, str] | None, noun: Noun, case: str) -> Phrase:
    english, german, gender = noun
    german_article, ending = DECLENSION[article, case][gender]
    backbone = f"{article} {english}"
    if adjective:
        english, german = f"{adjective[0]} {english}", f"{adjective[1]}{ending} {german}"
    if article == "a" and english[0] in "aeiou":
        article = "an"
    return Phrase(f"{article} {english}", f"{german_article} {german}", backbone)


def draw_sentence(rng: random.Random) -> Phrase:
    def draw_noun(nouns: list[Noun], adjectives: list[tuple[str, str]], case: str) -> Phrase:
        adjective = rng.choice(adjectives) if rng.random() < 0.6 else None
        return noun_phrase(rng.choice(["the", "a"]), adjective, rng.choice(nouns), case)

    def modifier(chance: float, *parts: tuple[str, ...]) -> Phrase:
        if rng.random() >= chance:
            return Phrase()
        return Phrase(" ".join(part[0] for part in parts), " ".join(part[1] for part in parts))

    time = modifier(0.7, rng.choice(TIMES))
    subject = draw_noun(BEINGS, TRAITS, "nominative")
    attribute = modifier(0.4, ("with", "mit"), draw_noun(THINGS, COLOURS, "dative"))
    adverb = modifier(0.5, rng.choice(ADVERBS))
    english_verb, german_verb = rng.choice(VERBS)
    verb = Phrase(english_verb, german_verb, english_verb)
    patient = draw_noun(BEINGS, TRAITS, "accusative")
    place = modifier(0.4, rng.choice(PREPOSITIONS), draw_noun(PLACES, COLOURS, "dative"))

    english = [time, subject, attribute, adverb, verb, patient, place]
    # The German verb comes second, so a time in first place pushes the subject behind it.
    opening = [time, verb, subject, attribute] if time.german else [subject, attribute, verb]
    german = [*opening, adverb, patient, place]
    return Phrase(
        punctuate([phrase.english for phrase in english]),
        punctuate([phrase.german for phrase in german]),
        punctuate([phrase.backbone for phrase in english]),
    )


def punctuate(parts: list[str]) -> str:
    text = " ".join(filter(None, parts))
    return f"{text[0].upper()}{text[1:]}."


def draw_corpus(size: int, seed: int) -> list[Phrase]:
    """No sentence occurs twice, so however the corpus is split, its test sentences are unseen."""
    rng = random.Random(seed)
    corpus: dict[str, Phrase] = {}
    while len(corpus) < size:
        sentence = draw_sentence(rng)
        if len(sentence.english.split()) >= MIN_WORDS:
            corpus[sentence.english] = sentence
    return list(corpus.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    for split in ("train", "valid", "test"):
        parser.add_argument(f"--{split}", type=int, required=True, help="number of sentences")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    corpus = iter(draw_corpus(args.train + args.valid + args.test, args.seed))
    for task in ("translation", "compression"):
        (args.output / task).mkdir(parents=True, exist_ok=True)
    for split in ("test", "valid", "train"):
        english, german, backbones = zip(*(next(corpus) for _ in range(getattr(args, split))), strict=True)
        write_lines(args.output / f"translation/{split}.en", english)
        write_lines(args.output / f"translation/{split}.de", german)
        write_lines(args.output / f"compression/{split}.src", english)
        write_lines(args.output / f"compression/{split}.tgt", backbones)


if __name__ == "__main__":
    main()
