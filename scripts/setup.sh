#!/usr/bin/env bash
# Make .venv with the tested versions. Instant when it is up to date; run it again after an interruption.
# PYTHON chooses the interpreter.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=$ROOT/.venv
STAMP=$VENV/installed-from
FAIRSEQ=fairseq-fixed==0.12.3.1
cd "$ROOT"

find_python() {
    local python
    for python in ${PYTHON:+"$PYTHON"} python3.11 python3.12 python3; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
        [[ -z ${PYTHON:-} ]] || break
    done
    echo "error: the tested versions need Python 3.11 or newer. Set PYTHON to one." >&2
    return 1
}

pip_install() { "$VENV/bin/python" -m pip install -qq --disable-pip-version-check "$@" >&2; }

# Two recipes may start at once in a fresh clone.
exec 9<scripts/setup.sh
flock 9

wanted="$ROOT $FAIRSEQ $(cat requirements-tested.txt setup.py | cksum)"
[[ -f $STAMP && $(<"$STAMP") == "$wanted" ]] && exit 0
rm -f "$STAMP"

# An environment that is half made, or was made for another path, has no working pip of its own.
if ! { grep -qsF "$VENV/" "$VENV/bin/pip" && "$VENV/bin/pip" --version &>/dev/null; }; then
    python=$(find_python)
    "$python" -m venv --clear "$VENV"
fi

echo "Installing into $VENV. Where fairseq has no wheel it is compiled, which takes a few minutes." >&2
pip_install -r requirements-tested.txt
# Build isolation would fetch a second torch, CUDA_HOME would compile extensions that we do not use, and the one
# dependency left out is torchaudio.
(unset CUDA_HOME && pip_install --no-build-isolation --no-deps "$FAIRSEQ")
pip_install --no-build-isolation --no-deps --editable .

echo "$wanted" >"$STAMP"
