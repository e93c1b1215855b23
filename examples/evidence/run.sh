#!/usr/bin/env bash
# Does compression help translation? Several seeds on Multi30k and news, and controls for what else an aided model is given.
DEFAULT_SYSTEMS=main,fusions,controls,states,french,oracles,few
DEFAULT_SEEDS=1,2,3
TARGET=de

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"
TRANSLATION+=("${EVIDENCE[@]}")
# shellcheck disable=SC2034 # systems.txt names it
ON_SCORER=(--manner itc_pretrained "${BACKBONE[@]}")

# The test sets stay unread until `test` is among the systems.
TEST_SETS=(valid)
[[ ,$CHOSEN, != *,test,* ]] || TEST_SETS+=(test)

bart_compressor() { UNSCORED=1 borrowed_compressor "$1" google_compression; }

pretrained_scorer() {
    UNSCORED=1 borrow google_compression itc_pretrained
    step "models/$1" take_compressor google_compression/models/itc_pretrained
}

# swapped_stream NAME COMPRESSOR OPTIONS...: the third stream, and each test set's compressions, also swapped.
swapped_stream() {
    local options=("${@:3}") set
    [[ $2 != models/* ]] || options+=("${COMPRESSING[@]}")
    compression_stream "$1" "$2" "${options[@]}"
    for set in "${TEST_SETS[@]}"; do
        step "$1/$set" compress "$2" "${CORPUS}text/translation/$set.en" "${options[@]}"
    done
    swap_stream "$1"
}

# segment_french FOLDER SUBWORDS SEGMENTED TEXT: the French of TEXT, beside the English of SEGMENTED.
segment_french() {
    segment "$1" "$2" "$4"/{train,valid}.fr
    run cp "$3"/{train,valid}.en "$1"
}

# French has subwords of its own, so that the English side, and so each compressor, is that of English-German.
french_data() {
    step french/text corpus multi30k-french "$(place_of multi30k download)"
    step subwords/french learn_subwords sentencepiece $((TRANSLATOR_SUBWORDS * 3 / 4)) french/text/train.fr
    step segmented/french segment_french subwords/french segmented/translation french/text
    step bin/french binarise segmented/french -s en -t fr --srcdict bin/translation/dict.en.txt
}

# The subwords too come from those 5,000 pairs alone.
few_data() {
    step few/text/translation corpus few-text text/translation 5000
    step few/subwords/translator learn_subwords sentencepiece "$FEW_SUBWORDS" few/text/translation/train.{en,de}
    step few/segmented/translation segment few/subwords/translator few/text/translation/{train,valid}.{en,de}
    step few/bin/translation binarise few/segmented/translation --source-lang en --target-lang de --joined-dictionary
}

news_data() {
    [[ $DRY_RUN ]] || holds ende_246k || die "news needs ende_246k and wmt in --data: see examples/evidence/README.md."
    step news/text/translation corpus news-text "$DATA" "$NEWS_PAIRS"
    step models/pretrained import_translator "$NEWS_TRANSLATOR"
}

into_german() { train_translator "$1" bin/translation swapped_stream "${MODEL[@]}" "${TRANSLATION[@]}"; }

into_french() {
    local options=("${MODEL[@]}" "${TRANSLATION[@]}")
    train_translator "$1" bin/french swapped_stream "${options[@]/--share-all-embeddings/--share-decoder-input-output-embed}"
}

from_few_pairs() {
    few_data
    CORPUS=few/ train_translator "$1" few/bin/translation swapped_stream "${MODEL[@]}" "${TRANSLATION[@]}" "${FEW[@]}"
}

news_untuned() {
    local set
    for set in "${TEST_SETS[@]}"; do
        step "$(translations_of "$set")/$1" translate models/pretrained "news/text/translation/$set.en"
    done
}

# Its shape, its beam and its length penalty are those of the translator.
news_fusion() {
    # shellcheck disable=SC2034
    local CORPUS=news/ TRANSLATOR_SIZE="" DECODING=()
    pretrained_data
    train_translator "$1" news/bin/translation swapped_stream --warm-start models/pretrained --freeze-pretrained "${NEWS[@]}"
}

# Several runs may share the work folder. Each holds this lock while it builds, and only the last to end reports.
[[ $DRY_RUN ]] || { mkdir -p stamps && exec 8>stamps/building && flock --shared 8; }

for system in "${SYSTEMS[@]}"; do # the data first, so that a missing file stops no later work
    # shellcheck disable=SC2031
    case ${TABLE[$system,kind]} in
        bart_compressor | pretrained_scorer) ;;
        news_*) news_data ;;
        into_french)
            caption_data
            french_data
            ;;
        *) caption_data ;;
    esac
done
build "${SYSTEMS[@]}"

exec 8>&-
if [[ $DRY_RUN ]] || ((${#SYSTEMS[@]} == 0)) || flock --nonblock stamps/building true; then
    report
else
    echo "Other runs are at work in $PWD, and the last of them reports."
fi
