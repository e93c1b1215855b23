#!/usr/bin/env bash
# The whole method on a synthetic English-German corpus, with tiny models and no download but packages.
TEST_SETS=(test)
DEFAULT_SYSTEMS=compressor,itc_compressor,plain,bbf,itc,plain_short,bbf_oracle

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"
# shellcheck source=settings.sh
source "$RECIPE_FOLDER/settings.sh"
[[ -z $DATA ]] || die "this recipe makes its own data. Leave out --data, or run examples/multi30k."
[[ -z $COMPRESSOR ]] || die "this recipe trains its own compressor. Leave out --compressor, or run examples/multi30k."

draw_sentences() { run python3 "$ROOT/examples/synthetic/grammar.py" "$1" "${SENTENCES[@]}"; }

tiny_compressor() {
    local options=("${MODEL[@]}" --compression-ratio "$RATIO")
    add_options options "$1"
    step segmented/compression segment subwords/translator text/compression/{train,valid}.{src,tgt}
    step bin/compression binarise segmented/compression --source-lang src --target-lang tgt \
        --joined-dictionary --srcdict bin/translation/dict.en.txt
    step "checkpoints/$1" train bin/compression "$(arch_of "$1")" "${SEEDS[0]}" "${options[@]}"
    step "models/$1" export_model "checkpoints/$1" subwords/translator --ratio "$RATIO"
    summarise "$1"
}

# One subword model and one dictionary serve every system.
step text draw_sentences
step subwords/translator learn_subwords subword-nmt "$SUBWORDS" text/translation/train.{en,de}
step segmented/translation segment subwords/translator text/translation/{train,valid}.{en,de}
step bin/translation binarise segmented/translation --source-lang en --target-lang de --joined-dictionary
build "${SYSTEMS[@]}"
step notes/data note "The data is synthetic: these scores show that the pipeline works, and say nothing about real text."
report --examples 3
