#!/usr/bin/env bash
# Inference on MNLI and HANS (Table XI), and probing of the same models (Table XII).
DEFAULT_SYSTEMS=plain,bef,itc

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"

evaluate() {
    predict_sets "$1" "matched.jsonl mismatched.jsonl hans.jsonl hans_pairs.jsonl" "${@:2}"
    if [[ ! $DATA || -d $DATA/probing ]]; then
        step "probing/$1" probe "models/$1" "${DATA:-download}/probing" "${PROBING[@]}" "${@:2}"
    fi
}

pair_reader() { reader "$1" entailment evaluate "${MNLI[@]}"; }

reader_data nli "${MNLI_SIZES[@]}"
build "${SYSTEMS[@]}"
report
