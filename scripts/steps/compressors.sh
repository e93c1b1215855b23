# Compressors that learn from text/compression. The recipe's LEVEL, SENTENCE or PARAGRAPH, chooses among the profile's
# values.

declare -A SUBWORDS_OF=([bart]=models/bart/merges.txt [own]=subwords/own)
declare -A DICTIONARY_OF=([bart]=models/bart/dict.src.txt [own]=bin/own/vocabulary/dict.txt)

# of_level NAME: the profile's value for this recipe's level.
of_level() {
    local name=${LEVEL}_$1
    echo "${!name}"
}

# need_corpus NAME: stop if it is one that only the user can give.
need_corpus() {
    if [[ $1 != google_compression && (! $DRY_RUN || ${REHEARSAL:-}) ]] && ! holds "$1"; then
        die "the terms of $1 keep us from downloading it. Name its folder's parent with --data: see examples/$1/README.md."
    fi
}

# compression_text CORPUS OPTIONS...: text/compression, from google_compression, gigaword or cnndm.
compression_text() {
    local options=("${@:2}")
    need_corpus "$1"
    [[ $1 != google_compression ]] || holds "$1" || step downloads/google corpus download google_compression
    ! holds news_crawl || options+=(--news-crawl "$DATA/news_crawl")
    step text/compression corpus compression-text "$1" "$(place_of "$1" downloads/google)" "${options[@]}"
}

# with_news_crawl CORPUS: the same, with section 7.1's text to denoise.
with_news_crawl() {
    need_corpus "$1"
    if holds news_crawl; then
        compression_text "$1"
    elif [[ ${NEWS_CRAWL_YEARS[*]} ]]; then
        step downloads/news_crawl corpus download-news-crawl "${NEWS_CRAWL_YEARS[@]}"
        compression_text "$1" --news-crawl downloads/news_crawl
    else
        step notes/crawl note "The compressors denoised the sources of their pairs, in place of the paper's News Crawl."
        compression_text "$1"
    fi
}

# take_subwords bart|own: BART's subwords and dictionary, or ones learnt from the training text.
take_subwords() {
    if [[ $1 == bart ]]; then
        step models/bart take_compressor "$BART"
    else
        step subwords/own learn_subwords sentencepiece "$COMPRESSOR_SUBWORDS" text/compression/train.{src,tgt}
        step segmented/own/pairs segment subwords/own text/compression/{train,valid}.{src,tgt}
        step bin/own/vocabulary count_vocabulary segmented/own/pairs/train.{src,tgt}
    fi
}

# compression_data bart|own pairs|distilled|plain|short|long|ted: bin/SUBWORDS/TEXT.
compression_data() {
    local files sides=(--only-source)
    case $2 in
        pairs) files=(text/compression/{train,valid}.{src,tgt}) sides=(-t tgt --joined-dictionary) ;;
        distilled) files=(text/compression.distilled/{train,valid}.{src,tgt}) sides=(-t tgt --joined-dictionary) ;;
        ted) files=(text/ted/{train,valid}.src) ;;
        *) files=("text/compression/$2"/{train,valid}.src) ;;
    esac
    take_subwords "$1"
    step "segmented/$1/$2" segment "${SUBWORDS_OF[$1]}" "${files[@]}"
    step "bin/$1/$2" binarise "segmented/$1/$2" -s src "${sides[@]}" --srcdict "${DICTIONARY_OF[$1]}"
}

subwords_for() { [[ ${TABLE[$1,model]} == bart ]] && echo bart || echo own; }

# train_compressor SYSTEM OPTIONS...: checkpoints/SYSTEM, after the training that it starts from.
train_compressor() {
    local family=${TABLE[$1,model]} text=${TABLE[$1,text]} start=${TABLE[$1,start]-} limits="${LEVEL}_LEVEL[@]" arch
    local options=(--skip-invalid-size-inputs-valid-test "${!limits}")
    case $family in
        bart) arch=etc_compressor$BART_SIZE options+=("${FINE_TUNING[@]}" --compression-ratio "$(of_level RATIO)") ;;
        etc) arch=etc_compressor$COMPRESSOR_SIZE options+=("${MODEL[@]}" --compression-ratio "$(of_level RATIO)") ;;
        itc) arch=itc_compressor$TRANSLATOR_SIZE options+=("${MODEL[@]}" --compression-ratio "$ITC_RATIO") ;;
    esac
    add_options options "$1"
    if [[ $start ]]; then
        train_compressor "$start"
        options+=(--warm-start "checkpoints/$start/checkpoint_last.pt")
    elif [[ $family == bart && $* != *--warm-start* ]]; then
        options+=(--warm-start models/bart)
    fi
    compression_data "$(subwords_for "$1")" "$text"
    step "checkpoints/$1" train "bin/$(subwords_for "$1")/$text" "$arch" "${SEEDS[0]}" "${options[@]}" "${@:2}"
}

# export_compressor SYSTEM OPTIONS...
export_compressor() {
    step "models/$1" export_model "checkpoints/$1" "${SUBWORDS_OF[$(subwords_for "$1")]}" --last 1 "${@:2}"
}

# summarise SYSTEM OPTIONS...: its compressions of the test set, unless the recipe that borrows it wants it UNSCORED.
summarise() { [[ ${UNSCORED:-} ]] || step "summaries/$1" compress "models/$1" text/compression/test.src "${@:2}"; }

kept_words() { step "summaries/$1.kept_words" compress "models/$1" text/compression/test.src --kept-words; }

# The functions below build the rows of systems.txt.

baseline() { step "summaries/$1" compress "$1" text/compression/test.src --ratio "$(of_level RATIO)"; }

compressor() {
    local search=()
    [[ ${TABLE[$1,model]} == itc ]] || search=(--beam "$(of_level BEAM)" "${ETC_SEARCH[@]}")
    train_compressor "$1"
    export_compressor "$1" "${search[@]}"
    summarise "$1" "${COMPRESSING[@]}"
    [[ ${TABLE[$1,model]} != itc ]] || kept_words "$1"
}

# Without pairs, it learns to take what long texts add out of short ones.
asides_compressor() {
    local -n ratios=${TABLE[$1,ratios]}
    compression_data bart long
    train_compressor "$1" --length-control --compression-ratio "${ratios[1]}" \
        --noise asides --noise-ratio "${ratios[0]}" --noise-text bin/bart/long --noise-donors 3 --noise-dropout 0
    export_compressor "$1" --beam "$(of_level BEAM)" "${PLANNED_SEARCH[@]}"
    summarise "$1" "${COMPRESSING[@]}"
}
