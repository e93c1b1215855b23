"""The commands that make and run compressors and translators."""

from collections.abc import Callable

from tc_fairseq.cli import compress, export, importing, inspect, prepare, report, translate

COMMANDS: list[Callable[..., None]] = [
    compress.compress,
    translate.translate,
    inspect.inspect,
    export.export,
    importing.import_bart,
    importing.import_compressor,
    importing.import_translator,
    prepare.prepare,
    report.report,
]
