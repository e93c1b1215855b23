# The paper's translation experiments, from English into the recipe's TARGET, on Moses' tokens and a joint BPE.

# tokenise FOLDER FILES...: each file keeps its name. Those that end in .TARGET are in that language, the others English.
tokenise() {
    local file language
    run mkdir -p "$1"
    for file in "${@:2}"; do
        [[ $file == *.$TARGET ]] && language=$TARGET || language=en
        run tc-fairseq subwords tokenise "$language" --normalise -i "$file" -o "$1/${file##*/}"
    done
}

# compress_corpus OUTPUT MODEL INPUT OPTIONS...: on every GPU of every node. After a kill it goes on from its shards.
compress_corpus() {
    on_each_node tc-fairseq compress "$2" -i "$3" -o "$1" --shards "$1.shards" "${@:4}"
    run rm -r "$1.shards"
}

# The functions below are runs of steps.

# translation_data CORPUS: text/translation, subwords/translator and bin/translation.
translation_data() {
    local wmt
    wmt=$(place_of wmt downloads/wmt)
    holds wmt || step downloads/wmt corpus download-wmt "$TARGET" --url "$WMT_URL"
    if [[ $1 == iwslt15 ]]; then
        step text/translation two_corpora "${DATA:-DIR}/iwslt" "$wmt/wmt" translation-text "$1" "$TARGET"
    else
        step text/translation corpus translation-text "$1" "$TARGET" "$wmt"
    fi
    step tokenised/translation tokenise text/translation/{train,valid}.{en,"$TARGET"}
    step subwords/translator learn_subwords subword-nmt "$TRANSLATOR_SUBWORDS" tokenised/translation/train.{en,"$TARGET"}
    step segmented/translation segment subwords/translator tokenised/translation/{train,valid}.{en,"$TARGET"}
    step bin/translation binarise segmented/translation --source-lang en --target-lang "$TARGET" --joined-dictionary
}

# as_the_source NAME FILES...: segmented/NAME, tokenised and segmented exactly as the translator's source is.
as_the_source() {
    local files=("${@:2}")
    step "tokenised/$1" tokenise "${files[@]}"
    files=("${files[@]##*/}")
    step "segmented/$1" segment subwords/translator "${files[@]/#/tokenised/$1/}"
}

# Section 7.1's text for compressors: News Crawl, and Gigaword for those who hold its licence.
news_text() {
    if holds gigaword; then
        with_news_crawl gigaword
    else
        step notes/pairs note "The compressors learnt from Google's pairs, in place of the paper's Gigaword."
        with_news_crawl google_compression
    fi
}

# news_compressor SYSTEM: an ETC compressor of news. The user's --compressor stands in for `compressor` alone.
news_compressor() {
    if [[ $1 == compressor && $COMPRESSOR ]]; then
        step notes/compressor note "The ETC compressor was given: ${COMPRESSOR##*/}."
        step models/compressor take_compressor "$COMPRESSOR"
    else
        news_text
        compressor "$1"
    fi
}

# corpus_stream NAME COMPRESSOR OPTIONS...: NAME/ holds the compressions of each set, and bin/NAME the third stream.
corpus_stream() {
    local split
    for split in train valid "${TEST_SETS[@]}"; do
        step "$1/$split" compress_corpus "$2" "text/translation/$split.en" "${COMPRESSING[@]}" "${@:3}"
    done
    as_the_source "$1" "$1"/{train,valid}
    step "bin/$1" binarise "segmented/$1" --only-source --srcdict bin/translation/dict.en.txt
}

# train_stage_1 SYSTEM: checkpoints/SYSTEM, ITC's first stage on the translator's dictionary.
train_stage_1() {
    local text=${TABLE[$1,text]} start=${TABLE[$1,start]-} sides=(--only-source)
    local options=("${MODEL[@]}" --compression-ratio "$ITC_RATIO" --skip-invalid-size-inputs-valid-test)
    add_options options "$1"
    if [[ $start ]]; then
        train_stage_1 "$start"
        options+=(--warm-start "checkpoints/$start/checkpoint_last.pt")
    fi
    news_text
    if [[ $text == pairs ]]; then
        as_the_source itc_pairs text/compression/{train,valid}.{src,tgt}
        sides=(-t tgt --joined-dictionary)
    else
        as_the_source itc_plain text/compression/plain/{train,valid}.src
    fi
    step "bin/itc_$text" binarise "segmented/itc_$text" -s src "${sides[@]}" --srcdict bin/translation/dict.en.txt
    step "checkpoints/$1" train "bin/itc_$text" "$(arch_of "$1")" "${SEEDS[0]}" "${options[@]}"
}

news_stage_1() {
    train_stage_1 "$1"
    step "models/$1" export_model "checkpoints/$1" subwords/translator --moses --normalise
}

wmt_translator() { train_translator "$1" bin/translation corpus_stream "${MODEL[@]}" "${TRANSLATION[@]}"; }

# compressor_inputs SYSTEMS...: get what their compressors start from, so that nothing is missed after days of training.
compressor_inputs() {
    local system needed
    for system; do
        needed=${TABLE[$system,compressor]:-${TABLE[$system,start]-}}
        if [[ $system == compressor && $COMPRESSOR ]]; then
            build compressor
        elif [[ $needed ]]; then
            compressor_inputs "$needed"
        elif [[ ${TABLE[$system,text]-} ]]; then
            news_text
            [[ ${TABLE[$system,model]-} != bart ]] || take_subwords bart
        fi
    done
}
