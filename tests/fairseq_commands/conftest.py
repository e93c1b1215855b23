"""A tiny corpus, and models trained on it when a test first asks for them."""

import functools
import random

import pytest
from commands import fairseq, tc, train

from tc_fairseq.files.lines import read_lines, write_lines
from tc_fairseq.text import subwords

NOUNS, FILLERS = ["cat", "dog", "elephant", "fox", "giraffe", "hen"], ["old", "red", "tiny", "wonderful"]
LINES = {"train": 203, "valid": 11, "test": 11}  # no multiples of 8, which fairseq-fixed would round down to


class Workspace:
    """`en` is translated to `de` and compressed to `cmp`. Binary data is in `translation` and `compression`."""

    def __init__(self, root):
        self.root = root
        rng = random.Random(1)
        for split, count in LINES.items():
            sentences = [rng.choices(NOUNS + FILLERS, k=rng.randint(1, 9)) for _ in range(count)]
            sentences[3] = []
            write_lines(root / f"{split}.en", map(" ".join, sentences))
            write_lines(root / f"{split}.de", (" ".join(words).upper() for words in sentences))
            write_lines(root / f"{split}.cmp", (" ".join(w for w in words if w in NOUNS) for words in sentences))
        subwords.learn("sentencepiece", [root / "train.en", root / "train.de"], 110, root / "spm")
        subwords.learn("subword-nmt", [root / "train.en"], 20, root / "codes")
        self.binarise("translation", "spm", "en", "de", "--joined-dictionary")
        dictionary = ["--srcdict", root / "translation/dict.en.txt"]
        self.binarise("compression", "spm", "en", "cmp", "--joined-dictionary", *dictionary)
        self.binarise("own_vocabulary", "codes", "en", "cmp", "--joined-dictionary")
        self.binarise("translation/compressions", "spm", "cmp", None, *dictionary)
        self.binarise("all", "spm", "en", None, *dictionary)

    def __truediv__(self, name):
        return self.root / name

    def lines(self, name):
        return list(read_lines(self.root / name))

    def binarise(self, name, model, source, target, *more):
        """Without a target, there are no language options at all, as the README has it for compressions."""
        text = self.root / f"segmented.{model.partition('/')[0]}"
        text.mkdir(exist_ok=True)
        options = ["-s", source, "-t", target] if target else ["--only-source"]
        for split in LINES:
            for side in filter(None, [source, target]):
                tc("subwords", "apply", self / model, "-i", self / f"{split}.{side}", "-o", text / f"{split}.{side}")
            options += [f"--{split}pref", text / (split if target else f"{split}.{source}")]
        fairseq("preprocess", *options, "--destdir", self / name, *more)

    @functools.cache  # noqa: B019
    def model(self, name):
        """The model folder of a system. Its checkpoints are in `checkpoints/NAME`."""
        data, arch, *options = {
            "compressor": ["own_vocabulary", "etc_compressor"],
            "denoiser": ["all", "etc_compressor"],
            "itc_compressor": ["compression", "itc_compressor"],
            "plain": ["translation", "transformer_plain"],
            "bbf": ["translation", "transformer_bbf"],
            "itc": ["translation", "itc_transformer", "--warm-start", "itc_compressor"],
            "etc_joint": ["translation", "etc_joint_transformer", "--compressor", "compressor"],
        }[name]
        options[1:] = map(self.model, options[1:])
        save_dir, rarely = self / f"checkpoints/{name}", ["--validate-interval", 99, "--save-interval", 99]
        train(self / data, f"{arch}_small", save_dir, "--save-interval-updates", 20, *rarely, *options, updates=60)
        bundled = ["--compressor", self.model("compressor")] if name == "bbf" else []
        model = self / ("codes" if data == "own_vocabulary" else "spm")
        tc("export", save_dir, "-o", self / f"models/{name}", "--subwords", model, *bundled)
        return self / f"models/{name}"

    def checkpoint(self, name):
        self.model(name)
        return self / f"checkpoints/{name}/checkpoint_last.pt"


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("work space"))
