#!/usr/bin/env bash
# Make .venv with the tested versions. Instant when it is up to date; run it again after an interruption.
# PYTHON chooses the interpreter.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=$ROOT/.venv
STAMP=$VENV/installed-from
FAIRSEQ=fairseq-fixed==0.12.3.1
cd "$ROOT"
WANTED_PYTHON=$(<.python-version)

is_wanted_python() { [[ $("$1" --version 2>&1) == "Python $WANTED_PYTHON".* ]]; }

find_python() {
    local python candidates=("python$WANTED_PYTHON" python3 python)
    [[ -z ${PYTHON:-} ]] || candidates=("$PYTHON")
    for python in "${candidates[@]}"; do
        is_wanted_python "$python" && echo "$python" && return
    done
    echo "error: the tested versions need Python $WANTED_PYTHON. Put it on PATH, or set PYTHON to it." >&2
    return 1
}

pip_install() { "$VENV/bin/python" -m pip install -qq --disable-pip-version-check "$@" >&2; }

# Two recipes may start at once in a fresh clone.
exec 9<scripts/setup.sh
flock 9

wanted="$ROOT $FAIRSEQ $(cat .python-version requirements-tested.txt setup.py | cksum)"
[[ -f $STAMP && $(<"$STAMP") == "$wanted" && -x $VENV/bin/python ]] && exit 0
rm -f "$STAMP"

# Remake an environment of another Python. One that is half made, or was made for another path, has no pip of its own.
if ! { is_wanted_python "$VENV/bin/python" && grep -qsF "$VENV/" "$VENV/bin/pip"; }; then
    python=$(find_python)
    "$python" -m venv --clear "$VENV"
fi

echo "Installing into $VENV. fairseq is compiled, which takes a few minutes." >&2
pip_install -r requirements-tested.txt
# Build isolation would fetch a second torch, CUDA_HOME would compile extensions that we do not use, and the one
# dependency left out is torchaudio.
(unset CUDA_HOME && pip_install --no-build-isolation --no-deps "$FAIRSEQ")
pip_install --no-build-isolation --no-deps --editable .

echo "$wanted" >"$STAMP"
