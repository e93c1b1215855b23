#!/usr/bin/env bash
# Cased, general-purpose sentence compressors, from Google's pairs: one that selects words, and one that writes.
LEVEL=SENTENCE
DEFAULT_SYSTEMS=lead,itc_pretrained,compressor

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
start_recipe "$@"
BART=${COMPRESSOR:-$BART}

general_compressor() {
    train_compressor "$1"
    export_compressor "$1" "${PLANNED_SEARCH[@]}"
    summarise "$1"
}

# The lower-cased pairs are only nearly raw text, so a scorer that has learnt from them ends on the cased ones alone.
# That leaves it too sure of itself, so the model is the average of its weights before and after.
word_scorer() {
    local options=(--nat-layers 0) before=""
    add_options options "$1"
    if holds google_compression/lower; then
        step "checkpoints/$1.all" train_reader text/compression/all reader_compression "${SEEDS[0]}" "${options[@]}"
        before=checkpoints/$1.all/checkpoint_last.pt
        options+=("${SCORER_FINISH[@]}" --warm-start "$before")
    fi
    step "checkpoints/$1" train_reader text/compression reader_compression "${SEEDS[0]}" "${options[@]}"
    step "models/$1" export_reader "checkpoints/$1/checkpoint_last.pt" ${before:+"$before"}
    summarise "$1"
}

# distil FOLDER TEACHER TEXT: the pairs of TEXT, and its unlabelled lines with the teacher's compressions.
distil() {
    run mkdir -p "$1"
    compress "$1/unlabelled.tgt" "$2" "$3/unlabelled.src" --beam 1 "${COMPRESSING[@]}"
    run_into "$1/train.src" cat "$3/train.src" "$3/unlabelled.src"
    run_into "$1/train.tgt" cat "$3/train.tgt" "$1/unlabelled.tgt"
    run cp "$3"/valid.{src,tgt} "$1"
}

student() {
    build compressor
    step text/compression.distilled distil models/compressor text/compression
    compressor "$1"
}

compression_text google_compression --unlabelled "$DISTILLED_LINES"
build "${SYSTEMS[@]}"
step notes/data note "Google's cased test set: the first 1,000 pairs of comp-data.eval."
report --examples 3
