#!/usr/bin/env bash
# WMT14 English-German: Table IV, and the ablations of Tables VII-IX and Figure 4.
TARGET=de TEST_SETS=(test) LEVEL=SENTENCE
DEFAULT_SYSTEMS=table4

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"
DECODING+=(--moses --normalise)

steps() {
    compressor_inputs "${SYSTEMS[@]}"
    translation_data wmt14
    build "${SYSTEMS[@]}"
}

preflight "$EN_DE_GIGABYTES"
steps
report -o ratios.png
