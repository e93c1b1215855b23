"""fairseq imports in a new process, and nothing else notices the mends."""

import subprocess
import sys
from argparse import ArgumentParser
from dataclasses import dataclass


def printed(code, folder):
    result = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def test_other_programs_import_nothing_for_the_mends(tmp_path):
    code = "import sys; print(*(name in sys.modules for name in ('tc_fairseq_mends', 'dataclasses', 'torch')))"
    assert printed(code, tmp_path) == ["True", "False", "False"]


def test_importing_fairseq_leaves_dataclasses_and_torch_as_they_were(tmp_path):
    code = """
import dataclasses, torch
before = dict(vars(dataclasses)), dict(vars(torch.jit))
import fairseq.models.model_utils
print(before == (vars(dataclasses), vars(torch.jit)), fairseq.models.model_utils.script_skip_tensor.__name__)
"""
    assert printed(code, tmp_path) == ["True", "script_skip_tensor"]


def test_an_optional_field_becomes_a_flag_of_its_type():
    from fairseq.dataclass import FairseqDataclass
    from fairseq.dataclass.utils import gen_parser_from_dataclass

    @dataclass
    class Config(FairseqDataclass):
        ratio: float | None = None

    gen_parser_from_dataclass(parser := ArgumentParser(), Config())
    assert (parser.parse_args([]).ratio, parser.parse_args(["--ratio", "0.5"]).ratio) == (None, 0.5)
