"""Learn and apply subword models, with sentencepiece or subword-nmt; and apply BART's byte-level merges."""

import io
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import redirect_stderr
from pathlib import Path

lazy from sentencepiece import SentencePieceProcessor, SentencePieceTrainer
lazy from subword_nmt.apply_bpe import BPE
lazy from subword_nmt.learn_bpe import learn_bpe
lazy from tokenizers import Tokenizer, models, pre_tokenizers

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import clean, read_lines
from tc_fairseq.files.output import open_output
from tc_fairseq.text.words import BYTE_SYMBOLS, CONTINUATION, SPACE_BYTE, Marking

_CODES_HEADER = "#version: 0.2\n"
BYTE_MERGES = "byte_merges"  # our name for BART's subwords among fairseq's --bpe
_NOT_A_MODEL = "neither a sentencepiece model nor a subword-nmt codes file. Make one with `tc-fairseq subwords learn`."


class Subwords:
    """A subword model, built from the content of a sentencepiece model, a subword-nmt codes file or BART's merges."""

    def __init__(self, model: bytes) -> None:
        self.model = model
        if model.startswith(b"\n"):  # the protobuf tag of a sentencepiece model's first piece
            self.marking, self.filename = Marking.SENTENCEPIECE, "sentencepiece.bpe.model"
            self._encode = _sentencepiece_encoder(model)
        elif f"\n{SPACE_BYTE} ".encode() in model and b"</w>" not in model:
            self.marking, self.filename = Marking.BYTES, "merges.txt"
            self._encode = _byte_level_encoder(model)
        else:
            self.marking, self.filename = Marking.SUBWORD_NMT, "bpecodes"
            self._encode = _subword_nmt_encoder(model)

    @classmethod
    def read(cls, path: str | Path) -> Subwords:
        try:
            return cls(Path(path).read_bytes())
        except OSError as error:
            raise UserError(f"cannot read the subword model {path}: {error.strerror}. Check the path.") from None
        except UserError:
            raise UserError(f"{path} is {_NOT_A_MODEL}") from None

    def encode(self, line: str) -> list[str]:
        """Cut a line into pieces. Characters that the model has never seen stay as text. Thread-safe."""
        return self._encode(clean(line))

    def fairseq_options(self) -> dict[str, str]:
        """The options that make fairseq segment with this model, which its `from_pretrained` finds by `filename`."""
        if self.marking is Marking.SENTENCEPIECE:
            return {"bpe": "sentencepiece", "sentencepiece_model": self.filename}
        if self.marking is Marking.BYTES:
            return {"bpe": BYTE_MERGES, "bpe_merges": self.filename}
        return {"bpe": "subword_nmt", "bpe_codes": self.filename}

    def __reduce__(self) -> tuple[type[Subwords], tuple[bytes]]:
        return type(self), (self.model,)


def learn(kind: str, files: Iterable[str | Path], size: int, output: str | Path) -> None:
    """Learn one BPE model from all `files`: up to `size` pieces for sentencepiece, `size` merges for subword-nmt."""
    learners = {"sentencepiece": _learn_sentencepiece, "subword-nmt": _learn_subword_nmt}
    if kind not in learners:
        raise UserError(f"there is no subword kind {kind!r}. Choose {' or '.join(learners)}.")
    if size < 1:
        raise UserError(f"the subword size must be positive, but it is {size}. Try 8000.")
    texts = [read_lines(file) for file in files]
    with open_output(output) as stream:
        # BPE never merges across a space, so word counts are all it needs, however large the corpus.
        counts = Counter(word for text in texts for line in text for word in line.split())
        if not counts:
            raise UserError("there is no text to learn subwords from. Name files that are not empty.")
        stream.write(learners[kind](counts, size))


def _sentencepiece_encoder(model: bytes) -> Callable[[str], list[str]]:
    try:
        processor = SentencePieceProcessor(model_proto=model)
    except RuntimeError, ValueError:
        raise UserError(f"the subword model is {_NOT_A_MODEL}") from None
    return lambda line: list(processor.encode_as_pieces(line))


def _merges(model: bytes) -> tuple[str, list[str]]:
    """A file of merges as text, and its lines without the header."""
    codes = model.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").rstrip("\n")
    merges = codes.split("\n")[codes.startswith(("#version: 0.1", "#version: 0.2")) :]
    if any(merge.startswith("#version: ") or merge.strip(" ").count(" ") != 1 for merge in merges):
        # Checked here, because subword-nmt would exit the process.
        raise UserError(f"the subword model is {_NOT_A_MODEL}")
    return codes, merges


def byte_level_symbols(model: bytes) -> list[str]:
    """All that byte-level merges can make, in the order in which GPT-2 numbers it."""
    return [*BYTE_SYMBOLS, *(merge.replace(" ", "") for merge in _merges(model)[1])]


def _byte_level_encoder(model: bytes) -> Callable[[str], list[str]]:
    numbers = {symbol: number for number, symbol in enumerate(byte_level_symbols(model))}
    tokenizer = Tokenizer(models.BPE(numbers, [(a, b) for a, b in map(str.split, _merges(model)[1])]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    return lambda line: tokenizer.encode(line).tokens


def _subword_nmt_encoder(model: bytes) -> Callable[[str], list[str]]:
    codes, merges = _merges(model)
    bpe = BPE(io.StringIO(codes), merges=len(merges))

    def encode(line: str) -> list[str]:
        pieces: list[str] = []
        for word in line.split():
            pieces += bpe.segment_tokens([word])
            if pieces[-1].endswith(CONTINUATION):  # text that ends in "@@" would swallow the next word
                pieces[-1:] = [pieces[-1][:-1] + CONTINUATION, "@"]
        return pieces

    return encode


def _learn_sentencepiece(counts: Counter[str], size: int) -> bytes:
    model = io.BytesIO()
    try:
        SentencePieceTrainer.train(
            sentence_iterator=(f"{word}\t{count}" for word, count in counts.items()),
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",  # the default would rewrite "m²" and "…" in every output
            max_sentence_length=1 << 15,  # bytes in a "word", which is a whole line in a script without spaces
            num_threads=1,
            minloglevel=2,
        )
    except (RuntimeError, ValueError) as error:
        smallest = len(set("".join(counts))) + 4  # with "▁", <unk>, <s> and </s>
        if size < smallest:
            raise UserError(f"{size} pieces cannot cover this text's characters. Give {smallest} or more.") from None
        raise UserError(f"sentencepiece cannot learn from this text ({error}). Try subword-nmt.") from None
    return model.getvalue()


def _learn_subword_nmt(counts: Counter[str], size: int) -> bytes:
    if all(len(word) == 1 for word in counts):  # the library needs one pair to start from
        return _CODES_HEADER.encode()
    codes = io.StringIO()
    with redirect_stderr(io.StringIO()):
        learn_bpe((f"{word} {count}" for word, count in counts.items()), codes, size, is_dict=True)
    return codes.getvalue().encode()
