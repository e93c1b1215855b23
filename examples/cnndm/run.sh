#!/usr/bin/env bash
# Table III: paragraph compression on CNN/DailyMail.
LEVEL=PARAGRAPH

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"
BART=${COMPRESSOR:-$BART}

published() { step "summaries/$1" compress "${TABLE[$1,model]}" text/compression/test.src "${COMPRESSING[@]}"; }

compression_text cnndm
build "${SYSTEMS[@]}"
step notes/data note "CNN/DailyMail. ROUGE-Lsum is what papers on this corpus call ROUGE-L."
report --examples 1
