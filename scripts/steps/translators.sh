# Translators. Their text is in text/translation, their subwords in subwords/translator, and the recipe names TEST_SETS.

SOURCE=en # the suffix of the source's files
CORPUS="" # a folder, such as news/, with its own text/, subwords/ and bin/, if a recipe has several corpora

# compression_stream NAME COMPRESSOR OPTIONS...: NAME/ and bin/NAME, the third stream that bef, bdf and bbf train on.
compression_stream() {
    local split
    for split in train valid; do
        step "$1/$split" compress "$2" "${CORPUS}text/translation/$split.$SOURCE" "${@:3}"
    done
    binarise_stream "$1"
}

binarise_stream() {
    step "segmented/$1" segment "${CORPUS}subwords/translator" "$1"/{train,valid}
    step "bin/$1" binarise "segmented/$1" --only-source --srcdict "${CORPUS}bin/translation/dict.$SOURCE.txt"
}

# swap OUTPUT COMPRESSIONS: each line gets the compression of the next.
# shellcheck disable=SC2016 # the dollar is sed's
swap() { run_into "$1" sed '1{h;d};$G' "$2"; }

# swap_stream NAME: its test sets with swapped lines, which each run then also translates with.
swap_stream() {
    local set
    for set in "${TEST_SETS[@]}"; do
        step "$1/$set.swapped" swap "$1/$set"
    done
}

# stream_of SYSTEM: compressions, and then whatever sets its own apart, as in compressions.f8w and compressions.r20.
stream_of() {
    local name=${CORPUS}compressions compressor=${TABLE[$1,compressor]} ratio=${TABLE[$1,ratio]-}
    [[ $compressor == compressor ]] || name+=.${compressor#compressor_}
    [[ -z $ratio ]] || name+=.r$(LC_ALL=C printf %g "${ratio}e2")
    echo "$name"
}

# denoiser SYSTEM: the start of the paper's +DAE.
denoiser() {
    local options=("${MODEL[@]}" --unsupervised --noise dae --disable-validation)
    add_options options "$1"
    step "checkpoints/$1" train bin/translation "etc_compressor$TRANSLATOR_SIZE" "${SEEDS[0]}" "${options[@]}"
    step "models/$1" export_model "checkpoints/$1" subwords/translator
}

translator() { train_translator "$1" bin/translation compression_stream "${MODEL[@]}" "${TRANSLATION[@]}"; }

# train_translator SYSTEM BIN MAKE_STREAM OPTIONS...: build what its row names; then, for each seed, train, export and
# translate. MAKE_STREAM is a function like compression_stream.
train_translator() {
    local start=${TABLE[$1,start]-} compressor=${TABLE[$1,compressor]-} ratio=${TABLE[$1,ratio]-}
    local options=("${@:4}" ${ratio:+--compression-ratio "$ratio"}) stream=""
    add_options options "$1"
    if [[ $start ]]; then
        build "$start"
        options+=(--warm-start "models/$start")
    fi
    if [[ ${TABLE[$compressor,kind]-} ]]; then # a baseline, such as f8w, has no row
        build "$compressor"
        compressor=models/$compressor
    fi
    if [[ $compressor && ${TABLE[$1,arch]} != transformer_* ]]; then # a joint manner holds its compressor
        options+=(--compressor "$compressor")
    elif [[ $compressor ]]; then
        stream=$(stream_of "$1")
        "$3" "$stream" "$compressor" ${ratio:+"--ratio=$ratio"}
        options+=(--compressions "bin/$stream")
    fi
    for_each_seed "$1" translator_run "$2" "$(arch_of "$1")" "$compressor" "$stream" "${options[@]}"
}

# translations_of SET: the folder of its translations.
translations_of() { [[ $1 == test ]] && echo translations || echo "translations.$1"; }

# translator_run RUN SEED BIN ARCH COMPRESSOR STREAM OPTIONS...
translator_run() {
    local run=$1 seed=$2 bin=$3 arch=$4 compressor=$5 stream=$6 exporting=("${DECODING[@]}") set folder
    [[ -z $stream || $compressor != models/* ]] || exporting+=(--compressor "$compressor")
    step "checkpoints/$run" train "$bin" "$arch" "$seed" "${@:7}"
    step "models/$run" export_model "checkpoints/$run" "${CORPUS}subwords/translator" "${exporting[@]}"

    for set in "${TEST_SETS[@]}"; do
        folder=$(translations_of "$set")
        local translating=(translate "models/$run" "${CORPUS}text/translation/$set.$SOURCE")
        if passed "$stream/$set"; then
            step "$folder/$run" "${translating[@]}" --compressions "$stream/$set"
        else
            step "$folder/$run" "${translating[@]}"
        fi
        if passed "$stream/$set.swapped"; then
            step "translations.$set.swapped/$run" "${translating[@]}" --compressions "$stream/$set.swapped"
        fi
    done
}
