"""Choose the best units of a text within a budget: Eq. 8 on text, with the controls that users have over it."""

from collections.abc import Collection, Sequence


def best_units(
    scores: Sequence[float],
    sizes: Sequence[int],
    budget: int,
    *,
    worthwhile: int | None = None,
    required: Collection[int] = (),
) -> list[int]:
    """Return the units to keep, in order: those `required`, and at least one unless the budget is 0.

    Without a `worthwhile` size at which to stop early, the budget is filled: a unit that does not fit is passed over.
    """
    kept = set(required)
    room = min(budget, budget if worthwhile is None else worthwhile)
    spare = budget - sum(sizes[unit] for unit in kept)
    for unit in sorted(range(len(scores)), key=lambda unit: -scores[unit]):
        room -= sizes[unit]
        if worthwhile is not None and room < 0 and kept:
            break
        if unit not in kept and (sizes[unit] <= spare or (budget and not kept)):
            kept.add(unit)
            spare -= sizes[unit]
    return sorted(kept)
