#!/usr/bin/env bash
# Run a recipe under Slurm. From the checkout:
#   sbatch --nodes 4 --gpus-per-node 8 --time 24:00:00 scripts/slurm/recipe.sbatch wmt14_en_de --profile paper
# Before its time is up the job queues itself again, and then goes on from its stamps and checkpoints.
#SBATCH --job-name tc_fairseq
#SBATCH --ntasks-per-node 1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --requeue
#SBATCH --signal B:USR1@120
#SBATCH --open-mode append
set -euo pipefail

trap 'scontrol requeue "$SLURM_JOB_ID"' USR1
# In the background, since bash runs no trap while it waits for a command.
bash "$SLURM_SUBMIT_DIR/examples/$1/run.sh" "${@:2}" &
wait $!
