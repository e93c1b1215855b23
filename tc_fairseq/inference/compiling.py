"""Compile a network's decoding step with AOTInductor, once for each model and machine."""

import hashlib
import io
import logging
import zipfile
from pathlib import Path

import torch

from tc_fairseq.checkpoints.checkpoint import SavedModel
from tc_fairseq.errors import UserError
from tc_fairseq.files.output import open_output
from tc_fairseq.networks.seq2seq import Seq2Seq
from tc_fairseq.nn import kernels
from tc_fairseq.nn.compiled_library import CompiledLibrary
from tc_fairseq.nn.memory import Memory
from tc_fairseq.search.compiled_stepper import CompiledStepper

logger = logging.getLogger(__name__)

PACKAGE = Path(__file__).parents[1]
EXAMPLE = 3, 21  # sentences and tokens. The compiler would take a size of 1 as fixed


def compile_decoder(network: Seq2Seq, model: SavedModel, precision: str, workers: int) -> None:
    """The code is kept in torch's cache. A model folder may come from anyone, so it must hold no code."""
    decoder, layers = network.decoder, network.decoder.stack.layers
    count = len(layers[-1].reading) if network.encoder.ratio else 1
    path = Path(torch.hub.get_dir()).with_name("tc_fairseq") / f"{_key(model, precision, count)}.so"
    if not path.exists():
        logger.warning("compiling the decoder into %s. This takes a minute or two, once.", path)
        memory = Memory(torch.zeros(*EXAMPLE, model.spec.config.encoder_embed_dim), torch.ones(EXAMPLE).bool())
        with torch.no_grad():
            _build(CompiledStepper(decoder, [memory] * count).exported(), path)
    decoder.compiled_step = CompiledLibrary(path, workers)


def _build(program: torch.export.ExportedProgram, path: Path) -> None:
    package = io.BytesIO()
    try:
        torch._inductor.aoti_compile_and_package(program, package_path=package, inductor_configs={"cpp.threads": 1})
    except torch._inductor.exc.InductorError as error:
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"compiling failed: {cause}. It needs a C++ compiler; or leave out --compile.") from error
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(package) as archive, open_output(path) as file:
        file.write(archive.read(next(name for name in archive.namelist() if name.endswith(".so"))))


def _key(model: SavedModel, precision: str, memories: int) -> str:
    """A hash of all that the compiled code depends on. The decoder's weights are built into it."""
    machine = torch.__version__, torch.cpu.get_capabilities(), kernels.has_vnni()
    key = hashlib.sha256(repr((machine, model.spec.config.stack("decoder"), precision, memories)).encode())
    for source in sorted([*PACKAGE.glob("nn/*.py"), *PACKAGE.glob("search/*.py")]):
        key.update(source.read_bytes())
    for name in sorted(name for name in model.weights if name.startswith("decoder.")):
        key.update(name.encode())
        key.update(model.weights[name].float().contiguous().numpy())
    return key.hexdigest()[:32]
