# Translators that start from a pretrained one, which is the system `pretrained`. They translate from SOURCE to TARGET.

# shellcheck disable=SC2034
LLMLINGUA=microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank

# import_translator MODEL NAME
import_translator() { run tc-fairseq import-translator "$2" --pair "$SOURCE-$TARGET" -o "$1"; }

# copy FILE ORIGINAL
copy() { run cp "$2" "$1"; }

# segment_sides FOLDER: a Marian has other subwords for its target than for its source.
segment_sides() {
    segment "$1" "${CORPUS}subwords/translator" "${CORPUS}text/translation"/{train,valid}."$SOURCE"
    segment "$1" models/pretrained/target.spm "${CORPUS}text/translation"/{train,valid}."$TARGET"
}

# The functions below are runs of steps.

# pretrained_data: subwords/translator and bin/translation, in the subwords and dictionaries of models/pretrained.
pretrained_data() {
    step "${CORPUS}subwords/translator" copy models/pretrained/sentencepiece.bpe.model
    step "${CORPUS}segmented/translation" segment_sides
    step "${CORPUS}bin/translation" binarise "${CORPUS}segmented/translation" \
        --source-lang "$SOURCE" --target-lang "$TARGET" \
        --srcdict "models/pretrained/dict.$SOURCE.txt" --tgtdict "models/pretrained/dict.$TARGET.txt"
}

# fast_stream NAME COMPRESSOR OPTIONS...: as compression_stream, in the profile's number format.
fast_stream() { compression_stream "$@" "${COMPRESSING[@]}"; }

# translator_with_teacher SYSTEM OPTIONS...: as train_translator. If its row names a `teacher`, ITC has no first stage,
# and learns from that system's compressions while it learns to translate.
translator_with_teacher() {
    local teacher=${TABLE[$1,teacher]-} options=("${@:2}") stream
    if [[ $teacher ]]; then
        stream=$(TABLE["$1,compressor"]=$teacher && stream_of "$1")
        build "$teacher"
        fast_stream "$stream" "models/$teacher"
        options+=(--compressions "bin/$stream")
    fi
    train_translator "$1" bin/translation fast_stream "${options[@]}"
}

# tune_translator SYSTEM OPTIONS...: its shape, its beam and its length penalty are those of models/pretrained.
tune_translator() {
    # shellcheck disable=SC2034
    local TRANSLATOR_SIZE="" DECODING=()
    translator_with_teacher "$1" --warm-start models/pretrained "${@:2}"
}
