"""A reader's model folder in use: the Python API, and what `predict` and `probe` run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched, count, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tc_fairseq.checkpoints.folder import COMPRESSOR_FOLDER, ModelFolder
from tc_fairseq.checkpoints.settings import ReaderSettings
from tc_fairseq.corpora.nli import Pair
from tc_fairseq.corpora.race import LETTERS, Choice, checked_options
from tc_fairseq.corpora.squad import Question
from tc_fairseq.errors import UserError
from tc_fairseq.files.fields import check_labelled, checked
from tc_fairseq.inference.compressions import CachedCompressor
from tc_fairseq.inference.compressor import Compressor
from tc_fairseq.inference.streaming import in_batches
from tc_fairseq.metrics.squad import abstaining, best_threshold
from tc_fairseq.networks.readers.config import CHOICE_READING, ENTAILMENT, READER_COMPRESSION, SPAN_READING
from tc_fairseq.networks.readers.network import ReaderNetwork
from tc_fairseq.networks.readers.reading import Outputs, Reading
from tc_fairseq.networks.readers.rows import Feature, Rows, collated
from tc_fairseq.networks.readers.sentences import Sentences
from tc_fairseq.text.results import Losses, losses_of

BATCH_TOKENS = {"cpu": 1024, "cuda": 32768}
EXAMPLES_AT_ONCE = 1024  # these are compressed, and sorted by length, together

_METHODS = {SPAN_READING: "answer", CHOICE_READING: "choose", ENTAILMENT: "infer", READER_COMPRESSION: "kept_words"}


class Reader(Compressor):
    def __init__(
        self, folder: str | Path, *, precision: str = "auto", device: str | None = None, cache: Path | None = None
    ) -> None:
        """`cache` is a file that keeps compressions from one process to the next."""
        opened = ModelFolder.read(Path(folder), ReaderSettings)
        super().__init__(folder, opened, precision=precision, device=device, cache=cache)
        config, self.reading = self.spec.config, self.spec.reading
        self._sentences = Sentences(config, self.reading.tokenizer, self.reading.positions)
        self.threshold, self.batch_tokens = self.settings.null_threshold, BATCH_TOKENS[self.device_type]
        self.compressor = None
        if config.reads_compressions:
            name = self.settings.compressor
            config.check_compressor(name)
            source = self.folder / COMPRESSOR_FOLDER if name == COMPRESSOR_FOLDER else str(name)
            self.compressor = CachedCompressor(source, config, cache, device)

    def answer(self, question: str, passage: str) -> str:
        """A substring of the passage. It is empty if the reader abstains."""
        self._require(SPAN_READING, question=question, passage=passage)
        return self.answer_of(*self.listed(self.predict([Question("", passage, question)])))

    def choose(self, question: str, passage: str, options: Sequence[str]) -> int:
        """The index of the best option."""
        self._require(CHOICE_READING, question=question, passage=passage)
        offered = checked_options(options if isinstance(options, str) else list(options), "choose")
        return LETTERS.index(self.answer_of(*self.listed(self.predict([Choice("", passage, question, offered)]))))

    def infer(self, premise: str, hypothesis: str) -> str:
        """entailment, neutral or contradiction."""
        self._require(ENTAILMENT, premise=premise, hypothesis=hypothesis)
        return self.answer_of(*self.listed(self.predict([Pair("", premise, hypothesis)])))

    def read(self, path: str | Path) -> list[Any]:
        """The examples of a data set of this reader's task."""
        if self.settings.task == READER_COMPRESSION:
            raise UserError(f"{self.folder} is ITC's first stage, and has no head. Train a reader with --warm-start.")
        return self.reading.read(path)

    def predict(self, examples: Iterable[Any]) -> Iterator[Any]:
        """For each example in order, an `Answer` with its null odds or a `Verdict` with its probabilities."""
        for example, features, outputs in self._run(ReaderNetwork.__call__, self.reading, examples):
            yield self.reading.predict(example, features, outputs)

    def answer_of(self, prediction: Any) -> str:
        """What goes into a file of predictions."""
        if self.settings.task == SPAN_READING:
            return abstaining(prediction.text, prediction.null_odds, self.threshold)
        return prediction.label

    def best_threshold(self, path: str | Path) -> float:
        """The threshold with the best F1 on a validation set."""
        if self.settings.task != SPAN_READING:
            raise UserError(f"only {SPAN_READING} has a threshold. Leave out --tune-on.")
        check_labelled(questions := self.read(path), path)
        texts, _, odds = zip(*self.predict(questions), strict=True)
        return best_threshold(texts, odds, questions)

    def embed(self, sentences: Iterable[str], *, first_token: bool = False) -> Iterator[np.ndarray]:
        """Each sentence's mean fused state, or that of its first token."""

        def pooled(network: ReaderNetwork, rows: Rows, compressions: Rows | None = None) -> list[Tensor]:
            states, mask = network.states(rows, compressions).float(), rows["mask"][..., None]
            return [states[:, 0] if first_token else (states * mask).sum(1) / mask.sum(1)]

        return (outputs[0][0][0] for _, _, outputs in self._run(pooled, self._sentences, sentences))

    def kept_words(self, texts: Iterable[str]) -> Iterator[str]:
        """The words that ITC finds worth keeping in each text."""
        return self.compress_stream(texts)

    def _require(self, task: str, **texts: str) -> None:
        if (own := self.settings.task) != task:
            raise UserError(f"{self.folder} was trained for {own}, not {task}. Call its `{_METHODS[own]}`.")
        for name, text in texts.items():
            checked(text, str, f"the {name}")

    def _run(
        self, forward: Callable[..., Sequence[Tensor]], reading: Reading, examples: Iterable[Any]
    ) -> Iterator[tuple[Any, list[Feature], list[Outputs]]]:
        """Each example with its features, and with what `forward` gives for the rows of each."""
        if isinstance(examples, str):
            raise UserError("expected a list of examples, but got one string. Put it in a list.")

        def work(features: list[Feature]) -> list[Outputs]:
            with self.replicas.borrowed() as (network, device):
                batch = collated(features, network.encoder.base.padding)
                inputs = {name: {key: each.to(device) for key, each in rows.items()} for name, rows in batch.items()}
                outputs = [output.cpu() for output in forward(network, **inputs)]
            if not all(torch.isfinite(output).all() for output in outputs):
                raise UserError(f"{self.folder} gives no finite scores ({self.description}). Try --precision float32.")
            sizes = [len(feature.rows) for feature in features]
            return list(zip(*(map(Tensor.numpy, output.split(sizes)) for output in outputs), strict=True))

        self.losses, numbers = Losses(), count()
        for chunk in batched(examples, EXAMPLES_AT_ONCE, strict=False):
            texts = (text for example in chunk for text in reading.texts(example))
            compressions = self.compressor(texts) if self.compressor else None
            by_example = [reading.features(example, compressions) for example in chunk]
            for features, number in zip(by_example, numbers, strict=False):
                self.losses.note(number, losses_of(cut=any(feature.is_cut for feature in features)))
            outputs = in_batches(
                work,
                [feature for features in by_example for feature in features],
                length=lambda feature: feature.size,
                batch_size=EXAMPLES_AT_ONCE,
                batch_tokens=self.batch_tokens,
                workers=min(self.replicas.count, len(chunk)),
            )
            ready = iter(list(outputs))
            yield from (
                (each, features, list(islice(ready, len(features))))
                for each, features in zip(chunk, by_example, strict=True)
            )
