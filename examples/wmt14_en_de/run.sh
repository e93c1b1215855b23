#!/usr/bin/env bash
# WMT14 English-German: Table IV, and the ablations of Tables VII-IX and Figure 4.
RECIPE=wmt14_en_de
TARGET=de TEST_SETS=(test) LEVEL=SENTENCE
declare -A SYSTEM_GROUPS=(
    [table4]="plain,bef,bdf,bbf,itc,plain_big,bef_big,bdf_big,bbf_big,itc_big"
    [table7]="plain,bbf_all,bbf_f8w,bbf_random,bbf_supervised,bbf_unsupervised,bbf,itc_supervised,itc_unsupervised,itc"
    [table8]="plain,bbf,bbf_independent"
    [table9]="plain,plain_dae,bbf,etc_joint,itc"
    [figure4]="plain,bbf_r20,bbf_r40,bbf,bbf_r80,bbf_r100,itc_r20,itc,itc_r60,itc_r80,itc_r100"
)
OFFERED_SYSTEMS=compressor,itc_compressor
DEFAULT_SYSTEMS=table4

# shellcheck source=../../scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"

preflight "$EN_DE_GIGABYTES" wmt
compressor_inputs
translation_data wmt14
systems
paper_report
