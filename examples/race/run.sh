#!/usr/bin/env bash
# Multiple-choice reading on RACE: Table VI, and its half of Table XIII.
DEFAULT_SYSTEMS=plain,bef,itc

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"

evaluate() { predict_sets "$1" race.jsonl "${@:2}"; }
choice_reader() { reader "$1" choice_reading evaluate "${RACE[@]}"; }

rehearse "${SYSTEMS[@]}"
reader_data race race "${RACE_SIZES[@]}"
build "${SYSTEMS[@]}"
report
