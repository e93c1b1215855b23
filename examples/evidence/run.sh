#!/usr/bin/env bash
# Does compression help translation? Several seeds on Multi30k, and controls for what else an aided model is given.
DEFAULT_SYSTEMS=main,fusions,controls,french
DEFAULT_SEEDS=1,2,3

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"
TRANSLATION+=("${EVIDENCE[@]}")

# The test set stays unread until `test` is among the systems.
TEST_SETS=(valid)
[[ ,$CHOSEN, != *,test,* ]] || TEST_SETS+=(test)

# swap OUTPUT COMPRESSIONS: each line gets the compression of the next.
# shellcheck disable=SC2016 # the dollar is sed's
swap() { run_into "$1" sed '1{h;d};$G' "$2"; }

# swapped_stream NAME COMPRESSOR OPTIONS...: the third stream, and each test set's compressions, also swapped.
swapped_stream() {
    local set
    compression_stream "$@"
    for set in "${TEST_SETS[@]}"; do
        step "$1/$set" compress "$2" "text/translation/$set.en" "${@:3}"
        step "$1/$set.swapped" swap "$1/$set"
    done
}

# segment_french FOLDER SUBWORDS SEGMENTED TEXT: the French of TEXT, beside the English of SEGMENTED.
segment_french() {
    segment "$1" "$2" "$4"/{train,valid}.fr
    run cp "$3"/{train,valid}.en "$1"
}

# French has subwords of its own, so that the English side, and so each compressor, is that of English-German.
french_data() {
    step french/text corpus multi30k-french "$(place_of multi30k download)"
    step subwords/french learn_subwords sentencepiece $((TRANSLATOR_SUBWORDS * 3 / 4)) french/text/train.fr
    step segmented/french segment_french subwords/french segmented/translation french/text
    step bin/french binarise segmented/french -s en -t fr --srcdict bin/translation/dict.en.txt
}

into_german() { train_translator "$1" bin/translation swapped_stream "${MODEL[@]}" "${TRANSLATION[@]}"; }

into_french() {
    local options=("${MODEL[@]}" "${TRANSLATION[@]}")
    train_translator "$1" bin/french swapped_stream "${options[@]/--share-all-embeddings/--share-decoder-input-output-embed}"
}

caption_data
for system in "${SYSTEMS[@]}"; do
    [[ ${TABLE[$system,kind]} != into_french ]] || french_data # now, so that a missing file stops no later work
done
build "${SYSTEMS[@]}"
report
