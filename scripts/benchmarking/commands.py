"""Wall time of what users type, start-up included, on a small and on a large input."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

from benchmarking import t5
from benchmarking.compressors import LLMLINGUA, RECIPE
from benchmarking.measuring import PLUGIN, Run, command, print_table
from tc_fairseq.files.lines import read_lines, write_lines

SIZES = (10, 10_000)


def every_interface(work: Path, scratch: Path) -> None:
    models, spm = work / "models", work / "subwords/translator"
    for size in SIZES:
        text = scratch / f"{size}.en"
        write_lines(text, islice(read_lines(work / "text/translation/train.en"), size))
        command("tc-fairseq", "subwords", "apply", spm, "-i", text, "-o", f"{text}.spm.en")
        dictionary = work / "bin/translation/dict.en.txt"
        binary = ["--only-source", "--testpref", f"{text}.spm", "--destdir", f"{text}.bin", "-s", "en", "-t", "de"]
        command("fairseq-preprocess", *binary, "--srcdict", dictionary)
        Path(f"{text}.bin/dict.de.txt").write_bytes(dictionary.read_bytes())

    plain = ["--user-dir", PLUGIN, "--task", "compression_aided_translation", "--path", models / "plain/model.pt"]
    live = ["--bpe", "sentencepiece", "--sentencepiece-model", spm, "--buffer-size", 2000, "--batch-size", 256]
    api = "import sys, tc_fairseq; tc_fairseq.load(sys.argv[1]).translate(open(sys.argv[2]))"

    def tc(*arguments: object) -> Callable[[Path], Run]:
        return lambda text: command("tc-fairseq", *arguments, "-i", text, "-o", scratch / "output")

    int8 = "--precision", "int8"
    trained = work.parent / RECIPE / "models/itc_pretrained", models / "compressor", models / "itc_compressor"
    interfaces: dict[str, Callable[[Path], Run]] = {
        "`tc-fairseq translate plain`": tc("translate", models / "plain"),
        "The same in int8": tc("translate", models / "plain", *int8),
        "`tc-fairseq translate` t5-small, int8": tc("translate", t5.MODEL, "--pair", "en-de", *int8),
        "`tc-fairseq compress` LLMLingua-2, int8": tc("compress", LLMLINGUA, *int8),
        **{
            f"`tc-fairseq compress {path.name}`, int8": tc("compress", path, *int8) for path in trained if path.exists()
        },
        "`tc_fairseq.load(plain).translate`": lambda text: command("python", "-c", api, models / "plain", text),
        "`fairseq-generate`": lambda text: command("fairseq-generate", f"{text}.bin", *plain, "--lenpen", 0.6),
        "`fairseq-interactive --batch-size 256`": lambda text: command(
            "fairseq-interactive",
            models / "plain",
            "-s",
            "en",
            "-t",
            "de",
            *plain,
            *live,
            "--lenpen",
            0.6,
            "--input",
            text,
        ),
        "`tc-fairseq score bleu`": lambda text: command("tc-fairseq", "score", "bleu", "--ref", text, "--hyp", text),
        "`tc-fairseq score rouge`": lambda text: command("tc-fairseq", "score", "rouge", "--ref", text, "--hyp", text),
    }
    rows = (
        [
            name,
            *(
                f"{run.seconds:.1f} s, {run.megabytes:,.0f} MB"
                for run in (interface(scratch / f"{n}.en") for n in SIZES)
            ),
        ]
        for name, interface in interfaces.items()
    )
    print_table("Commands, start-up included", ["Interface", *(f"{size:,} lines" for size in SIZES)], rows)
    print(f"`tc-fairseq --help` takes {command('tc-fairseq', '--help').seconds:.2f} s.\n")
