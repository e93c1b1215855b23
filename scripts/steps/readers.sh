# shellcheck shell=bash
# Readers. A system's name is plain, bef or itc, and then suffixes for what differs from the profile's reader:
# another encoder, _verifier, or a length such as _256.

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

# nli_reader nli/models/SYSTEM: build that system of the nli recipe, with this run's profile, data and compressor.
nli_reader() {
    run bash "$ROOT/examples/nli/run.sh" --work nli --systems "${1##*/}" --profile "$PROFILE" \
        ${DATA:+--data "$DATA"} ${COMPRESSOR:+--compressor "$COMPRESSOR"}
}

# The functions below are runs of steps that the recipes share.

# offer_readers SUFFIXES...
offer_readers() {
    local suffix
    OFFERED_SYSTEMS=compressor,itc_compressor
    for suffix; do
        OFFERED_SYSTEMS+=,plain$suffix,bef$suffix,itc$suffix
    done
}

# reader_data NAME SIZES...: data/train, data/valid and the test sets in data/test.
reader_data() {
    [[ $DATA ]] || step download corpus download "$1"
    step data corpus reader-sets "$1" "${DATA:-download}" "${@:2}"
}

# encoder_of SYSTEM: set ENCODER, and ENCODER_SUFFIX to the part of the name that chose it.
encoder_of() {
    case $1_ in
        *_bert_*) ENCODER_SUFFIX=_bert ENCODER=$BERT ;;
        *_bertbase_*) ENCODER_SUFFIX=_bertbase ENCODER=google-bert/bert-base-uncased ;;
        *_albertbase_*) ENCODER_SUFFIX=_albertbase ENCODER=albert/albert-base-v2 ;;
        *) ENCODER_SUFFIX="" ENCODER=$ALBERT ;;
    esac
}

# itc_stage_1 CORPUS: train ITC on ENCODER, with the pairs of the recipe CORPUS.
itc_stage_1() {
    local name=itc_compressor$ENCODER_SUFFIX
    compression_text "$1"
    step "checkpoints/$name" train_reader text/compression reader_compression "${SEEDS[0]}" \
        --encoder "$ENCODER" "${READER_ITC[@]}" --compression-ratio "$ITC_RATIO"
    step "models/$name" export_reader "checkpoints/$name"
}

# first_weights SYSTEM ITC_CORPUS: build the model that SYSTEM starts from, if any, and set WARM_START.
first_weights() {
    WARM_START=""
    if [[ ${AFTER_NLI:-} && $1 != *compressor ]]; then
        WARM_START=nli/models/${1%%_*}$ENCODER_SUFFIX
        step "$WARM_START" nli_reader
    elif [[ $1 == itc* ]]; then
        itc_stage_1 "$2"
        WARM_START=models/itc_compressor$ENCODER_SUFFIX
    fi
}

# readers TASK ETC_CORPUS ITC_CORPUS EVALUATE OPTIONS...: train and export each chosen reader once for each seed, and
# call EVALUATE NAME OPTIONS.... The compressors learn from the recipes ETC_CORPUS and ITC_CORPUS.
readers() {
    local task=$1 evaluate=$4 system options cached tuned=()
    [[ $task != span_reading ]] || tuned=(--tune-on data/valid.json)
    for system in "${SYSTEMS[@]}"; do
        [[ $system != compressor && $system != bef* ]] || compressor_from "$2"
        encoder_of "$system"
        first_weights "$system" "$3"
        [[ $system != *compressor ]] || continue

        options=(--encoder "$ENCODER" ${WARM_START:+--warm-start "$WARM_START"} "${@:5}") cached=()
        [[ $system != *_verifier* ]] || options+=(--verifier)
        [[ ! $system =~ _([0-9]+)$ ]] || options+=(--max-seq-len "${BASH_REMATCH[1]}")
        [[ $system != itc* ]] || options+=(--manner itc --compression-ratio "$ITC_RATIO")
        if [[ $system == bef* ]]; then
            cached=(--compression-cache compressions.db)
            options+=(--manner etc_pipeline --compressor models/compressor "${READER_ETC[@]}" "${cached[@]}")
        fi
        for_each_seed "$system" reader_run
    done
}

reader_run() {
    step "checkpoints/$1" train_reader data "$task" "$2" "${options[@]}"
    step "models/$1" export_reader "checkpoints/$1" "${tuned[@]}"
    "$evaluate" "$1" "${READER_PREDICTION[@]}" "${cached[@]}"
}

# predict_sets NAME FILES OPTIONS...: FILES lists the test sets, of which the data may lack some.
predict_sets() {
    local name=$1 file
    for file in $2; do
        if [[ $DRY_RUN || -f data/test/$file ]]; then
            step "predictions/$name/${file%.*}" predict "models/$name" "data/test/$file" "${@:3}"
        fi
    done
}

# report_readers: score every finished reader in the work folder, and print the tables.
report_readers() {
    [[ $DRY_RUN ]] || echo
    run flock stamps python3 "$ROOT/scripts/reader_results.py"
}
