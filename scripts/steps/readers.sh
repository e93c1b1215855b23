# Readers: the steps, and the runs of steps that examples/squad, race and nli share.

# train_reader CHECKPOINTS DATA TASK SEED OPTIONS...
train_reader() {
    train "$1" "$2" aided_reader "$4" --task "$3" --label-smoothing 0 --adam-betas '(0.9,0.999)' --clip-norm 1 \
        --lr-scheduler polynomial_decay --keep-interval-updates 1 --log-interval 10 "${@:5}"
}

# export_reader MODEL CHECKPOINTS OPTIONS...
export_reader() {
    run tc-fairseq export "$2" -o "$1" "${@:3}"
}

# predict FOLDER MODEL SET OPTIONS...
predict() {
    run mkdir -p "$1"
    run tc-fairseq predict "$2" -i "$3" -o "$1/answers.json" --details "$1/details.json" "${@:4}"
}

# probe FILE MODEL TASKS OPTIONS...
probe() {
    run tc-fairseq probe "$2" "$3" --details "$1" "${@:4}"
}

# reader_data RECIPE FOLDER SIZES...: data/train, data/valid and the test sets in data/test.
reader_data() {
    holds "$2" || step download corpus download "$1"
    step data corpus reader-sets "$1" "$(place_of "$2" download)" "${@:3}"
}

# borrowed_compressor SYSTEM RECIPE [THEIRS]: the user's --compressor, or else RECIPE's system THEIRS or `compressor`.
borrowed_compressor() {
    local theirs=${3:-compressor}
    if [[ -z $COMPRESSOR ]]; then
        need_corpus "$2"
        borrow "$2" "$theirs"
    fi
    step "models/$1" take_compressor "${COMPRESSOR:-$2/models/$theirs}"
}

paragraph_compressor() { borrowed_compressor "$1" cnndm; }

# reader_stage_1 SYSTEM CORPUS: ITC's first stage on a pretrained encoder, with the pairs of CORPUS.
reader_stage_1() {
    local options=("${READER_ITC[@]}" --compression-ratio "$ITC_RATIO")
    add_options options "$1"
    compression_text "$2"
    if [[ ${READER_DENOISING[*]} ]]; then
        local denoising=("${options[@]}" "${READER_DENOISING[@]}")
        [[ $2 != cnndm ]] || denoising+=(--paragraphs)
        step "checkpoints/$1.denoising" train_reader text/compression/plain reader_compression "${SEEDS[0]}" "${denoising[@]}"
        options+=(--warm-start "checkpoints/$1.denoising/checkpoint_last.pt")
    fi
    step "checkpoints/$1" train_reader text/compression reader_compression "${SEEDS[0]}" "${options[@]}"
    step "models/$1" export_reader "checkpoints/$1"
}

sentence_stage_1() { reader_stage_1 "$1" "$SENTENCE_PAIRS"; }
paragraph_stage_1() { reader_stage_1 "$1" "$ITC_PARAGRAPHS"; }

# reader SYSTEM TASK EVALUATE OPTIONS...: for each seed, train and export it, and call EVALUATE RUN OPTIONS....
reader() {
    local manner=${TABLE[$1,manner]-} start=${TABLE[$1,start]-} like=${TABLE[$1,like_in_nli]-} options=("${@:4}")
    add_options options "$1"
    if [[ $manner == etc_pipeline ]]; then
        build compressor
        options+=(--manner "$manner" --compressor models/compressor "${READER_ETC[@]}" --compression-cache compressions.db)
    elif [[ $manner ]]; then
        options+=(--manner "$manner" --compression-ratio "$ITC_RATIO")
    fi
    if [[ $like && $RACE_AFTER_NLI ]]; then
        borrow nli "$like" ${COMPRESSOR:+--compressor "$COMPRESSOR"}
        options+=(--warm-start "nli/models/$like")
    elif [[ $start ]]; then
        build "$start"
        options+=(--warm-start "models/$start")
    fi
    for_each_seed "$1" reader_run "$2" "$3" "${options[@]}"
}

# reader_run RUN SEED TASK EVALUATE OPTIONS...
reader_run() {
    local tuning=() caching=()
    [[ $3 != span_reading ]] || tuning=(--tune-on data/valid.json)
    [[ $* != *--compression-cache* ]] || caching=(--compression-cache compressions.db)
    step "checkpoints/$1" train_reader data "$3" "$2" "${@:5}"
    step "models/$1" export_reader "checkpoints/$1" "${tuning[@]}"
    "$4" "$1" "${READER_PREDICTION[@]}" "${caching[@]}"
}

# predict_sets RUN FILES OPTIONS...: FILES lists the test sets, of which the data may lack some.
predict_sets() {
    local name=$1 file
    for file in $2; do
        if [[ $DRY_RUN || -f data/test/$file ]]; then
            step "predictions/$name/${file%.*}" predict "models/$name" "data/test/$file" "${@:3}"
        fi
    done
}
