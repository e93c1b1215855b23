# From plain text to fairseq's binary format. Each function's first argument is what it makes.

# corpus OUTPUT STEP ARGUMENTS...: `python3 -m tc_fairseq.corpora --help` lists the steps.
corpus() { run python3 -m tc_fairseq.corpora "$2" "$1" "${@:3}"; }

# holds FOLDER: is that corpus in --data?
holds() { [[ $DATA && -d $DATA/$1 ]]; }

# place_of FOLDER DOWNLOADS: the folder that holds that corpus.
place_of() { holds "$1" && echo "$DATA" || echo "$2"; }

# two_corpora OUTPUT FOLDER FOLDER STEP ARGUMENTS...: as `corpus`, for a step that looks for both in one place.
two_corpora() {
    if [[ ${2%/*} == "${3%/*}" ]]; then
        corpus "$1" "${@:4}" "${2%/*}"
    else
        run mkdir -p "$1.sources"
        run ln -sfr "$2" "$3" "$1.sources"
        corpus "$1" "${@:4}" "$1.sources"
    fi
}

# note FILE TEXT: a line under the tables, if FILE is in notes/.
note() { run_into "$1" echo "$2"; }

# learn_subwords MODEL KIND SIZE FILES...
learn_subwords() {
    run tc-fairseq subwords learn "${@:4}" --kind "$2" --size "$3" -o "$1"
}

# segment FOLDER SUBWORDS FILES...: each file keeps its name.
segment() {
    local folder=$1 subwords=$2 file
    run mkdir -p "$folder"
    for file in "${@:3}"; do
        run tc-fairseq subwords apply "$subwords" -i "$file" -o "$folder/${file##*/}"
    done
}

# count_vocabulary FOLDER FILES...: one dictionary, FOLDER/dict.txt, for several segmented corpora.
count_vocabulary() {
    run_into "$1.text" cat "${@:2}"
    preprocess "$1" --only-source --dict-only --trainpref "$1.text"
    run rm "$1.text"
}

# binarise FOLDER SEGMENTED OPTIONS...: the training and validation files of the folder SEGMENTED.
binarise() {
    preprocess "$1" --trainpref "$2/train" --validpref "$2/valid" "${@:3}"
}

preprocess() {
    # fairseq-preprocess refuses to overwrite the dictionary of an interrupted attempt.
    run rm -rf "$1"
    run fairseq-preprocess --destdir "$1" "${@:2}" --workers "$WORKERS"
}
