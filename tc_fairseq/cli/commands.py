"""The commands that make and run compressors and translators."""

from collections.abc import Callable

from tc_fairseq.cli import export, importing, inspect, models, prepare, report

COMMANDS: list[Callable[..., None]] = [
    models.compress,
    models.translate,
    inspect.inspect,
    export.export,
    importing.import_bart,
    importing.import_translator,
    prepare.prepare,
    report.report,
]
