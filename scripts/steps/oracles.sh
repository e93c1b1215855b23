# The positive control: each source loses a third of its words, and an oracle gets them back as its backbone.

short_data() {
    step short/text corpus short-text text/translation
    step short/subwords/translator copy subwords/translator
    step short/segmented/translation segment subwords/translator short/text/translation/{train,valid}.{en,de}
    step short/bin/translation binarise short/segmented/translation --source-lang en --target-lang de \
        --joined-dictionary --srcdict bin/translation/dict.en.txt
}

# with_lost_words SYSTEM: a row of systems.txt. Each architecture but the plain one reads the lost words.
with_lost_words() {
    # shellcheck disable=SC2034
    local CORPUS=short/ options=("${MODEL[@]}" "${TRANSLATION[@]}") stream="" split
    add_options options "$1"
    short_data
    if [[ ${TABLE[$1,arch]} != transformer_plain ]]; then
        stream=short/lost options+=(--compressions bin/short/lost)
        for split in train valid "${TEST_SETS[@]}"; do
            step "$stream/$split" copy "short/text/lost/$split"
        done
        binarise_stream "$stream"
        swap_stream "$stream"
    fi
    for_each_seed "$1" translator_run short/bin/translation "$(arch_of "$1")" "" "$stream" "${options[@]}"
}
