"""Models saved by a release keep opening, and keep their output. They were trained on the corpus of `work`."""

import json
import shutil
from pathlib import Path

import pytest
from commands import train

import tc_fairseq

FORMATS = Path(__file__).resolve().parents[1] / "formats"
OUTPUTS = {
    f"{version}/{system}": outputs
    for version in "1234"
    for system, outputs in json.loads((FORMATS / version / "outputs.json").read_text()).items()
}


@pytest.mark.parametrize("system", OUTPUTS)
def test_a_model_folder_gives_the_output_that_it_gave(system):
    model = tc_fairseq.load(FORMATS / system)
    run = model.compress if "compressor" in system else model.translate
    assert run(list(OUTPUTS[system])) == list(OUTPUTS[system].values())


def test_a_checkpoint_resumes_its_training(work, tmp_path):
    shutil.copy(FORMATS / "1/itc_checkpoint.pt", tmp_path / "checkpoint_last.pt")
    width = ["--encoder-embed-dim", 16, "--encoder-ffn-embed-dim", 16, "--dropout", 0]
    first = train(work / "translation", "itc_transformer_small", tmp_path, *width, updates=301)[0]
    assert first["num_updates"] == "301"
    assert float(first["loss"]) < 2, "an untrained model has about 6 bits"
