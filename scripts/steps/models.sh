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

# for_each_seed SYSTEM FUNCTION ARGUMENTS...: call FUNCTION NAME SEED ARGUMENTS. The first seed's run has the plain name.
for_each_seed() {
    local seed
    for seed in "${SEEDS[@]}"; do
        "$2" "$1$([[ $seed == "${SEEDS[0]}" ]] || echo ".seed$seed")" "$seed" "${@:3}"
    done
}

# compression_stream NAME COMPRESSOR OPTIONS...: NAME/ and bin/NAME, the third stream that bef, bdf and bbf train on.
compression_stream() {
    local split
    for split in train valid; do
        step "$1/$split" compress "$2" "text/translation/$split.en" "${@:3}"
    done
    step "segmented/$1" segment subwords/translator "$1"/{train,valid}
    step "bin/$1" binarise "segmented/$1" --only-source --srcdict bin/translation/dict.en.txt
}

# denoiser SCHEDULE: models/dae, the start of the paper's +DAE. SCHEDULE names values of the profile.
denoiser() {
    local schedule="${1}[@]"
    step checkpoints/dae train bin/translation "etc_compressor$TRANSLATOR_SIZE" "${SEEDS[0]}" "${MODEL[@]}" \
        "${!schedule}" --unsupervised --noise dae --disable-validation
    step models/dae export_model checkpoints/dae subwords/translator
}

# translator SYSTEM ARCH OPTIONS...: train, export and translate each of TEST_SETS, once for each seed. The caller may
# set BIN, other binary data; MOSES; EXPORTING, options of the export; and STREAM, a folder of those sets' compressions.
translator() { for_each_seed "$1" translator_run "${@:2}"; }

translator_run() {
    local set folder
    step "checkpoints/$1" train "${BIN:-bin/translation}" "$3" "$2" "${@:4}"
    step "models/$1" export_model "checkpoints/$1" subwords/translator ${MOSES:+--moses} "${DECODING[@]}" "${EXPORTING[@]}"
    for set in "${TEST_SETS[@]}"; do
        [[ $set == test ]] && folder=translations || folder=translations.$set
        step "$folder/$1" translate "models/$1" "text/translation/${set%.swapped}.en" ${STREAM:+--compressions "$STREAM/$set"}
    done
}

# pipeline_translator SYSTEM ARCH OPTIONS...: one that learns from bin/compressions, and carries models/compressor.
pipeline_translator() {
    local EXPORTING=(--compressor models/compressor)
    translator "$@" --compressions bin/compressions
}
