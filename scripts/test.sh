#!/usr/bin/env bash
# Set up, then run every check. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

bash scripts/setup.sh
export PATH=$PWD/.venv/bin:$PATH

ruff check
ruff format --check
mypy
shellcheck .ci/run scripts/*.sh scripts/*/*.sh scripts/slurm/* examples/*/*.sh
OMP_NUM_THREADS=1 pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder "$@"
