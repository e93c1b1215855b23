#!/usr/bin/env bash
# Table II: sentence compression on Gigaword.
RECIPE=gigaword
LEVEL=SENTENCE
OFFERED_SYSTEMS=all,f8w,lead,random,compressor_unsupervised,itc_compressor_unsupervised,compressor_asides
OFFERED_SYSTEMS+=,compressor_supervised,itc_compressor_supervised
OFFERED_SYSTEMS+=,compressor_mlm,compressor_dae,compressor_mass,compressor,itc_compressor
DEFAULT_SYSTEMS=$OFFERED_SYSTEMS

# shellcheck source=../../scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"

compression_text gigaword
baselines all f8w lead random
asides_compressor "${HEADLINE_RATIOS[@]}"
paper_compressors

# As `compressor`, with another objective in place of the paper's noise.
for objective in mlm dae mass; do
    if wanted compressor_$objective; then
        train_compressor compressor_$objective.pretraining bart plain SENTENCE_BART_DENOISING --noise $objective
        train_compressor compressor_$objective bart pairs SENTENCE_BART_SUPERVISED \
            --warm-start checkpoints/compressor_$objective.pretraining/checkpoint_last.pt
        finish_compressor compressor_$objective
    fi
done

report --examples 3 --note "Gigaword's standard test set, whose baselines score lower than those of the paper's Table II."
