"""The tasks that classify the first token: multiple choice and entailment."""

from collections.abc import Sequence

from tc_fairseq.corpora.nli import LABELS, Pair, read_nli
from tc_fairseq.corpora.race import LETTERS, Choice, read_race
from tc_fairseq.errors import UserError
from tc_fairseq.networks.readers.heads import ChoiceHead, Classifier
from tc_fairseq.networks.readers.reading import Outputs, Reading, Verdict
from tc_fairseq.networks.readers.rows import Chunk, Feature


class ChoiceReading(Reading[Choice]):
    read = staticmethod(read_race)

    def head(self, dim: int) -> ChoiceHead:
        return ChoiceHead(dim, self.config.dropout)

    def texts(self, example: Choice) -> tuple[str, ...]:
        return (example.passage,)

    def plain_features(self, example: Choice) -> list[Feature]:
        """[CLS] P Q [SEP] O [SEP]. The passage is cut at its end, and at the same place for every option."""
        longest = min(self.config.max_question_length, self.room // 3)
        question, *options = (
            self.tokenizer.encode(text).ids[:longest] for text in (example.question, *example.options)
        )
        passage = self.tokenizer.encode(example.passage).ids[: self.room - len(question) - max(map(len, options))]
        rows = [self.tokenizer.row([Chunk(passage, text=1), Chunk(question)], [Chunk(option)]) for option in options]
        texts, kept = (example.passage, example.question, *example.options), (passage, question, *options)
        target = (LETTERS.index(example.gold),) if example.gold else ()
        return [Feature(rows, target, is_cut=self.size_of(*texts) > sum(map(len, kept)))]

    def predict(self, example: Choice, features: Sequence[Feature], outputs: Sequence[Outputs]) -> Verdict:
        return Verdict.of(LETTERS[: len(example.options)], outputs[0][0])


class Entailment(Reading[Pair]):
    read = staticmethod(read_nli)

    def head(self, dim: int) -> Classifier:
        return Classifier(dim, len(LABELS), self.config.dropout)

    def check(self, examples: Sequence[Pair], path: object) -> None:
        super().check(examples, path)
        if pair := next((pair for pair in examples if pair.gold not in LABELS), None):
            raise UserError(
                f"{path}, pair {pair.id}: {pair.gold} is not among MNLI's labels. HANS is only for testing."
            )

    def texts(self, example: Pair) -> tuple[str, ...]:
        return example.premise, example.hypothesis

    def plain_features(self, example: Pair) -> list[Feature]:
        feature = self.feature_of(self.texts(example))
        return [feature._replace(target=(LABELS.index(example.gold),) if example.gold in LABELS else ())]

    def predict(self, example: Pair, features: Sequence[Feature], outputs: Sequence[Outputs]) -> Verdict:
        return Verdict.of(LABELS, outputs[0][0])
