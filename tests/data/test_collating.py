import torch
from fairseq.data import Dictionary, LanguagePairDataset
from hypothesis import given
from hypothesis import strategies as st

from tc_fairseq.data.collating import collated
from tc_fairseq.text.vocabulary import EOS

LINES = st.lists(st.integers(3, 50), max_size=9).map(lambda tokens: torch.tensor([*tokens, EOS]))


@given(
    st.lists(st.tuples(LINES, LINES), min_size=1, max_size=20), st.booleans(), st.booleans(), st.sampled_from([1, 8])
)
def test_a_batch_is_fairseqs(lines, left_source, left_target, multiple):
    sources, targets = zip(*lines, strict=True)
    pairs = LanguagePairDataset(
        *(sources, list(map(len, sources)), Dictionary(), targets, list(map(len, targets))),
        left_pad_source=left_source,
        left_pad_target=left_target,
        pad_to_multiple=multiple,
    )
    samples = [pairs[index] for index in range(len(pairs))]
    torch.testing.assert_close(collated(pairs, samples), pairs.collater(samples))
