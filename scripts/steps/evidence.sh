# shellcheck shell=bash disable=SC2034
# The systems of examples/evidence, and the data that only they need.

# swap OUTPUT COMPRESSIONS: each line gets the compression of the next.
swap() {
    # shellcheck disable=SC2016  # the dollar is sed's
    run_into "$1" sed '1{h;d};$G' "$2"
}

# French has subwords of its own, so that the English side, and so each compressor, is that of English-German.
french_data() {
    step french/text corpus multi30k-french "${DATA:-download}"
    step subwords/french learn_subwords sentencepiece $((TRANSLATOR_SUBWORDS * 3 / 4)) french/text/train.fr
    step segmented/french segment_french subwords/french segmented/translation french/text
    step bin/french binarise segmented/french -s en -t fr --srcdict bin/translation/dict.en.txt
}

# segment_french FOLDER SUBWORDS SEGMENTED TEXT: the French of TEXT, beside the English of SEGMENTED.
segment_french() {
    segment "$1" "$2" "$4"/{train,valid}.fr
    run cp "$3"/{train,valid}.en "$1"
}

# aid_with VARIANT: set STREAM, with each set's compressions also swapped, and what the translator needs to read it.
aid_with() {
    local maker=$1 set
    case $1 in
        all | f8w | random) STREAM=compressions.$1 ;;
        *) caption_compressor && STREAM=compressions maker=models/compressor EXPORTING=(--compressor models/compressor) ;;
    esac
    compression_stream "$STREAM" "$maker"
    for set in "${SETS[@]}"; do
        step "$STREAM/$set" compress "$maker" "text/translation/$set.en"
        step "$STREAM/$set.swapped" swap "$STREAM/$set"
        TEST_SETS+=("$set.swapped")
    done
    options+=(--compressions "bin/$STREAM")
}

# experiment SYSTEM: its name is a family, and perhaps a control or a language. Each of SETS is translated.
experiment() {
    local family=${1%%_*} variant=${1#*_} options=("${MODEL[@]}" "${TRANSLATION[@]}" "${EVIDENCE[@]}")
    local arch=transformer_$family SEEDS=("${SEEDS[@]}") TEST_SETS=("${SETS[@]}") BIN="" STREAM="" EXPORTING=()
    [[ ,${SYSTEM_GROUPS[main]}, == *,$1,* ]] || SEEDS=("${SEEDS[@]:0:CONTROL_SEEDS}")
    case $variant in
        wide) options+=("${WIDE[@]}") ;;
        long) options+=("${LONG[@]}") ;;
        dae) denoiser ETC_DENOISING && options+=(--warm-start models/dae) ;;
        fr) BIN=bin/french options=("${options[@]/--share-all-embeddings/--share-decoder-input-output-embed}") ;;
    esac
    case $family in
        bef | bdf | bbf) aid_with "$variant" ;;
        itc) arch=itc_transformer ;;
    esac
    if [[ $family == itc && $variant != cold ]]; then
        caption_itc_compressor
        options+=(--warm-start models/itc_compressor)
    fi
    translator "$1" "$arch$TRANSLATOR_SIZE" "${options[@]}"
}
