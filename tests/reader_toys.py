"""Tiny random encoders, built without a hub, and data sets that they can learn in a few updates."""

import json
import random

from commands import NAT, fairseq, records, tc

WORDS = ["the", "a", "cat", "dog", "bird", "sees", "likes", "old", "small", "tree", "what", "who", "is", "there"]
COLOURS = ["red", "blue", "green"]
LABELS = ["entailment", "neutral", "contradiction"]
TASKS = ["span_reading", "choice_reading", "entailment"]
FILES = {"span_reading": "valid.json", "choice_reading": "valid.jsonl", "entailment": "valid.jsonl"}
SCORERS = {"span_reading": "squad", "choice_reading": "race", "entailment": "mnli"}
MANNERS = {
    "none": [],
    "etc_pipeline": ["--manner", "etc_pipeline", "--compressor", "lead"],
    "itc": ["--manner", "itc", *NAT],
}


def tokenizer(kind):
    import transformers
    from tokenizers.pre_tokenizers import ByteLevel

    letters, words = [*"abcdefghijklmnopqrstuvwxyz.?é"], [*WORDS, *COLOURS]
    if kind == "albert":
        pieces = ["<pad>", "<unk>", "[CLS]", "[SEP]", "[MASK]", "▁", *letters, *(f"▁{word}" for word in words)]
        return transformers.AlbertTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    if kind == "roberta":
        merges = sorted({(f"Ġ{word}"[:n], f"Ġ{word}"[n]) for word in words for n in range(1, len(word) + 1)})
        pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet()), *map("".join, merges)]
        return transformers.RobertaTokenizer(vocab={piece: n for n, piece in enumerate(pieces)}, merges=merges)
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters), *words]
    return transformers.BertTokenizer(vocab={piece: n for n, piece in enumerate(dict.fromkeys(pieces))})


def save_encoder(folder, kind="bert", *, head="AutoModel", width=32):
    import torch
    import transformers

    pieces = tokenizer(kind)
    shape = {"hidden_size": width, "intermediate_size": width, "num_attention_heads": 2, "num_hidden_layers": 1}
    own = {
        "albert": {"embedding_size": width // 2},
        "electra": {"embedding_size": width // 2},
        "roberta": {"type_vocab_size": 1},
        "distilbert": {"hidden_dim": width},
    }.get(kind, {})
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(pieces),
        max_position_embeddings=66,
        pad_token_id=pieces.pad_token_id,
        initializer_range=0.1,
        **shape,
        **own,
    )
    torch.manual_seed(1)
    getattr(transformers, head).from_config(config).save_pretrained(folder)
    pieces.save_pretrained(folder)
    return folder


def sentence(rng, words=6):
    return " ".join(rng.choices(WORDS, k=rng.randint(words // 2, words)))


def squad(rng, count):
    """The answer is the passage's colour, if it has one."""
    paragraphs = []
    for number in range(count):
        before, colour = sentence(rng, 10) + " ", rng.choice([*COLOURS, ""])
        answers = [{"text": colour, "answer_start": len(before)}] if colour else []
        question = {"id": f"q{number}", "question": "what is there?", "answers": answers}
        paragraphs.append({"context": f"{before}{colour} {sentence(rng, 10)}.", "qas": [question]})
    return [{"data": [{"paragraphs": paragraphs}]}]


def race(rng, count):
    """The right option is the colour."""
    passages = []
    for number in range(count):
        options, right = rng.sample(WORDS, 4), rng.randrange(4)
        options[right] = rng.choice(COLOURS)
        question = {"questions": ["what is there?"], "options": [options], "answers": ["ABCD"[right]]}
        passages.append(
            {"id": f"{rng.choice(['middle', 'high'])}{number}.txt", "article": sentence(rng, 12), **question}
        )
    return passages


def mnli(rng, count):
    """The hypothesis's colour tells the label."""
    kinds = rng.choices(range(3), k=count)
    return [
        {"sentence1": sentence(rng), "sentence2": f"{sentence(rng, 4)} {COLOURS[kind]}", "gold_label": LABELS[kind]}
        for kind in kinds
    ]


def write_json_lines(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(value) + "\n" for value in values))
    return path


def write_sets(folder):
    """A folder for each task. The sizes are no multiples of 8."""
    rng = random.Random(1)
    for split, count in (("train", 203), ("valid", 43)):
        for task, make in zip(TASKS, (squad, race, mnli), strict=True):
            write_json_lines(folder / task / FILES[task].replace("valid", split), make(rng, count))
        pairs = [(sentence(rng), " ".join(rng.sample(COLOURS, 2)), sentence(rng)) for _ in range(count)]
        (folder / "reader_compression").mkdir(exist_ok=True)
        (folder / f"reader_compression/{split}.src").write_text("".join(" ".join(pair) + "\n" for pair in pairs))
        (folder / f"reader_compression/{split}.tgt").write_text("".join(pair[1] + "\n" for pair in pairs))
    return folder


def reader_training(sets, task, save_dir, *more, updates=2):
    schedule = ["--batch-size", 16, "--lr", 5e-3, "--optimizer", "fused_adamw", "--max-update", updates]
    quiet = ["--num-workers", 0, "--log-format", "json", "--log-interval", 1, "--no-epoch-checkpoints"]
    rarely = ["--save-interval", 1000, "--validate-interval", 1000, "--precision", "float32"]
    return [
        sets / task,
        "--arch",
        "aided_reader",
        "--task",
        task,
        "--save-dir",
        save_dir,
        *schedule,
        *quiet,
        *rarely,
        *more,
    ]


def train_reader(*arguments, **options):
    """Return the JSON records of the log."""
    return records(fairseq("train", *reader_training(*arguments, **options)))


def tc_json(*arguments):
    return json.loads("\n".join(tc(*arguments)))
