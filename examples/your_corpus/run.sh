#!/usr/bin/env bash
# From six text files in any two languages to a table of plain against aided translators, and their model folders.
TEST_SETS=(test)
DEFAULT_SYSTEMS=plain,bbf
OWN_OPTIONS="--pair --translator --updates"
OWN_USAGE="Here --data DIR holds {train,valid,test}.{fr,de}, and nothing of it is downloaded. This recipe also takes:

  --pair fr-de    the suffixes of the source's and the target's files (required)
  --translator M  a Hugging Face T5 or Marian to start from (default: train from scratch)
  --updates N     train each model for so many updates (default: by the size of the corpus)"

# A profile may change these.
TUNING=(--lr 1e-4 --clip-norm 1)
# shellcheck disable=SC2034
ITC_JOINT=(--compression-loss-weight 0.5)

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"

# The plan refuses bad input, so it comes before anything is written.
before_work() {
    [[ $DATA && $PAIR ]] || die "name the corpus, as in --data DIR --pair fr-de. --help lists the options."
    # shellcheck disable=SC2153 # --updates sets it
    [[ $UPDATES =~ ^([1-9][0-9]*)?$ ]] || die "--updates takes a whole number above 0, not '$UPDATES'."
    [[ ! -e $TRANSLATOR ]] || TRANSLATOR=$(realpath "$TRANSLATOR")
    [[ $TRANSLATOR || " ${SYSTEMS[*]} " != *" pretrained "* ]] || die "the system pretrained needs --translator."
    local plan shrinking=()
    [[ ! $PROFILE -ef $ROOT/scripts/profiles/cpu.sh ]] || shrinking=(--may-shrink)
    BATCH=$(value_of --max-tokens "${TRANSLATION[@]}")
    [[ $BATCH ]] || die "the profile's TRANSLATION has no --max-tokens, by which the training is planned. Add it."
    plan=$(python3 "$RECIPE_FOLDER/plan.py" "$DATA" "$PAIR" --systems "${SYSTEMS[@]}" --seeds "${#SEEDS[@]}" \
        --translator="$TRANSLATOR" --compressor="$COMPRESSOR" --default-compressor "$LLMLINGUA" \
        --updates "${UPDATES:-0}" --batch $((BATCH * BATCH_DEVICES)) --most-subwords "$TRANSLATOR_SUBWORDS" \
        --most-updates "$(value_of --max-update "${TRANSLATION[@]}")" \
        --most-warmup "$(value_of --warmup-updates "${TRANSLATION[@]}")" "${shrinking[@]}") || exit
    eval "$plan"
}

start_recipe "$@"
SOURCE=${PAIR%-*} TARGET=${PAIR#*-}
SCHEDULE=(--max-update "$UPDATES" --warmup-updates "$WARMUP" --save-interval-updates "$SAVE_EVERY"
    --skip-invalid-size-inputs-valid-test)
((!MANY_PASSES)) || MODEL+=(--dropout 0.3)
if ((TINY)); then
    MODEL+=(--{en,de}coder-{layers=2,embed-dim=128,ffn-embed-dim=256})
    ITC_JOINT+=(--nat-{layers=2,embed-dim=128,ffn-embed-dim=256})
    TRANSLATION+=(--lr 5e-3)
fi

chosen_compressor() {
    if ((TRAINS_COMPRESSOR)); then
        unsupervised_compressor "$1"
    else
        step "models/$1" take_compressor "${COMPRESSOR:-$LLMLINGUA}"
    fi
}

# It denoises the sources in the translator's subwords, so it can read whatever that can.
unsupervised_compressor() {
    step bin/denoising binarise segmented/translation --source-lang "$SOURCE" --only-source \
        --srcdict "bin/translation/dict.$SOURCE.txt"
    step "checkpoints/$1" train bin/denoising "etc_compressor$COMPRESSOR_SIZE" "${SEEDS[0]}" \
        "${MODEL[@]}" "${ETC_DENOISING[@]}" "${SCHEDULE[@]}" --compression-ratio "$ETC_RATIO"
    step "models/$1" export_model "checkpoints/$1" subwords/translator --ratio "$ETC_RATIO"
}

untuned_translator() { step "translations/$1" translate models/pretrained "text/translation/test.$SOURCE"; }

own_translator() {
    if [[ $TRANSLATOR ]]; then
        local fading=(--fusion-warmup-updates "$WARMUP")
        [[ ${TABLE[$1,arch]} != transformer_plain ]] || fading=()
        tune_translator "$1" --max-tokens "$BATCH" "${TUNING[@]}" "${SCHEDULE[@]}" "${fading[@]}"
    else
        translator_with_teacher "$1" "${MODEL[@]}" "${TRANSLATION[@]}" "${SCHEDULE[@]}"
    fi
}

# A model that cannot be imported stops the recipe now, and not after the first training.
[[ -z $TRANSLATOR ]] || step models/pretrained import_translator "$TRANSLATOR"
((!IMPORTS_COMPRESSOR)) || ADVICE="Check --compressor and the network." build compressor

step text/translation/source_language note "$SOURCE"
for file in {train,valid,test}.{"$SOURCE","$TARGET"}; do
    step "text/translation/$file" corpus own-text "$DATA" "$PAIR"
done

if [[ $TRANSLATOR ]]; then
    # shellcheck disable=SC2034 # each checkpoint takes a gigabyte
    AVERAGED_CHECKPOINTS=1
    pretrained_data
    step notes/start note "All start from ${TRANSLATOR##*/}. pretrained is that model untuned, and plain's gain is over it."
    build pretrained
else
    step subwords/translator learn_subwords sentencepiece "$TRANSLATOR_SUBWORDS" \
        text/translation/train.{"$SOURCE","$TARGET"}
    step segmented/translation segment subwords/translator text/translation/{train,valid}.{"$SOURCE","$TARGET"}
    step bin/translation binarise segmented/translation --source-lang "$SOURCE" --target-lang "$TARGET" --joined-dictionary
fi
build "${SYSTEMS[@]}"
report
[[ $DRY_RUN ]] || printf '\nThe model folders are in %s/models.\n' "$PWD"
