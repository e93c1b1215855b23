# shellcheck shell=bash
# Training, exporting and running models. Down to `translate`, each function's first argument is what it makes.

# train CHECKPOINTS BIN ARCH SEED OPTIONS...: continues from CHECKPOINTS/checkpoint_last.pt if there is one.
train() {
    # Only updates decide when to validate and save: an epoch of a small corpus is over in seconds.
    local never=1000000
    scale_out "${@:5}"
    [[ $DRY_RUN ]] || same_devices "$1"
    run "${LAUNCH[@]}" fairseq-train "$2" --user-dir "$PLUGIN" --arch "$3" --seed "$4" --save-dir "$1" \
        --criterion joint_compression_translation --label-smoothing 0.1 \
        --optimizer fused_adamw --adam-betas '(0.9,0.98)' --lr-scheduler inverse_sqrt \
        --save-interval "$never" --validate-interval "$never" --no-epoch-checkpoints \
        --keep-interval-updates "$AVERAGED_CHECKPOINTS" \
        --log-format simple --log-interval 50 --num-workers "$LOADERS" "${@:5}" "${SCALING[@]}"
}

# export_model MODEL CHECKPOINTS SUBWORDS OPTIONS...
export_model() {
    run tc-fairseq export "$2" -o "$1" --subwords "$3" --last "$AVERAGED_CHECKPOINTS" "${@:4}"
}

# compress OUTPUT MODEL INPUT OPTIONS...
compress() {
    run tc-fairseq compress "$2" -i "$3" -o "$1" "${@:4}"
}

# translate OUTPUT MODEL INPUT OPTIONS...
translate() {
    run tc-fairseq translate "$2" -i "$3" -o "$1" "${@:4}"
}

# The functions below are runs of steps that recipes share. They expect the translator's subwords in
# subwords/translator, its text in text/translation and its binary data in bin/translation.

# compression_stream COMPRESSOR LANGUAGE: the third stream, bin/compressions, that bef, bdf and bbf train on.
compression_stream() {
    local split
    for split in train valid; do
        step "compressions/$split" compress "$1" "text/translation/$split.$2"
    done
    step segmented/compressions segment subwords/translator compressions/{train,valid}
    step bin/compressions binarise segmented/compressions --only-source --srcdict "bin/translation/dict.$2.txt"
}

# translator SYSTEM ARCH TEST_FILE OPTIONS...: train, export and translate, once for each seed.
translator() {
    local system=$1 arch=$2 test_file=$3 options=("${@:4}") bundled=() seed name
    if [[ $arch == transformer_b[edb]f* ]]; then
        options+=(--compressions bin/compressions)
        bundled=(--compressor models/compressor)
    fi
    for seed in "${SEEDS[@]}"; do
        name=$system
        [[ $seed == "${SEEDS[0]}" ]] || name=$system.seed$seed
        step "checkpoints/$name" train bin/translation "$arch" "$seed" "${options[@]}"
        step "models/$name" export_model "checkpoints/$name" subwords/translator "${DECODING[@]}" "${bundled[@]}"
        step "translations/$name" translate "models/$name" "$test_file"
    done
}
