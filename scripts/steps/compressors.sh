# shellcheck shell=bash
# Compressors that a recipe takes from elsewhere.

# take_compressor MODEL SOURCE: SOURCE is a model folder of ours, or a BART.
take_compressor() {
    if [[ ! $DRY_RUN && -e $1 && $(realpath "$2")/ == "$(realpath "$1")"/* ]]; then
        [[ $2 -ef $1 ]] || die "--compressor $2 lies inside $PWD/$1, which would be replaced. Move it."
    elif [[ -f $2/model.pt && -f $2/config.json ]]; then
        run rm -rf "$1"
        run cp -R "$2" "$1"
    else
        run tc-fairseq import-bart "$2" -o "$1"
    fi
}

# other_recipe WORK NAME SYSTEM: build one system of another recipe, with this run's profile and data.
other_recipe() {
    run bash "$ROOT/examples/$2/run.sh" --work "$1" --systems "$3" --profile "$PROFILE" ${DATA:+--data "$DATA"}
}

# compressor_from NAME: models/compressor, which is the user's --compressor, or else that of the recipe NAME.
compressor_from() {
    [[ $COMPRESSOR ]] || step "$1" other_recipe "$1" compressor
    step models/compressor take_compressor "${COMPRESSOR:-$1/models/compressor}"
}

# compression_text CORPUS OPTIONS...: text/compression, from google_compression, gigaword or cnndm.
compression_text() {
    if [[ ! $DATA && $1 == google_compression ]]; then
        step downloads/google corpus download google_compression
    elif [[ ! $DATA && ! $DRY_RUN ]]; then
        die "the terms of $1 keep us from downloading it. Name its folder's parent with --data: see examples/$1/README.md."
    fi
    step text/compression corpus compression-text "$1" "${DATA:-downloads/google}" "${@:2}"
}
