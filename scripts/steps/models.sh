# Training, exporting and running models. Each function's first argument is what it makes.

# train CHECKPOINTS BIN ARCH SEED OPTIONS...: continues from CHECKPOINTS/checkpoint_last.pt if there is one.
train() {
    # Only updates decide when to validate and save: an epoch of a small corpus is over in seconds.
    local never=1000000
    [[ $DRY_RUN ]] || same_devices "$1"
    on_every_gpu fairseq-train "$2" --user-dir "$PLUGIN" --arch "$3" --seed "$4" --save-dir "$1" \
        --criterion joint_compression_translation --label-smoothing 0.1 \
        --optimizer fused_adamw --adam-betas '(0.9,0.98)' --lr-scheduler inverse_sqrt \
        --save-interval "$never" --validate-interval "$never" --no-epoch-checkpoints \
        --keep-interval-updates "$AVERAGED_CHECKPOINTS" \
        --log-format json --log-interval 50 --num-workers "$LOADERS" "${@:5}"
}

# export_model MODEL CHECKPOINTS SUBWORDS OPTIONS...: a short training leaves fewer checkpoints to average.
export_model() {
    local last=$AVERAGED_CHECKPOINTS saved=1 checkpoint
    if [[ ! $DRY_RUN ]]; then
        for checkpoint in "$2"/checkpoint_[0-9]*.pt; do
            # checkpoint_last.pt is a copy of one of these, unless the training stopped between two saves.
            [[ ! -f $checkpoint ]] || cmp -s "$checkpoint" "$2/checkpoint_last.pt" || saved=$((saved + 1))
        done
        last=$((saved < last ? saved : last))
    fi
    run tc-fairseq export "$2" -o "$1" --subwords "$3" --last "$last" "${@:4}"
}

# compress OUTPUT MODEL INPUT OPTIONS...
compress() {
    run tc-fairseq compress "$2" -i "$3" -o "$1" "${@:4}"
}

# translate OUTPUT MODEL INPUT OPTIONS...
translate() {
    run tc-fairseq translate "$2" -i "$3" -o "$1" "${@:4}"
}

# take_compressor MODEL SOURCE: SOURCE is a model folder of ours, a BART or a token classifier.
take_compressor() {
    if [[ ! $DRY_RUN && -e $1 && $(realpath "$2")/ == "$(realpath "$1")"/* ]]; then
        [[ $2 -ef $1 ]] || die "--compressor $2 lies inside $PWD/$1, which would be replaced. Move it."
    elif [[ -f $2/model.pt && -f $2/config.json ]]; then
        run rm -rf "$1"
        run cp -R "$2" "$1"
    else
        run tc-fairseq import-compressor "$2" -o "$1"
    fi
}
