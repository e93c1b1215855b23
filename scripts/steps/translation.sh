# shellcheck shell=bash disable=SC2034
# The paper's translation experiments, from English into TARGET: Moses' tokens, a joint BPE, and any of its systems.
# A system's name is plain, bef, bdf, bbf, itc or etc_joint, and then a suffix for a size or an ablation.

# tokenise FOLDER FILES...: each file keeps its name. Those that end in .TARGET are in that language, the others English.
tokenise() {
    local file language
    run mkdir -p "$1"
    for file in "${@:2}"; do
        [[ $file == *.$TARGET ]] && language=$TARGET || language=en
        run tc-fairseq subwords tokenise "$language" -i "$file" -o "$1/${file##*/}"
    done
}

# compress_corpus OUTPUT MODEL INPUT OPTIONS...: on every GPU of every node. After a kill it goes on from its shards.
compress_corpus() {
    on_each_node
    run "${EACH_NODE[@]}" tc-fairseq compress "$2" -i "$3" -o "$1" --shards "$1.shards" "${@:4}"
    run rm -r "$1.shards"
}

# source_side FOLDER TEXT: the English of a translation corpus, as text to denoise.
source_side() {
    run mkdir -p "$1"
    run cp "$2/train.en" "$1/train.src"
    run cp "$2/valid.en" "$1/valid.src"
}

# note FILE TEXT: a line under the tables.
note() { run_into "$1" echo "$2"; }

# The functions below are runs of steps.

# translation_data CORPUS: text/translation, subwords/translator and bin/translation.
translation_data() {
    [[ $DATA ]] || step downloads/wmt corpus download-wmt "$TARGET" --url "$WMT_URL"
    step text/translation corpus translation-text "$1" "$TARGET" "${DATA:-downloads/wmt}"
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
    local corpus=gigaword crawl=()
    if [[ ! $DATA || ! -d $DATA/gigaword ]]; then
        corpus=google_compression
        step notes/pairs note "The compressors learnt from Google's pairs, in place of the paper's Gigaword."
    fi
    if [[ ! $DATA && ${NEWS_CRAWL_YEARS[*]} ]]; then
        step downloads/news_crawl corpus download-news-crawl "${NEWS_CRAWL_YEARS[@]}"
        crawl=(--news-crawl downloads/news_crawl)
    elif [[ ! $DATA || ! -d $DATA/news_crawl ]]; then
        step notes/crawl note "The compressors denoised the sources of their pairs, in place of the paper's News Crawl."
    fi
    compression_text $corpus "${crawl[@]}"
}

# news_compressor compressor|compressor_supervised|compressor_unsupervised: that folder in models/.
news_compressor() {
    if [[ $1 == compressor && $COMPRESSOR ]]; then
        step notes/compressor note "The ETC compressor was given: ${COMPRESSOR##*/}."
        step models/compressor take_compressor "$COMPRESSOR"
    else
        news_text
        local SYSTEMS=("$1") COMPRESSOR=""  # these start from BART, whatever was given
        paper_compressors
    fi
}

# stream NAME MODEL OPTIONS...: NAME/ holds MODEL's compressions of each set, and bin/NAME the third stream.
stream() {
    local split
    for split in train valid "${TEST_SETS[@]}"; do
        step "$1/$split" compress_corpus "$2" "text/translation/$split.en" "${COMPRESSING[@]}" "${@:3}"
    done
    as_the_source "$1" "$1"/{train,valid}
    step "bin/$1" binarise "segmented/$1" --only-source --srcdict bin/translation/dict.en.txt
}

# first_stage NAME TEXT SCHEDULE OPTIONS...: checkpoints/NAME, ITC's stage 1 on the translator's dictionary.
first_stage() {
    local schedule="${3}[@]" sides=(--only-source)
    news_text
    if [[ $2 == pairs ]]; then
        as_the_source itc_pairs text/compression/{train,valid}.{src,tgt}
        sides=(-t tgt --joined-dictionary)
    else
        as_the_source itc_plain text/compression/plain/{train,valid}.src
    fi
    step "bin/itc_$2" binarise "segmented/itc_$2" -s src "${sides[@]}" --srcdict bin/translation/dict.en.txt
    step "checkpoints/$1" train "bin/itc_$2" "itc_compressor$SIZE" "${SEEDS[0]}" "${MODEL[@]}" "${!schedule}" \
        --compression-ratio "$ITC_RATIO" --skip-invalid-size-inputs-valid-test "${SIZE_OPTIONS[@]}" "${@:4}"
}

# itc_start VARIANT: build stage 1 for that variant, and set START to its model folder.
itc_start() {
    local size="" name
    [[ $1 != big ]] || size=_big
    if [[ $1 == supervised ]]; then
        first_stage "${name:=itc_compressor_supervised}" pairs SENTENCE_SUPERVISED
    else
        first_stage "${name:=itc_compressor_unsupervised$size}" plain SENTENCE_DENOISING
        [[ $1 == unsupervised ]] || first_stage "itc_compressor$size" pairs SENTENCE_SUPERVISED \
            --warm-start "checkpoints/$name/checkpoint_last.pt"
        [[ $1 == unsupervised ]] || name=itc_compressor$size
    fi
    step "${START:=models/$name}" export_model "checkpoints/$name" subwords/translator --moses
}

# system NAME: build what it depends on; then train, export and translate, once for each seed.
system() {
    local family=${1%%_*} variant="" options=() ratio=() maker=models/compressor arch
    local SIZE=$TRANSLATOR_SIZE SIZE_OPTIONS=() START="" MOSES=1 STREAM="" EXPORTING=()
    [[ $1 != etc_joint* ]] || family=etc_joint
    [[ $1 == "$family" ]] || variant=${1#"$family"_}
    case $variant in
        big) SIZE=$BIG_SIZE SIZE_OPTIONS=("${BIG[@]}") ;;
        independent) options=(--independent-encoders) ;;
        r[0-9]*) ratio=("$((${variant#r} / 100)).$((${variant#r} % 100 / 10))") options=(--compression-ratio "${ratio[0]}") ;;
    esac

    case $family in
        plain)
            arch=transformer_plain
            if [[ $variant == dae ]]; then denoiser SENTENCE_DENOISING && START=models/dae; fi
            ;;
        itc) arch=itc_transformer && itc_start "$variant" ;;
        etc_joint) arch=etc_joint_transformer options+=(--compressor "$maker" --source-moses en) && news_compressor compressor ;;
        *)
            arch=transformer_$family STREAM=compressions.$variant
            case $variant in
                all | f8w | random) maker=$variant ;;
                *supervised) maker+=_$variant && news_compressor "${maker#*/}" ;;
                ted) maker+=_ted ;;
                r[0-9]*) news_compressor compressor ;;
                *) STREAM=compressions && news_compressor compressor ;;
            esac
            stream "$STREAM" "$maker" "${ratio[@]/#/--ratio=}"
            options+=(--compressions "bin/$STREAM")
            [[ $maker != models/* ]] || EXPORTING=(--compressor "$maker")
            ;;
    esac

    translator "$1" "$arch$SIZE" "${MODEL[@]}" "${TRANSLATION[@]}" "${SIZE_OPTIONS[@]}" "${options[@]}" \
        ${START:+--warm-start "$START"}
}

# compressor_inputs: get what the compressors start from now, so that nothing is found missing after days of training.
compressor_inputs() {
    local name
    for name in "${SYSTEMS[@]}"; do
        case $name in
            plain* | *_all | *_f8w | *_random) ;;
            itc*) news_text ;;
            *supervised) news_text && COMPRESSOR="" take_subwords bart ;;
            *) if [[ $COMPRESSOR ]]; then news_compressor compressor; else news_text && take_subwords bart; fi ;;
        esac
    done
}

# systems: each chosen one. A compressor's name alone builds that compressor.
systems() {
    local name SIZE=$TRANSLATOR_SIZE SIZE_OPTIONS=() START
    for name in "${SYSTEMS[@]}"; do
        case $name in
            compressor) news_compressor compressor ;;
            itc_compressor) START="" && itc_start "" ;;
            *) system "$name" ;;
        esac
    done
}

# paper_report: the tables of the recipe's tables.json, for every finished system in the work folder.
paper_report() {
    [[ $DRY_RUN ]] || echo
    run cp "$ROOT/examples/$RECIPE/tables.json" tables.json
    run flock stamps tc-fairseq report . -o results.md -o results.tex -o results.json ${SYSTEM_GROUPS[figure4]:+-o ratios.png}
}
