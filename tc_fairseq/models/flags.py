"""Additions to fairseq's parser, so that a flag either takes effect or is refused."""

from argparse import SUPPRESS, Action, ArgumentError, ArgumentParser, Namespace, _StoreAction
from contextlib import suppress
from typing import Any

from fairseq.dataclass.utils import gen_parser_from_dataclass
from fairseq.models.transformer import TransformerConfig

from tc_fairseq.errors import UserError


class _Noted(_StoreAction):
    def __call__(self, parser: ArgumentParser, namespace: Namespace, value: Any, flag: str | None = None) -> None:
        super().__call__(parser, namespace, value, flag)
        namespace.given_flags = f"{getattr(namespace, 'given_flags', None) or ''} {self.dest}".strip()


def note_given_flags(parser: ArgumentParser) -> None:
    """Have the task's `given_flags` list the flags on the command line: fairseq's own hide that behind defaults."""
    for action in parser._actions:
        if type(action) is _StoreAction:
            action.__class__ = _Noted


class _Refused(Action):
    def __call__(self, parser: ArgumentParser, namespace: Namespace, value: Any, flag: str | None = None) -> None:
        if self.nargs == 0 or value != self.const:  # as in `--encoder-layerdrop 0`, which asks for nothing
            raise UserError(f"{flag} is an option of stock's transformer that tc_fairseq's models lack. Leave it out.")


def refuse_stock_flags(parser: ArgumentParser) -> None:
    """Those of stock's `transformer` that `parser` lacks. Without this they would look like typing errors."""
    parser.add_argument("--relu-dropout", dest="activation_dropout", type=float, default=SUPPRESS, help=SUPPRESS)
    stock = ArgumentParser(add_help=False)
    gen_parser_from_dataclass(stock, TransformerConfig(), with_prefix="")
    for action in stock._actions:
        like_stock: Any = {"nargs": action.nargs, "type": action.type, "const": action.default}
        with suppress(ArgumentError):  # one that we have
            parser.add_argument(
                action.option_strings[0], action=_Refused, default=SUPPRESS, help=SUPPRESS, **like_stock
            )
