#!/usr/bin/env bash
# Table II: sentence compression on Gigaword.
LEVEL=SENTENCE

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"
BART=${COMPRESSOR:-$BART}

with_news_crawl gigaword
build "${SYSTEMS[@]}"
step notes/data note "Gigaword's standard test set, whose baselines score lower than those of the paper's Table II."
report --examples 3
