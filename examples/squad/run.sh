#!/usr/bin/env bash
# Span reading on SQuAD 2.0: Table V, and its half of Table XIII.
RECIPE=squad
DEFAULT_SYSTEMS=plain,bef,itc

# shellcheck source=../../scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
offer_readers "" _bert {,_bert}_verifier _verifier_{256,384,512}
start_recipe "$@"

evaluate() { predict_sets "$1" squad.json "${@:2}"; }

reader_data squad "${SQUAD_SIZES[@]}"
readers span_reading cnndm "$ITC_PARAGRAPHS" evaluate "${SQUAD[@]}"
report_readers
