#!/usr/bin/env bash
# Check results, resuming and speed on this machine's GPUs, and print the tables as Markdown. See --help.
set -euo pipefail
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# The checkout's environment; else the user's own installation. Nothing is installed or downloaded here.
if ! tool=$(PATH=$ROOT/.venv/bin:$PATH command -v tc-fairseq); then
    echo "error: tc_fairseq is not installed. Run scripts/setup.sh, or activate the environment that has it." >&2
    exit 1
fi
export HF_HUB_OFFLINE=1 PYTHONPATH=$ROOT/scripts${PYTHONPATH:+:$PYTHONPATH}
exec "$(dirname "$(realpath "$tool")")/python" -m gpu_checks "$@"
