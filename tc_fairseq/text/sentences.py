"""Where the sentences of a paragraph end, in raw or in tokenised text."""

import re
from collections.abc import Sequence
from itertools import pairwise

from tc_fairseq.text.units import UNSPACED, Span, word_spans

_FINAL = re.compile(r"(.*)[.!?。！？؟।][\"'”“’»)\]」』）]*")
_CLOSING = re.compile(r"''|[”’»)\]]")  # which tokenised text sets apart
_ABBREVIATION = re.compile(
    rf"(?:.*[^\w'’])?(?:[^\W\d{UNSPACED}]|\.+"  # an initial, the end of "U.S.", or an ellipsis
    r"|Mrs?|Ms|Messrs|Dr|Prof|Ste?|Mt|Ft|Sens?|Reps?|Gov|Pres|Gen|Lt|Col|Capt|Sgt|Maj|Cpl|Pvt|Pfc|Spc|Adm|Cmdr|Brig|Det"
    r"|Supt|Insp|Const|Atty|Rev|Fr|Hon|vs?|Vs|Inc|Corp|Co|Cos|Ltd|Pty|Pte|Plc|Bros|Dept|Univ|Assn|Jr|Sr|Ph\.D|cf"
    r"|Mme|Mlle|MM|Sra|Hr|Hrn|Dipl|Ing|bzw|ca|vgl|ggf|evtl|inkl|sog|Mio|Mrd)"
)
_BEFORE_NUMBER = re.compile(
    r"\W*(?:[Nn]os?|Nr|R[st]|Ps|Hwy|Ch|Sec|Art|Abs|Vol|Fig|pp|approx|Jan|Feb|Mar|Apr|Ju[nl]|Aug|Sept?|Oct|Nov|Dec)"
)
_REPORTED = re.compile(r"""(?<!\S)(?:``|["“])(?:(?!''|``)[^"“”])*,(?:''|["”])""")
_BEFORE_ORDINAL = re.compile("(?i)am|im|vom|zu[mr]|beim|d(?:er|ie|as|en|em|es)|")  # in German, or a list's number


def sentence_ends(words: Sequence[str]) -> list[int]:
    """The numbers of words after which a sentence is complete."""
    ends = []
    for index, word in enumerate(words):
        if final := _FINAL.fullmatch(word):
            end = index + 1
            while end < len(words) and _CLOSING.fullmatch(words[end]):
                end += 1
            # A full stop that stands alone comes from a tokeniser, which has decided.
            if not (final[1] and end < len(words) and _goes_on(words[index - 1] if index else "", final, words[end])):
                ends.append(end)
    return ends


def sentence_spans(line: str) -> list[Span]:
    spans = word_spans(line)
    cuts = sorted({0, *sentence_ends([line[start:end] for start, end in spans]), len(spans)})
    return [(spans[first][0], spans[after - 1][1]) for first, after in pairwise(cuts)]


def split_outside_quotations(line: str) -> list[str]:
    """For a compressor, `"It rained. We left," she said.` is one sentence: the quotation is its object."""
    quotations = [match.span() for match in _REPORTED.finditer(line)]
    inside = {place for start, end in quotations for place in range(start, end)}
    ends = [end for _, end in sentence_spans(line) if end not in inside]
    return [line[start:end].strip() for start, end in pairwise([0, *ends])]


def split_sentences(line: str) -> list[str]:
    return [" ".join(line[start:end].split()) for start, end in sentence_spans(line)]


def _goes_on(before: str, final: re.Match[str], following: str) -> bool:
    word, stem = final[0], final[1]
    if word[len(stem)] in "。！？":
        return False
    if following[:1].islower() or following[:1] in ",;:":
        return True
    is_ordinal = stem.isdigit() and len(stem) < 3 and _BEFORE_ORDINAL.fullmatch(before)
    is_short = _ABBREVIATION.fullmatch(stem) or (following[:1].isdigit() and _BEFORE_NUMBER.fullmatch(stem))
    is_dateline = before.isupper() and before.endswith(",") and stem.istitle()  # "BIRMINGHAM, Ala."
    return word[len(stem)] == "." and bool(is_ordinal or is_short or (is_dateline and len(stem) <= 5))
