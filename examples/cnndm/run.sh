#!/usr/bin/env bash
# Table III: paragraph compression on CNN/DailyMail.
RECIPE=cnndm
LEVEL=PARAGRAPH
OFFERED_SYSTEMS=lead3,lead,bart_large_cnn,compressor_unsupervised,itc_compressor_unsupervised
OFFERED_SYSTEMS+=,compressor_supervised,itc_compressor_supervised,compressor,itc_compressor
DEFAULT_SYSTEMS=$OFFERED_SYSTEMS

# shellcheck source=../../scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"

compression_text cnndm
baselines lead3 lead
if wanted bart_large_cnn; then
    step summaries/bart_large_cnn compress facebook/bart-large-cnn text/compression/test.src "${COMPRESSING[@]}"
fi
paper_compressors

report --examples 1 --note "CNN/DailyMail. ROUGE-Lsum is what papers on this corpus call ROUGE-L."
