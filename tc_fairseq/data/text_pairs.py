"""Training pairs for a pretrained encoder, from texts and their compressions as they were written."""

import re
from collections.abc import Sequence

import numpy as np

from tc_fairseq.data.pairs import TrainingPair
from tc_fairseq.networks.readers.tokenizer import Tokenizer
from tc_fairseq.text.labels import kept_labels
from tc_fairseq.text.vocabulary import EOS

_WORD = re.compile(r"[\u3000-\u9fff]|[^\s\u3000-\u9fff]+")


class TextPairs:
    """Each token has the label of its word in the whole text. A text that is too long for a row takes several.

    With `writes`, the pairs are for a text predictor too. Then a text takes only its first row, since its
    compression cannot be shared out.
    """

    def __init__(
        self, sources: Sequence[str], targets: Sequence[str], tokenizer: Tokenizer, *, longest: int, writes: bool
    ) -> None:
        self.sources, self.targets, self.tokenizer = sources, targets, tokenizer
        self.longest, self.writes = longest, writes
        lengths = [len(tokenizer.encode(source).ids) for source in sources]
        self.cut = sum(length > longest for length in lengths) if writes else 0
        self.rows = [
            (line, start, min(start + longest, length))
            for line, length in enumerate(lengths)
            for start in range(0, min(length, longest) if writes else length, longest)
        ]
        self.sizes = np.array([end - start + tokenizer.marks(1) for _, start, end in self.rows])

    def __call__(self, index: int, epoch: int) -> TrainingPair:
        line, start, end = self.rows[index]
        source, target = self.sources[line], self.targets[line]
        ids, offsets = (values[start:end] for values in self.tokenizer.encode(source))

        found = list(_WORD.finditer(source))
        words = [word[0] for word in found]
        kept = kept_labels(words, _WORD.findall(target))
        # By a token's last character, since its first may be the space before its word.
        owners = np.searchsorted([word.end() for word in found[:-1]], offsets[:, 1])
        labels = np.array(kept)[owners]
        written = self.tokenizer.encode(target).ids[: self.longest] if self.writes else ids[labels]
        return TrainingPair(ids.tolist(), written[written > EOS].tolist(), labels.tolist(), len(written))
