#!/usr/bin/env bash
# Span reading on SQuAD 2.0: Table V, and its half of Table XIII.
DEFAULT_SYSTEMS=plain,bef,itc

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"

evaluate() { predict_sets "$1" squad.json "${@:2}"; }
span_reader() { reader "$1" span_reading evaluate "${SQUAD[@]}"; }

rehearse "${SYSTEMS[@]}"
reader_data squad squad2 "${SQUAD_SIZES[@]}"
build "${SYSTEMS[@]}"
report
