#!/usr/bin/env bash
# Table X: on TED talks, a compressor of news against the same one adapted to the talks.
TARGET=de TEST_SETS=(test news) LEVEL=SENTENCE
DEFAULT_SYSTEMS=table10

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"
[[ $DATA || $DRY_RUN ]] || die "IWSLT has no public address to download from. Give --data: see examples/iwslt15/README.md."
TRANSLATOR_SUBWORDS=$IWSLT_SUBWORDS
TRANSLATION+=("${IWSLT[@]}")
DECODING+=(--moses --normalise)
BART=${COMPRESSOR:-$BART} # the adapted compressor keeps the subwords of the given one

# source_side FOLDER TEXT: the English of a translation corpus, as text to denoise.
source_side() {
    run mkdir -p "$1"
    run cp "$2/train.en" "$1/train.src"
    run cp "$2/valid.en" "$1/valid.src"
}

# Section 10.1: the compressor goes on to denoise the talks' English side.
adapted_compressor() {
    build "${TABLE[$1,compressor]}"
    step text/ted source_side text/translation
    train_compressor "$1" --warm-start "models/${TABLE[$1,compressor]}"
    export_compressor "$1" "${ETC_SEARCH[@]}"
}

steps() {
    compressor_inputs "${SYSTEMS[@]}"
    translation_data iwslt15
    build "${SYSTEMS[@]}"
}

preflight "$IWSLT_GIGABYTES" iwslt
steps
report
