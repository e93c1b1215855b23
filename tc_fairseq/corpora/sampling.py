"""A reader's sets: a validation set that is held out of the training set, and samples of a chosen size."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple


class Sizes(NamedTuple):
    """0 is all that there is."""

    train: int
    valid: int
    test: int


def grouped[T](examples: Sequence[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for example in examples:
        groups[key(example)].append(example)
    return groups


def held_out[T](
    examples: Sequence[T], sizes: Sizes, passage: Callable[[T], str], like_test: Callable[[T], bool] = bool
) -> dict[str, list[T]]:
    """The two sets share no passage. Validation takes first the passages that have an example `like_test`."""
    groups = list(grouped(examples, passage).values())
    random.Random(1).shuffle(groups)
    valid, taken = list[T](), set()
    for index in sorted(range(len(groups)), key=lambda index: not any(map(like_test, groups[index]))):
        if len(valid) < min(sizes.valid or len(examples), max(1, len(examples) // 10)):
            valid += groups[index]
            taken.add(index)
    train = [example for index, group in enumerate(groups) if index not in taken for example in group]
    return {"train": train[: sizes.train or None], "valid": valid}


def sampled[T](examples: list[T], size: int) -> list[T]:
    if not 0 < size < len(examples):
        return examples
    return [examples[index] for index in sorted(random.Random(1).sample(range(len(examples)), size))]
