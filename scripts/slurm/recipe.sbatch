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

RECIPE=(bash "$SLURM_SUBMIT_DIR/examples/$1/run.sh" "${@:2}") START=$(date +%s.%N)

# Has this run left a step, a checkpoint, a shard or some of a download that the next would go on from?
has_advanced() (
    eval "$("${RECIPE[@]}" --dry-run | sed -n 1p)" # which enters the work folder
    [[ $(find . -path ./stamps/preflight -prune -o -type f -newermt "@$START" \
        \( -name 'done' -o -name checkpoint_last.pt -o -regex '.*\.shards/[0-9]+' -o -path './download*' \) -print) ]]
)

requeue() {
    if [[ ${SLURM_RESTART_COUNT:-0} == 0 ]] || has_advanced; then
        scontrol requeue "$SLURM_JOB_ID"
    else
        echo "error: this run has saved nothing, so it is not queued again. Submit it with a longer --time." >&2
    fi
}

trap requeue USR1
# In the background, since bash runs no trap while it waits for a command. A trap also ends the wait.
"${RECIPE[@]}" &
while kill -0 $! 2>/dev/null; do wait $! || true; done
wait $!
