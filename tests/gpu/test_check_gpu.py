"""scripts/check_gpu.sh, and that its comparisons can fail."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from gpu_checks.report import Finding, Report, attempted
from gpu_checks.results import DECODING, TRAINING, compare_outputs, compare_updates
from gpu_checks.toys import SYSTEMS
from gpu_checks.training import Update

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check_gpu.sh"
UPDATE = Update(loss=2.0, norm=1.0, gradient=np.ones(4))
OUTPUTS = [(f"line {number}", -0.5) for number in range(10)]


def test_a_failure_has_its_row_and_stops_no_other(capsys):
    def broken():
        raise RuntimeError("CUDA error: an illegal memory access\nCUDA kernel errors might be reported later.")

    checks = {"a": broken, "b": lambda: Finding(["9"], passed=False), "c": lambda: Finding(["1"], passed=True)}
    report = Report()
    with report.part("whole"):
        broken()
    report.table("Title", ["Name", "Figure"], [attempted([name], check) for name, check in checks.items()])
    lines = capsys.readouterr().out.splitlines()
    assert report.failures == 3
    assert "| a |  | **FAILED** RuntimeError: CUDA error: an illegal memory access |" in lines
    assert {"| b | 9 | **FAILED** |", "| c | 1 | ok |"} <= set(lines)


@pytest.mark.parametrize("form", TRAINING.values(), ids=TRAINING)
@pytest.mark.parametrize(
    "change", [{"loss": 2.2}, {"loss": np.nan}, {"norm": 2.0}, {"gradient": np.eye(4)[0]}, {"norm": np.nan}]
)
def test_one_wrong_update_fails(form, change):
    assert compare_updates([UPDATE] * 2, [UPDATE] * 2, form).passed
    assert not compare_updates([UPDATE, UPDATE._replace(**change)], [UPDATE] * 2, form).passed


@pytest.mark.parametrize("needed", DECODING.values(), ids=DECODING)
@pytest.mark.parametrize("change", [lambda text: ("other", -0.5), lambda text: (text, -1), lambda text: (text, np.nan)])
def test_wrong_outputs_fail(needed, change):
    assert compare_outputs(OUTPUTS, OUTPUTS, needed).passed
    assert not compare_outputs([change(text) for text, _ in OUTPUTS[:5]] + OUTPUTS[5:], OUTPUTS, needed).passed


@pytest.mark.slow
def test_every_part_passes_on_the_simulated_gpu():
    run = subprocess.run(["bash", SCRIPT, "--simulated"], stdout=subprocess.PIPE, text=True, check=False)
    print(run.stdout)
    assert run.returncode == 0
    assert run.stdout.count("### ") == 5
    assert all(f"| {name} | --amp |" in run.stdout for name in SYSTEMS)
