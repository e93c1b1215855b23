#!/usr/bin/env bash
# Inference on MNLI and HANS (Table XI), and probing of the same models (Table XII).
DEFAULT_SYSTEMS=plain,bef,itc

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"

evaluate() {
    predict_sets "$1" "matched.jsonl mismatched.jsonl hans.jsonl hans_pairs.jsonl" "${@:2}"
    if holds probing || passed download; then
        step "probing/$1" probe "models/$1" "$(place_of probing download)/probing" "${PROBING[@]}" "${@:2}"
    fi
}

pair_reader() { reader "$1" entailment evaluate "${MNLI[@]}"; }

# A profile that asks for the paper's Gigaword gets the paper's compressor, BART.
[[ $SENTENCE_PAIRS == gigaword ]] && BORROWED=compressor || BORROWED=itc_pretrained
sentence_compressor() { borrowed_compressor "$1" "$SENTENCE_PAIRS" "$BORROWED"; }

if [[ $SENTENCE_PAIRS == gigaword ]] && ! holds gigaword; then
    SENTENCE_PAIRS=google_compression
    step notes/pairs note "Any compressor that was trained here learnt from Google's pairs, in place of the paper's Gigaword."
fi
rehearse "${SYSTEMS[@]}"
reader_data nli mnli "${MNLI_SIZES[@]}"
build "${SYSTEMS[@]}"
report
