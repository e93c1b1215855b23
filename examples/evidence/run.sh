#!/usr/bin/env bash
# Does compression help translation? Several seeds on Multi30k, and controls for what else an aided model is given.
RECIPE=evidence
declare -A SYSTEM_GROUPS=(
    [main]="plain,bbf,itc"
    [fusions]="bef,bdf"
    [controls]="plain_wide,plain_long,plain_dae,bbf_all,bbf_f8w,bbf_random,itc_cold"
    [french]="plain_fr,bbf_fr,itc_fr"
)
OFFERED_SYSTEMS="test"
DEFAULT_SYSTEMS=main,fusions,controls,french
DEFAULT_SEEDS=1,2,3

# shellcheck source=../../scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"

# The test set stays unread until `test` is among the systems.
SETS=(valid)
if wanted test; then SETS+=(test); fi

caption_data
if wanted plain_fr bbf_fr itc_fr; then french_data; fi  # now, so that a missing file stops no later work
for name in "${SYSTEMS[@]}"; do
    [[ $name == test ]] || experiment "$name"
done
run flock stamps python3 "$ROOT/examples/evidence/report.py"
