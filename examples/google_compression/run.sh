#!/usr/bin/env bash
# A cased, general-purpose sentence compressor, from BART and Google's pairs.
RECIPE=google_compression
LEVEL=SENTENCE
OFFERED_SYSTEMS=all,f8w,lead,random,compressor,compressor_unsupervised,compressor_asides
OFFERED_SYSTEMS+=,itc_compressor,itc_compressor_supervised
DEFAULT_SYSTEMS=lead,compressor

# shellcheck source=../../scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"

compression_text google_compression --unlabelled "$DISTILLED_LINES"
baselines all f8w lead random

if wanted compressor itc_compressor; then
    train_compressor compressor bart pairs GENERAL --length-control
    step models/compressor export_model checkpoints/compressor "$SUBWORDS" --last 1 "${PLANNED_SEARCH[@]}"
    step summaries/compressor compress models/compressor text/compression/test.src
fi

# Without pairs: by the paper's noise, and by ours.
if wanted compressor_unsupervised; then
    train_compressor compressor_unsupervised bart plain SENTENCE_BART_DENOISING
    finish_compressor compressor_unsupervised
fi
asides_compressor "${SUMMARY_RATIOS[@]}"

# A small ITC: from the pairs alone, and also from what the compressor makes of more text.
if wanted itc_compressor_supervised; then
    train_compressor itc_compressor_supervised itc pairs DISTILLATION --compression-ratio "$SENTENCE_RATIO"
    finish_compressor itc_compressor_supervised
fi
if wanted itc_compressor; then
    step text/compression.distilled distil models/compressor text/compression
    train_compressor itc_compressor itc distilled DISTILLATION --compression-ratio "$SENTENCE_RATIO"
    finish_compressor itc_compressor
fi

report --examples 3 --note "Google's cased test set: the first 1,000 pairs of comp-data.eval."
