# The same training on 1, 8 or 32 GPUs. None of this is in a step's stamp, so the next step may run on other hardware.

# find_devices: set NODES, and GPUS on each. Either may be given in the environment, as for a dry run elsewhere.
find_devices() {
    NODES=${NODES:-${SLURM_NNODES:-1}}
    if [[ -z ${GPUS:-} ]]; then
        GPUS=0
        if command -v nvidia-smi >/dev/null; then
            GPUS=$(python3 -c 'import torch; print(torch.cuda.device_count())' 2>/dev/null || echo 0)
        fi
    fi
    [[ $NODES$GPUS =~ ^[0-9]+$ ]] || die "NODES and GPUS must be whole numbers, not '$NODES' and '$GPUS'."
    ((NODES == 1)) || [[ $DRY_RUN || ${SLURM_JOB_ID:-} ]] || die "several nodes need Slurm: see docs/clusters.md."
}

# GPUS is empty while a step's commands are written into its stamp.
under_slurm() { [[ $GPUS ]] && [[ ${SLURM_JOB_ID:-} || $NODES -gt 1 ]]; }

# on_each_node COMMAND...
on_each_node() {
    if under_slurm; then
        run srun --nodes "$NODES" --ntasks "$NODES" --ntasks-per-node 1 --overlap --kill-on-bad-exit "$@"
    else
        run "$@"
    fi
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

    if ! under_slurm || ((world == 1)); then
        on_each_node "${command[@]}"
    elif [[ ${LAUNCHER:-} == torchrun ]]; then
        on_each_node torchrun --nnodes "$NODES" --nproc-per-node "$GPUS" --rdzv-backend c10d \
            --rdzv-endpoint "${SLURMD_NODENAME:-FIRST_NODE}:$port" --rdzv-id "${SLURM_JOB_ID:-0}" --no-python \
            "${command[@]}" --distributed-world-size "$world"
    else
        on_each_node "${command[@]}" --distributed-world-size "$world" --distributed-port "$port"
    fi
}

# same_devices CHECKPOINTS: fairseq's place in an epoch counts one rank's batches, and is wrong on another number.
same_devices() {
    local record=stamps/$1/devices now=$((NODES * GPUS))
    if [[ -f $1/checkpoint_last.pt && -f $record && $(<"$record") != "$now" ]]; then
        die "$1 was begun on $(<"$record") GPUs, and cannot go on with $now. Finish it on as many, or remove it."
    fi
    echo $now >"$record"
}

# preflight GIGABYTES FOLDERS...: FOLDERS must be in --data, if that is given.
preflight() {
    local folders=("${@:2}")
    run python3 "$ROOT/scripts/preflight.py" --gigabytes "$1" --needs-gpu "${NEEDS_GPU:-0}" --nodes "$NODES" \
        --gpus "$GPUS" --options="$OPTIONS" ${DATA:+--data "${folders[@]/#/$DATA/}"}
}
