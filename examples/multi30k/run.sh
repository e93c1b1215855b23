#!/usr/bin/env bash
# English-German translation of Multi30k, with compressors trained on Google's sentence-compression pairs.
TEST_SETS=(test)
DEFAULT_SYSTEMS=plain,bbf

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"

caption_data
build "${SYSTEMS[@]}"
if passed models/compressor; then
    summarise compressor
fi
if passed models/itc_compressor; then
    summarise itc_compressor
    kept_words itc_compressor
fi
step notes/data note "Translation: Multi30k English-German, test 2016. Compression: Google's cased test set."
report
