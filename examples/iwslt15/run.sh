#!/usr/bin/env bash
# Table X: on TED talks, a compressor of news against the same one adapted to the talks.
RECIPE=iwslt15
TARGET=de TEST_SETS=(test news) LEVEL=SENTENCE
declare -A SYSTEM_GROUPS=([table10]="plain,bbf,bbf_ted")
OFFERED_SYSTEMS=compressor
DEFAULT_SYSTEMS=table10

# shellcheck source=../../scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"
[[ $DATA || $DRY_RUN ]] || die "IWSLT has no public address to download from. Give --data: see examples/iwslt15/README.md."
TRANSLATOR_SUBWORDS=$IWSLT_SUBWORDS
TRANSLATION+=("${IWSLT[@]}")

preflight "$IWSLT_GIGABYTES" iwslt wmt
compressor_inputs
translation_data iwslt15

# Section 10.1: the compressor goes on to denoise the talks' English side.
if wanted bbf_ted; then
    news_compressor compressor
    step text/ted source_side text/translation
    train_compressor compressor_ted bart ted ADAPTATION --warm-start models/compressor
    step models/compressor_ted export_model checkpoints/compressor_ted "$SUBWORDS" --last 1
fi
systems
paper_report
