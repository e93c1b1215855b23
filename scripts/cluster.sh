# The same training on 1, 8 or 32 GPUs. None of this is in a step's stamp, so the next step may run on other hardware.

# find_devices: set NODES, and GPUS on each. Either may be given in the environment, as for a dry run elsewhere.
find_devices() {
    NODES=${NODES:-${SLURM_NNODES:-1}} RESTARTS=${RESTARTS:-3} RANK_SECONDS=""
    if [[ -z ${GPUS:-} ]]; then
        GPUS=0
        if command -v nvidia-smi >/dev/null; then
            GPUS=$(python3 -c 'import torch; print(torch.cuda.device_count())' 2>/dev/null || echo 0)
        fi
    fi
    [[ $NODES$GPUS =~ ^[0-9]+$ ]] || die "NODES and GPUS must be whole numbers, not '$NODES' and '$GPUS'."
    [[ $RESTARTS =~ ^[0-9]+$ ]] || die "RESTARTS must be a whole number, not '$RESTARTS'."
    ((NODES == 1)) || [[ $DRY_RUN || ${SLURM_JOB_ID:-} ]] || die "several nodes need Slurm: see docs/clusters.md."
}

# GPUS is empty while a step's commands are written into its stamp.
under_slurm() { [[ $GPUS ]] && [[ ${SLURM_JOB_ID:-} || $NODES -gt 1 ]]; }

# on_each_node COMMAND...: under Slurm, one dead rank ends them all. They begin again from what they have saved, while
# the job still holds its nodes. A real fault ends the job after RESTARTS of these.
on_each_node() {
    local command=("$@") restart
    if under_slurm; then
        command=(srun --nodes "$NODES" --ntasks "$NODES" --ntasks-per-node 1 --overlap --kill-on-bad-exit "$@")
    fi
    for ((restart = 1; ; restart++)); do
        ! is_trained "$@" || return 0
        if [[ $DRY_RUN || ! $STEP ]] || ! under_slurm || ((restart > RESTARTS)); then break; fi
        ! attempt "${command[@]}" || return 0
        echo "failed; restart $restart of $RESTARTS" | tee -a "logs/$STEP.log"
    done
    run "${command[@]}"
}

# is_trained COMMAND...: is it a training that has saved its last update? Begun again, fairseq would make one more.
is_trained() {
    local updates
    updates=$(value_of --max-update "$@")
    [[ ! $DRY_RUN && ${updates:-0} != 0 && $* =~ --save-dir\ ([^ ]+) && -f ${BASH_REMATCH[1]}/checkpoint_last.pt ]] &&
        attempt python3 -c 'import sys; from tc_fairseq.checkpoints.checkpoint import Checkpoint
sys.exit(Checkpoint(sys.argv[1], mapped=True).updates < int(sys.argv[2]))' "${BASH_REMATCH[1]}/checkpoint_last.pt" "$updates"
}

# value_of OPTION WORDS...: the last that it is given, if any.
value_of() { if [[ " ${*:2}" =~ .*\ $1\ ([0-9]+) ]]; then echo "${BASH_REMATCH[1]}"; fi; }

# on_every_gpu fairseq-train OPTIONS...: these give the batch of each of BATCH_DEVICES devices, however many there are.
on_every_gpu() {
    local world=$((NODES * (GPUS ? GPUS : 1))) port=$((20000 + ${SLURM_JOB_ID:-0} % 10000)) command=("$@")
    # fairseq skips an example that exceeds --max-tokens, so no device may get less than the longest.
    local unit=--max-tokens least=1024 size accumulated
    accumulated=$(value_of --update-freq "$@")
    if [[ $* == *"--arch aided_reader "* ]]; then
        [[ $* != *--batch-size* ]] || unit=--batch-size least=1
    elif [[ $accumulated ]]; then
        unit=none # the profile has arranged this batch itself
    fi
    size=$(value_of "$unit" "$@")

    if [[ $GPUS && $size && $BATCH_DEVICES ]] && ((world != BATCH_DEVICES)); then
        local parts=$((BATCH_DEVICES * ${accumulated:-1}))
        local batch=$((size * parts)) most=$((size > least ? size * parts / least : parts))
        if ((world > most)); then
            ! under_slurm || die "a batch of $unit $batch is too small for $world GPUs. Ask for $most at most."
            world=$most command+=(--distributed-world-size "$most")
        fi
        local frequency=$(((parts + world - 1) / world))
        command+=(--update-freq "$frequency" "$unit" $((batch / (world * frequency))))
    fi

    if under_slurm && ((world > 1 && !GPUS)); then
        command=(python3 "$ROOT/scripts/cpu_rank.py" "${command[@]:1}")
        command+=(--distributed-backend gloo --ddp-backend legacy_ddp)
    fi
    [[ -z $RANK_SECONDS ]] || command=(timeout --foreground -v --kill-after 30 "$RANK_SECONDS" "${command[@]}")

    if ! under_slurm || ((world == 1)); then
        on_each_node "${command[@]}"
    elif [[ ${LAUNCHER:-} == torchrun ]]; then
        on_each_node torchrun --nnodes "$NODES" --nproc-per-node $((world / NODES)) --rdzv-backend c10d \
            --rdzv-endpoint "${SLURMD_NODENAME:-FIRST_NODE}:$port" --rdzv-id "${SLURM_JOB_ID:-0}" --no-python \
            "${command[@]}" --distributed-world-size "$world"
    else
        on_each_node "${command[@]}" --distributed-world-size "$world" --distributed-port "$port"
    fi
}

# same_devices CHECKPOINTS: fairseq's place in an epoch counts one rank's batches, and is wrong on another number.
same_devices() {
    local record=stamps/$1/devices now=$((GPUS || NODES == 1 ? NODES * GPUS : NODES)) # 0 is one CPU rank
    if [[ -f $1/checkpoint_last.pt && -f $record && $(<"$record") != "$now" ]]; then
        die "$1 was begun on $(<"$record") GPUs, and cannot go on with $now. Finish it on as many, or remove it."
    fi
    echo $now >"$record"
}

# preflight GIGABYTES FOLDERS...: before the recipe's function `steps`. FOLDERS must be in --data, if that is given.
preflight() {
    local folders=("${@:2}") pending=()
    [[ $DRY_RUN ]] || mapfile -t pending < <(pending_downloads)
    run python3 "$ROOT/scripts/preflight.py" --gigabytes "$1" --needs-gpu "${NEEDS_GPU:-0}" --nodes "$NODES" \
        --gpus "$GPUS" --options="$OPTIONS" ${DATA:+--data "${folders[@]/#/$DATA/}"} "${pending[@]/#/--download=}"
    local advice="Check each node's GPUs and the network between them. If ranks are only slow, raise PREFLIGHT_SECONDS."
    [[ $DRY_RUN ]] || ADVICE=$advice step preflight train_one_update
}

# The unfinished steps that may download, each as its function and its arguments.
# shellcheck disable=SC2329
pending_downloads() (
    step() {
        [[ -e $1 && -f stamps/$1/done ]] || [[ $2 != take_compressor && "$2 ${3-}" != "corpus download"* ]] ||
            quote "${@:2}"
    }
    DRY_RUN=1 steps | sort -u
)

# train_one_update FOLDER: on every rank. It leaves no output, so each run does it again, on the nodes that it has got.
train_one_update() {
    local RESTARTS=0 RANK_SECONDS=${PREFLIGHT_SECONDS:-300} side # ranks that cannot meet would wait for half an hour
    # Where CUDA is present but unusable, fairseq trains on the CPU and says nothing.
    ((!GPUS)) || on_each_node python3 -c "import torch; [torch.ones(1).cuda(n).add(1).item() for n in range($GPUS)]"
    run mkdir -p "$1"
    for side in en de; do
        run_into "$1/train.en-de.$side" seq 256
        run_into "$1/dict.$side.txt" seq -f '%g 1' 256
    done
    on_every_gpu fairseq-train "$1" --user-dir "$PLUGIN" --arch transformer_plain_small --dataset-impl raw \
        --optimizer fused_adamw --lr 1e-4 --batch-size 2 --max-update 1 --num-workers 0 --log-format json \
        --disable-validation --no-save --save-dir "$1"
    run rm -r "$1"
}
