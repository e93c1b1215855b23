# shellcheck shell=bash
# The runs of steps that the compressor recipes share. They expect `compression_text` to have run, and the recipe to
# have set LEVEL (SENTENCE or PARAGRAPH), which chooses among the profile's values.

# baselines NAME...: those of them that were chosen.
baselines() {
    local name
    for name; do
        if wanted "$name"; then
            step "summaries/$name" compress "$name" text/compression/test.src --ratio "$(value RATIO)"
        fi
    done
}

# value NAME: the profile's value for this recipe's level.
value() {
    local name=${LEVEL}_$1
    echo "${!name}"
}

# take_subwords bart|own: BART's subwords and dictionary, or ones learnt from the training text.
take_subwords() {
    if [[ $1 == bart ]]; then
        step models/bart take_compressor "${COMPRESSOR:-$BART}"
        SUBWORDS=models/bart/merges.txt DICTIONARY=models/bart/dict.src.txt
    else
        SUBWORDS=subwords/own DICTIONARY=bin/own/vocabulary/dict.txt
        step $SUBWORDS learn_subwords sentencepiece "$COMPRESSOR_SUBWORDS" text/compression/train.{src,tgt}
        step segmented/own/pairs segment $SUBWORDS text/compression/{train,valid}.{src,tgt}
        step bin/own/vocabulary count_vocabulary segmented/own/pairs/train.{src,tgt}
    fi
}

# compression_data bart|own pairs|distilled|plain|short|long|ted: bin/SUBWORDS/TEXT.
compression_data() {
    take_subwords "$1"
    local text=text/compression
    if [[ $2 == pairs || $2 == distilled ]]; then
        [[ $2 == pairs ]] || text+=.distilled
        step "segmented/$1/$2" segment $SUBWORDS $text/{train,valid}.{src,tgt}
        step "bin/$1/$2" binarise "segmented/$1/$2" -s src -t tgt --joined-dictionary --srcdict $DICTIONARY
    else
        [[ $2 != ted ]] || text=text
        step "segmented/$1/$2" segment $SUBWORDS "$text/$2"/{train,valid}.src
        step "bin/$1/$2" binarise "segmented/$1/$2" -s src --only-source --srcdict $DICTIONARY
    fi
}

# distil FOLDER TEACHER TEXT: the pairs of TEXT, and its unlabelled lines with the teacher's compressions.
distil() {
    run mkdir -p "$1"
    compress "$1/unlabelled.tgt" "$2" "$3/unlabelled.src" --beam 1 "${COMPRESSING[@]}"
    run_into "$1/train.src" cat "$3/train.src" "$3/unlabelled.src"
    run_into "$1/train.tgt" cat "$3/train.tgt" "$1/unlabelled.tgt"
    run cp "$3"/valid.{src,tgt} "$1"
}

# train_compressor NAME bart|etc|itc TEXT SCHEDULE OPTIONS...: checkpoints/NAME. SCHEDULE names values of the profile.
train_compressor() {
    local name=$1 subwords=own arch schedule="${4}[@]" of_level="${LEVEL}_LEVEL[@]" options
    case $2 in
        bart) subwords=bart arch=etc_compressor$BART_SIZE options=("${FINE_TUNING[@]}") ;;
        etc) arch=etc_compressor$COMPRESSOR_SIZE options=("${MODEL[@]}") ;;
        itc) arch=itc_compressor$TRANSLATOR_SIZE options=("${MODEL[@]}" --compression-ratio "$ITC_RATIO") ;;
    esac
    [[ $2 == itc ]] || options+=(--compression-ratio "$(value RATIO)")
    [[ $2 != bart || $* == *--warm-start* ]] || options+=(--warm-start models/bart)
    compression_data $subwords "$3"
    step "checkpoints/$name" train "bin/$subwords/$3" "$arch" "${SEEDS[0]}" \
        --skip-invalid-size-inputs-valid-test "${!of_level}" "${options[@]}" "${!schedule}" "${@:5}"
}

# finish_compressor NAME OPTIONS...: if it was chosen, export what was trained last and compress the test set.
finish_compressor() {
    if wanted "$1"; then
        step "models/$1" export_model "checkpoints/$1" "$SUBWORDS" --last 1 --beam "$(value BEAM)" "${@:2}"
        step "summaries/$1" compress "models/$1" text/compression/test.src "${COMPRESSING[@]}"
        [[ $1 != itc* ]] || step "summaries/$1.kept_words" compress "models/$1" text/compression/test.src --kept-words
    fi
}

# The paper's six systems: ETC and ITC, each unsupervised, semi-supervised and supervised (section 7.1).
paper_compressors() {
    if wanted compressor_unsupervised compressor; then
        train_compressor compressor_unsupervised bart plain "${LEVEL}_BART_DENOISING"
        finish_compressor compressor_unsupervised
    fi
    if wanted compressor; then
        train_compressor compressor bart pairs "${LEVEL}_BART_SUPERVISED" \
            --warm-start checkpoints/compressor_unsupervised/checkpoint_last.pt
        finish_compressor compressor
    fi
    if wanted compressor_supervised; then
        train_compressor compressor_supervised etc pairs "${LEVEL}_SUPERVISED"
        finish_compressor compressor_supervised
    fi
    if wanted itc_compressor_unsupervised itc_compressor; then
        train_compressor itc_compressor_unsupervised itc plain "${LEVEL}_DENOISING"
        finish_compressor itc_compressor_unsupervised
    fi
    if wanted itc_compressor; then
        train_compressor itc_compressor itc pairs "${LEVEL}_SUPERVISED" \
            --warm-start checkpoints/itc_compressor_unsupervised/checkpoint_last.pt
        finish_compressor itc_compressor
    fi
    if wanted itc_compressor_supervised; then
        train_compressor itc_compressor_supervised itc pairs "${LEVEL}_SUPERVISED"
        finish_compressor itc_compressor_supervised
    fi
}

# asides_compressor NOISE_RATIO RATIO: without pairs, it learns to take what long texts add out of short ones.
asides_compressor() {
    if wanted compressor_asides; then
        compression_data bart long
        train_compressor compressor_asides bart short ASIDES --length-control --compression-ratio "$2" \
            --noise asides --noise-ratio "$1" --noise-text bin/bart/long --noise-donors 3 --noise-dropout 0
        finish_compressor compressor_asides "${PLANNED_SEARCH[@]}"
    fi
}
