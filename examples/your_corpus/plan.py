"""Check a corpus, and fit the recipe to it. The plan is told on standard error, and printed as bash assignments."""

import argparse
import math
import sys
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

lazy from tokenizers import Tokenizer

from tc_fairseq.corpora.own_text import languages_of, read_split
from tc_fairseq.errors import UserError
from tc_fairseq.reports.systems import Systems
lazy from tc_fairseq.pretrained.families import check_translator
lazy from tc_fairseq.pretrained.hugging_face import Repository

BYTES_A_SUBWORD = 4
BATCH_FILL = 2 / 3  # the share of --max-tokens that is text, and not padding
SMALL_CORPUS = 100_000  # tokens, or about 5,000 short pairs
SAMPLE_LINES = 2000
MOST_UNKNOWN = 0.05  # of the source's characters, for a compressor that can read it
LEAST_MERGES = 500
MOST_UPDATES_UNSAVED = 2000
MANY_PASSES = 15  # from which a model needs more dropout
COMPRESSED_TOKENS_A_SECOND = 1500
START_UP_SECONDS = 30  # of one system's commands


@dataclass(frozen=True)
class Training:
    passes: int
    least_updates: int
    saves: int
    # Tokens a second, of `plain` on two cores in float32.
    training_speed: int
    translation_speed: int


FROM_SCRATCH = Training(passes=30, least_updates=300, saves=20, training_speed=3000, translation_speed=3000)
TINY_MODELS = Training(passes=20, least_updates=300, saves=10, training_speed=8000, translation_speed=6000)
FINE_TUNING = Training(passes=3, least_updates=50, saves=3, training_speed=300, translation_speed=200)


@dataclass
class Split:
    pairs: int = 0
    source_bytes: int = 0
    target_bytes: int = 0
    characters: set[str] = field(default_factory=set)
    test_sources: set[str] = field(default_factory=set)  # those that it holds

    @property
    def tokens(self) -> int:
        """Roughly those of the longer side, by which fairseq fills a batch."""
        return max(self.source_bytes, self.target_bytes) // BYTES_A_SUBWORD + self.pairs


def measure(data: Path, languages: list[str]) -> dict[str, Split]:
    tested = {source for source, _ in read_split(data, "test", languages) if source}
    splits = {name: Split() for name in ("test", "valid", "train")}
    for name, split in splits.items():
        for source, target in read_split(data, name, languages):
            split.pairs += 1
            split.source_bytes += len(source.encode())
            split.target_bytes += len(target.encode())
            split.characters.update(source, target)
            if source in tested:
                split.test_sources.add(source)
        if not (split.source_bytes and split.target_bytes):
            raise UserError(f"the {name} files in {data} hold no pair of lines. Each of the three sets needs text.")
    return splits


def subwords_for(train: Split, most: int) -> int:
    """As a text's distinct words do, they grow with the root of its length. Every character must be among them."""
    wanted = round(3 * math.sqrt(train.source_bytes + train.target_bytes), -2)
    return max(min(int(wanted), most), len(train.characters) + LEAST_MERGES)


def training_for(train: Split, args: argparse.Namespace) -> Training:
    if args.translator:
        return FINE_TUNING
    return TINY_MODELS if args.may_shrink and train.tokens < SMALL_CORPUS else FROM_SCRATCH


def updates_for(train: Split, training: Training, *, batch: int, most: int) -> int:
    """`batch` is the tokens of text in one update."""
    return min(max(training.passes * train.tokens // batch, training.least_updates), most)


def unknown_share(model: str, lines: list[str]) -> float:
    """The share of the characters that the model's tokeniser has no token for."""
    try:
        tokenizer = Tokenizer.from_file(str(Repository(model).file("tokenizer.json")))
    except UserError as error:
        cure = "Give that folder as --compressor. --systems plain,bbf_unsupervised needs no download."
        raise UserError(f"{error} {cure}") from None
    unknown = sum(
        end - start
        for line in tokenizer.encode_batch(lines)
        for token, (start, end) in zip(line.tokens, line.offsets, strict=True)
        if token == tokenizer.model.unk_token
    )
    return unknown / sum(len(line.replace(" ", "")) for line in lines)


def choose_compressor(args: argparse.Namespace, languages: list[str]) -> str:
    """The model to import, or none if one is to be trained."""
    if args.compressor:
        return str(args.compressor)
    sources = [source for source, _ in islice(read_split(args.data, "train", languages), SAMPLE_LINES)]
    if (share := unknown_share(args.default_compressor, sources)) > MOST_UNKNOWN:
        tell(f"{args.default_compressor} cannot read {share:.0%} of the source's characters.")
        return ""
    return str(args.default_compressor)


def seconds_for(
    splits: dict[str, Split], training: Training, *, trained_tokens: int, costs: list[float], compressors: list[str]
) -> float:
    """`costs` has each translator's time as a multiple of `plain`'s. A compressor without a name has to be trained."""
    plain = trained_tokens / training.training_speed + splits["test"].tokens / training.translation_speed
    compressing = sum(split.tokens for split in splits.values()) / COMPRESSED_TOKENS_A_SECOND
    denoising = compressors.count("") * 1.5 * trained_tokens / max(training.training_speed, FROM_SCRATCH.training_speed)
    starting = (len(costs) + len(compressors) + 1) * START_UP_SECONDS
    return sum(costs) * plain + len(compressors) * compressing + denoising + starting


def duration(seconds: float) -> str:
    for unit, size in ("days", 86400), ("hours", 3600):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(2, seconds / 60):.0f} minutes"


def tell(line: str) -> None:
    print(line, file=sys.stderr)


def plan(args: argparse.Namespace) -> dict[str, object]:
    languages = languages_of(args.data, args.pair)
    if args.translator:
        check_translator(args.translator, pair=args.pair)
    splits = measure(args.data, languages)
    train, batch = splits["train"], math.ceil(args.batch * BATCH_FILL)
    training = training_for(train, args)
    subwords = subwords_for(train, args.most_subwords)
    updates = args.updates or updates_for(train, training, batch=batch, most=args.most_updates)
    passes = updates * batch / train.tokens

    table = Systems(Path(__file__).parent)
    needed = {table[name].get("compressor") or table[name].get("teacher") or name for name in args.systems}
    compressors = {"compressor": choose_compressor(args, languages)} if "compressor" in needed else {}
    if "itc_pretrained" in args.systems and not compressors["compressor"]:
        raise UserError("itc_pretrained needs a word scorer that reads the source. Name one with --compressor.")
    if "compressor_unsupervised" in needed:
        compressors["compressor_unsupervised"] = ""
    costs = [float(table[name].get("cost", 1)) for name in args.systems if "arch" in table[name]] * args.seeds
    seconds = seconds_for(
        splits, training, trained_tokens=updates * batch, costs=costs, compressors=list(compressors.values())
    )

    tell(
        f"Pairs: {train.pairs:,} to train on, {splits['valid'].pairs:,} to validate, {splits['test'].pairs:,} to test."
    )
    if train.test_sources:
        tell(f"Warning: the training set holds {len(train.test_sources):,} of the test sources, which inflates scores.")
    scratch = f"{'tiny, ' * (training is TINY_MODELS)}from scratch, with up to {subwords:,} subwords"
    start = f"from {args.translator}" if args.translator else scratch
    tell(f"Translators: {start}; {updates:,} updates, or about {passes:,.1f} passes over the training set.")
    if not args.updates and updates == args.most_updates:
        tell("That is the profile's limit. To train for longer, give a larger --profile, or --updates.")
    for system, model in compressors.items():
        tell(f"{system.capitalize()}: {model or 'trained on the source text, without pairs'}.")
    size = {FINE_TUNING: "t5-small's size", FROM_SCRATCH: "the cpu profile's size", TINY_MODELS: "this size"}[training]
    tell(f"Time: about {duration(seconds)} on two CPU cores for models of {size}, without downloads.\n")
    return {
        "TRANSLATOR_SUBWORDS": subwords,
        "UPDATES": updates,
        "WARMUP": max(1, min(updates // 5, args.most_warmup)),
        "SAVE_EVERY": max(1, min(updates // training.saves, MOST_UPDATES_UNSAVED)),
        "TINY": int(training is TINY_MODELS),
        "MANY_PASSES": int(passes >= MANY_PASSES and training is not TINY_MODELS),
        "IMPORTS_COMPRESSOR": int(bool(compressors.get("compressor"))),
        "TRAINS_COMPRESSOR": int(compressors.get("compressor") == ""),
    }


def arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("pair")
    parser.add_argument("--systems", nargs="*", required=True)
    for name in ("seeds", "batch", "updates", "most-updates", "most-warmup", "most-subwords"):
        parser.add_argument(f"--{name}", type=int, required=True)
    for name in ("translator", "compressor", "default-compressor"):
        parser.add_argument(f"--{name}", required=True)
    parser.add_argument("--may-shrink", action="store_true", help="a small corpus may get tiny models")
    return parser.parse_args(words)


def main() -> None:
    try:
        print(*(f"{name}={value}" for name, value in plan(arguments(sys.argv[1:])).items()))
    except UserError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
