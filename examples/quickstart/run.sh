#!/usr/bin/env bash
# Real translations in minutes: a pretrained compressor, and a few updates of fusion on a pretrained translator.
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"
[[ -z $DATA ]] || die "the quickstart has its own data. Leave out --data, or run examples/your_corpus."
[[ $DRY_RUN || ! -e stamps/text/done ]] ||
    die "$PWD holds another recipe's work, such as the quickstart's of version 0.3.0. Remove it, or give another --work."

TARGET=de TEST_SETS=() AVERAGED_CHECKPOINTS=1 BATCH_DEVICES=1
FUSION=(--freeze-pretrained --max-update 12 --max-tokens 512 --lr 1e-4 --warmup-updates 4 --fusion-warmup-updates 12
    --disable-validation --no-save-optimizer-state)
# shellcheck disable=SC2034 # systems.txt names it
LIGHT_ITC=(--nat-layers 1 --fertility-loss-weight 1)
NO_HUB="The quickstart downloads two models from the Hugging Face hub. Without it, run: bash examples/synthetic/run.sh"

# The last nine pairs are the validation set.
split_pairs() {
    local pairs=$ROOT/examples/quickstart/pairs.tsv
    run mkdir -p "$1"
    # shellcheck disable=SC2016
    run awk -F '\t' -v folder="$1" \
        '{ set = folder (NR > 280 ? "/valid" : "/train"); print $1 >(set ".en"); print $2 >(set ".de") }' "$pairs"
}

pretrained_compressor() { ADVICE=$NO_HUB step "models/$1" take_compressor "${COMPRESSOR:-$LLMLINGUA}"; }

fused_translator() { tune_translator "$1" "${FUSION[@]}"; }

page() { run tc-fairseq inspect "$2" -i "$ROOT/examples/quickstart/news.en" -o "$1"; }

ADVICE=$NO_HUB step models/pretrained import_translator google-t5/t5-small
step text/translation split_pairs
pretrained_data
build "${SYSTEMS[@]}"
if passed models/bbf; then
    step inside.html page models/bbf
    run python3 "$RECIPE_FOLDER/show.py" models/bbf "$RECIPE_FOLDER/news.en"
fi

[[ $DRY_RUN ]] && exit
echo
echo "The translations are t5-small's work: a few updates on model-written pairs show that fusion trains, not that it helps."
echo "Model folders: $PWD/models"
! passed inside.html || echo "Kept words, gate and attention: $PWD/inside.html"
