#!/usr/bin/env bash
# WMT14 English-French: Table IV.
RECIPE=wmt14_en_fr
TARGET=fr TEST_SETS=(test) LEVEL=SENTENCE
declare -A SYSTEM_GROUPS=([table4]="plain,bef,bdf,bbf,itc,plain_big,bef_big,bdf_big,bbf_big,itc_big")
OFFERED_SYSTEMS=compressor,itc_compressor
DEFAULT_SYSTEMS=table4

# shellcheck source=../../scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"
BIG+=(--dropout 0.1)  # as Vaswani et al. have it for this corpus

preflight "$EN_FR_GIGABYTES" wmt
compressor_inputs
translation_data wmt14
systems
paper_report
