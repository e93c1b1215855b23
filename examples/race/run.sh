#!/usr/bin/env bash
# Multiple-choice reading on RACE: Table VI, and its half of Table XIII.
RECIPE=race
DEFAULT_SYSTEMS=plain,bef,itc

# shellcheck source=../../scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
offer_readers "" _bert _{256,384,512}
start_recipe "$@"

evaluate() { predict_sets "$1" race.jsonl "${@:2}"; }

# shellcheck disable=SC2034 # the steps read it
AFTER_NLI=$RACE_AFTER_NLI
reader_data race "${RACE_SIZES[@]}"
readers choice_reading cnndm "$ITC_PARAGRAPHS" evaluate "${RACE[@]}"
report_readers
