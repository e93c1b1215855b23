"""Check what a compressor wrote against what it read. A model may reword, but not break a number, address or name."""

import re
from collections.abc import Sequence

from tc_fairseq.text.units import CURRENCIES, NUMBER

_CORE = re.compile(rf"(?:(?<!\w)[-+−](?=[\d{CURRENCIES}]))?[\w<{CURRENCIES}](?:.*[\w>%‰{CURRENCIES}])?")
_FRAGILE = re.compile(rf"[\d{CURRENCIES}]|\w[-.@/:&]+\w|<unk>")
_SUFFIX = re.compile(r"(?<=\d)-[^\W\d].*|-(?:\w+ed|born|run|era|area|style)")  # as in "30-year-old", "London-based"
_PIECE = re.compile(r"[^\W_]+")
STEM_LETTERS = 4  # "Syrian" may stand for "Syria"


def repairs(source: Sequence[str], output: Sequence[str]) -> dict[int, int | None]:
    """For each unit of `output` that is broken, the unit of `source` that it is a part of, or None if it is made up."""
    cores, written = list(map(_core, source)), list(map(_core, output))
    places: dict[str, list[int]] = {}
    for place, core in enumerate(cores):
        places.setdefault(core, []).append(place)
    fragile = [place for place, core in enumerate(cores) if _FRAGILE.search(core)]
    numbers = {number for unit in source for number in _numbers(unit)}

    found: dict[int, int | None] = {}
    for index, (unit, core) in enumerate(zip(output, written, strict=True)):
        # Where the source has the unit before this one, or the one after it, there this one should stand too.
        expected = {place + 1 for place in places.get(written[index - 1], ())} if index else {0}
        expected |= {place - 1 for following in written[index + 1 : index + 2] for place in places.get(following, ())}
        expected = {place for place in expected if 0 <= place < len(cores)}
        if not core or expected.intersection(places.get(core, ())):
            continue
        if (restored := found.get(index - 1)) is not None and cores[restored].endswith(core):
            found[index] = None  # the rest of a unit that is whole again
            continue
        wholes = [place for place in (expected if "<unk>" in core else fragile) if _is_part(core, cores[place])]
        if in_context := expected.intersection(wholes):
            found[index] = min(in_context)
        elif core in places:
            continue
        elif "<unk>" in core or not numbers.issuperset(_numbers(unit)) or re.fullmatch(f"[{CURRENCIES}]", core):
            same_digits = (place for place in fragile if _digits(cores[place]) == _digits(core) != "")
            found[index] = next(same_digits, None)
        elif wholes and len(core) > 2 and (unit[0].isupper() or _FRAGILE.search(core)) and not core.isdigit():
            found[index] = wholes[0]
    return found


def has_new_name(source: str, sentence: str) -> bool:
    """Whether a sentence capitalises a word, other than its first, that the source lacks even as a stem."""
    stems = {piece[:STEM_LETTERS] for piece in _PIECE.findall(source.casefold())}
    names = re.findall(r"(?<=[\w,] )[^\W\d_]{3,}", sentence)
    return any(name.istitle() and name.casefold()[:STEM_LETTERS] not in stems for name in names)


def _core(unit: str) -> str:
    """Without case, spaces, a possessive, and the punctuation around it."""
    match = _CORE.search(unit.casefold().replace("@-@", "-").replace(" ", ""))
    return re.sub("['’]s$", "", match[0]) if match else ""


def _numbers(unit: str) -> list[str]:
    return [number.casefold().replace(" ", "") for number in NUMBER.findall(unit)]


def _digits(core: str) -> str:
    return "".join(filter(str.isdigit, core))


def _is_part(part: str, whole: str) -> bool:
    if part == whole or (whole.startswith(part) and _SUFFIX.fullmatch(whole, len(part))):
        return False
    if "<unk>" in part:
        return all(known in whole for known in part.split("<unk>"))
    return part in whole if _FRAGILE.search(part) else bool(re.search(rf"(?<!\w){re.escape(part)}(?!\w)", whole))
