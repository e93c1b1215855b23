"""Importing the package and loading a model leave the user's process as it was."""

import subprocess
import sys

PROGRAM = """
import logging, os, random, sys, warnings
import torch, tc_fairseq

def state():
    return (
        sys.excepthook, list(warnings.filters), dict(os.environ), torch.get_num_threads(), random.getstate(),
        torch.get_rng_state().tolist(), set(torch.serialization.get_safe_globals()), list(logging.root.handlers),
    )

before = state()
tc_fairseq.load(sys.argv[1]).translate(["old cat"] * 9)
print([number for number, (a, b) in enumerate(zip(before, state())) if a != b])
"""


def test_loading_and_translating_change_nothing_else(tiny):
    result = subprocess.run([sys.executable, "-c", PROGRAM, tiny("1/bbf").folder], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("[]\n", "")
