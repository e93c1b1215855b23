#!/usr/bin/env bash
# WMT14 English-French: Table IV.
TARGET=fr TEST_SETS=(test) LEVEL=SENTENCE
DEFAULT_SYSTEMS=table4

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"
DECODING+=(--moses --normalise)
BIG+=(--dropout 0.1) # as Vaswani et al. have it for this corpus

steps() {
    compressor_inputs "${SYSTEMS[@]}"
    translation_data wmt14
    build "${SYSTEMS[@]}"
}

preflight "$EN_FR_GIGABYTES"
steps
report
