"""The commands that make and run compressors and translators."""

from tc_fairseq.cli import export, models

COMMANDS = [models.compress, models.translate, export.export]
