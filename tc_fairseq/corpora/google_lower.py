"""Make the lower-cased, tokenised copy of Google's pairs look like raw text, which is what a compressor is given."""

import random
import re
from collections import Counter
from collections.abc import Iterable

UNKNOWN, NUMBER = "<unk>", "##"
WORD = re.compile(r"[^\W\d_]+")
CLITICS = {"'s", "'m", "'re", "'ve", "'ll", "'d"}
QUOTES = {"``", "''", "`"}
SEPARATORS = {".", ",", ":", ";", "?", "!", "-", "--"}

QUOTED = re.compile(r"(?<!\S)['`] (.+?) '(?!\S)")
STRAY_SPACE = re.compile(
    r" (?=(?:'(?:s|m|re|ve|ll|d|'|)|[.,:;?!%)®™])(?: |$))"  # before what leans on the word to its left
    r"|(?<=[$£€#(`/]) | (?=/)"  # after what leans right, and around a slash
    r"|(?<=\d) (?=- )|(?<=\d -) "  # in 2-1 and 30-year-old
)


def split(line: str) -> list[str]:
    return line.replace(" n't", "n't").split()  # the "ca" of "ca n't" is no word whose case we could look up


def detokenise(tokens: list[str]) -> str:
    return STRAY_SPACE.sub("", QUOTED.sub(r"'\1'", " ".join(tokens)))


def capitalise(line: str) -> str:
    return re.sub(r"\w", lambda letter: letter[0].upper(), line, count=1)


class Restorer:
    """Guesses what was lost from a sample of cased text."""

    def __init__(self, cased_lines: Iterable[str], seed: int = 1) -> None:
        # A line's first word is capitalised whatever it is, so it says nothing.
        counts = Counter(word for line in cased_lines for word in WORD.findall(line)[1:])
        self.casing = {word.lower(): word for word, _ in reversed(counts.most_common())}
        self.rare_words = [word for word, count in counts.items() if count == 1] or list(counts)
        self.rng = random.Random(seed)

    def restore(self, source: str, target: str) -> tuple[str, str] | None:
        """The pair as raw text, or None if the target is empty or has a placeholder that the source lacks."""
        source_tokens, target_tokens = split(source), plain_statement(split(target))
        raw_source = [self.guess(token) for token in source_tokens]
        origins = placeholder_origins(source_tokens, target_tokens)
        if origins is None or not target_tokens:
            return None
        raw_target = [raw_source[origins[i]] if i in origins else self.guess(t) for i, t in enumerate(target_tokens)]
        return capitalise(detokenise(raw_source)), capitalise(detokenise(raw_target)).removesuffix(".") + "."

    def guess(self, token: str) -> str:
        if token == UNKNOWN:  # it stood for a rare word; another one teaches the compressor to copy such words
            return self.rng.choice(self.rare_words)
        if token == NUMBER:
            return str(self.rng.randrange(1, 10 ** self.rng.choice([1, 1, 2, 2, 2, 3, 4])))
        if token in CLITICS:
            return token
        # A word that the sample lacks is most often a name.
        return self.casing.get(token) or WORD.sub(lambda word: self.casing.get(word[0], word[0].capitalize()), token)


def plain_statement(tokens: list[str]) -> list[str]:
    """Cased targets keep next to no quotation marks, and end with a full stop whatever the source ends with."""
    tokens = [
        token
        for i, token in enumerate(tokens)
        if token not in QUOTES and (token != "'" or (i > 0 and tokens[i - 1].endswith("s")))
    ]
    while tokens and tokens[-1] in SEPARATORS:
        tokens.pop()
    return tokens


def placeholder_origins(source: list[str], target: list[str]) -> dict[int, int] | None:
    """For each placeholder of the target, the one in the source that has the most neighbours in common with it."""
    origins: dict[int, int] = {}
    for i, token in enumerate(target):
        if token in (UNKNOWN, NUMBER):
            agreement = {
                j: (source[j - 1 : j] == target[i - 1 : i]) + (source[j + 1 : j + 2] == target[i + 1 : i + 2])
                for j, other in enumerate(source)
                if other == token and j not in origins.values()
            }
            if not agreement:
                return None
            origins[i] = max(agreement, key=agreement.__getitem__)
    return origins
