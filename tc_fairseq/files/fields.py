"""The fields of a data set's records, checked, so that a malformed record is named."""

from collections.abc import Sequence
from typing import Any

from tc_fairseq.errors import UserError

MAX_TEXT_CHARACTERS = 1 << 20

_KINDS = {str: "text", int: "a whole number", list: "a list", dict: "an object"}


def field[T](record: Any, key: str, kind: type[T], where: str) -> T:
    """`where` names the file and the record."""
    if not isinstance(record, dict) or key not in record:
        raise UserError(f'{where}: there is no "{key}". Mend the record, or check that the file is of this task.')
    return checked(record[key], kind, f'{where}: "{key}"')


def checked[T](value: Any, kind: type[T], name: str) -> T:
    if kind is int and isinstance(value, float) and value.is_integer():  # as pandas writes a column with gaps
        value = int(value)
    if type(value) is not kind:
        raise UserError(f"{name} must be {_KINDS[kind]}, but is {value!r:.40}. Mend it.")
    if isinstance(value, str) and len(value) > MAX_TEXT_CHARACTERS:
        raise UserError(f"{name} has {len(value):,} characters, and the limit is {MAX_TEXT_CHARACTERS:,}. Split it.")
    return value


def check_ids(examples: Sequence[Any], path: object) -> None:
    """Predictions are filed by id, so each example needs its own."""
    if not examples:
        raise UserError(f"{path} holds no examples. Name a data set in its original layout.")
    seen = set()
    for example in examples:
        if example.id in seen:
            raise UserError(f"{path}: the id {example.id} occurs twice. Give each example its own.")
        seen.add(example.id)


def check_labelled(examples: Sequence[Any], path: object) -> None:
    for example in examples:
        if example.gold is None:
            raise UserError(f"{path}, example {example.id}: the right answer is not given. Name a labelled set.")
