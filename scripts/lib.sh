# What every recipe sources: its options, its tools and its steps. docs/recipes.md describes them.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
source "$ROOT/scripts/processes.sh"
source "$ROOT/scripts/stamps.sh"
source "$ROOT/scripts/systems.sh"
source "$ROOT/scripts/cluster.sh"
source "$ROOT/scripts/steps/data.sh"
source "$ROOT/scripts/steps/models.sh"
source "$ROOT/scripts/steps/compressors.sh"
source "$ROOT/scripts/steps/translators.sh"
source "$ROOT/scripts/steps/pretrained.sh"
source "$ROOT/scripts/steps/captions.sh"
source "$ROOT/scripts/steps/oracles.sh"
source "$ROOT/scripts/steps/wmt.sh"
source "$ROOT/scripts/steps/readers.sh"

die() {
    echo "error: $*" >&2
    exit 1
}

usage() {
    cat <<END
usage: bash examples/$RECIPE/run.sh [options]

  --profile NAME  cpu (default), gpu, paper, or a file of values like those in scripts/profiles
  --data DIR      take the corpora that DIR holds, and download only the others
  --work DIR      where everything is written (default: runs/$RECIPE)
  --systems A,B   any of $(offered) (default: ${DEFAULT_SYSTEMS:-all of them})
  --seeds 1,2     train each translator once for each seed (default: ${DEFAULT_SEEDS:-1})
  --compressor M  a model folder or a Hugging Face compressor to use, or in a compressor recipe to start from
  --dry-run       print the commands and run none
END
    [[ -z ${OWN_USAGE:-} ]] || printf '\n%s\n' "$OWN_USAGE"
}

# start_recipe OPTIONS...: read the command line and the profile, find the tools, and enter the work folder.
# The recipe may have set DEFAULT_SYSTEMS and DEFAULT_SEEDS; and OWN_OPTIONS, such as "--pair" to read PAIR, with their
# OWN_USAGE.
start_recipe() {
    trap 'end_commands; stop_clock' EXIT
    RECIPE_FOLDER=$(cd "$(dirname "$0")" && pwd)
    RECIPE=${RECIPE_FOLDER##*/} OPTIONS=$(quote "$@")
    read_systems "$RECIPE_FOLDER/systems.txt"
    read_options "$@"
    check_options
    read_profile
    find_tools
    find_devices
    before_work
    if [[ $DRY_RUN ]]; then
        run cd "$WORK"
    else
        # Steps name their files relative to the work folder, so it can be moved.
        mkdir -p "$WORK"
        cd "$WORK"
    fi
}

# A recipe may replace this, to check its own options with the tools at hand and before anything is written.
before_work() { :; }

read_options() {
    PROFILE=cpu DATA="" COMPRESSOR="" WORK=$ROOT/runs/$RECIPE DRY_RUN=""
    CHOSEN=${DEFAULT_SYSTEMS:-$(offered)}
    local seeds=${DEFAULT_SEEDS:-1} option
    for option in ${OWN_OPTIONS:-}; do set_own_option "$option" ""; done
    while (($#)); do
        case $1 in
            -h | --help) usage && exit ;;
            --dry-run) DRY_RUN=1 && shift && continue ;;
            --profile) PROFILE=${2:-} ;;
            --data) DATA=${2:-} ;;
            --compressor) COMPRESSOR=${2:-} ;;
            --work) WORK=${2:-} ;;
            --systems) CHOSEN=${2:-} ;;
            --seeds) seeds=${2:-} ;;
            *) set_own_option "$1" "${2:-}" ;;
        esac
        [[ ${2:-} && $2 != --* ]] || die "$1 needs a value. --help lists the options."
        shift 2
    done
    choose_systems "$CHOSEN"
    IFS=, read -ra SEEDS <<<"$seeds"
}

set_own_option() {
    local name=${1#--}
    [[ $1 =~ ^--[a-z]+$ && " ${OWN_OPTIONS:-} " == *" $1 "* ]] || die "unknown option $1. --help lists the options."
    printf -v "${name^^}" %s "$2"
}

check_options() {
    local seed
    for seed in "${SEEDS[@]}"; do
        [[ $seed =~ ^[0-9]+$ ]] || die "--seeds takes whole numbers, as in 1,2, not '$seed'."
    done
    [[ -f $ROOT/scripts/profiles/$PROFILE.sh ]] && PROFILE=$ROOT/scripts/profiles/$PROFILE.sh
    [[ -f $PROFILE ]] || die "there is no profile '$PROFILE'. Give cpu, gpu, paper or a file."
    PROFILE=$(realpath "$PROFILE") # a borrowed recipe reads it from the work folder
    if [[ $DATA ]]; then
        [[ -d $DATA ]] || die "--data $DATA is not a folder."
        DATA=$(cd "$DATA" && pwd)
    fi
    if [[ -e $COMPRESSOR ]]; then
        COMPRESSOR=$(realpath "$COMPRESSOR")
    fi
}

# A profile overrides the values of cpu.sh. Users' copies of those of version 0.3.0 source files such as
# profiles/readers/gpu.sh, each of which stands for the section "## readers" of profiles/gpu.sh.
# shellcheck disable=SC1090,SC2329
read_profile() {
    builtin source "$ROOT/scripts/profiles/cpu.sh"
    source() {
        if [[ $1 =~ ^"$ROOT"/scripts/profiles/(translation|compression|readers)/(cpu|gpu|paper)\.sh$ ]]; then
            builtin source <(sed -n "/^## ${BASH_REMATCH[1]}/,/^## /p" "$ROOT/scripts/profiles/${BASH_REMATCH[2]}.sh")
        else
            builtin source "$@"
        fi
    }
    builtin source "$PROFILE"
    unset -f source
}

# The checkout's environment, brought up to date; else the user's own installation; else a new environment.
find_tools() {
    if [[ ! -d $ROOT/.venv ]] && command -v tc-fairseq >/dev/null; then
        # The python and fairseq-train that belong to this installation lie beside it.
        PATH=$(dirname "$(realpath "$(command -v tc-fairseq)")"):$PATH
    else
        [[ $DRY_RUN ]] || run bash "$ROOT/scripts/setup.sh"
        PATH=$ROOT/.venv/bin:$PATH
    fi
    PLUGIN=$ROOT/tc_fairseq
    if command -v tc-fairseq >/dev/null; then
        PLUGIN=$(tc-fairseq path)
    fi
}

# report OPTIONS...: score every finished system in the work folder, also those of other runs, and print the tables.
# shellcheck disable=SC2120 # most recipes have no options to give
report() {
    [[ ! ${UNSCORED:-} ]] || return 0
    [[ $DRY_RUN ]] || echo
    run flock stamps cp "$RECIPE_FOLDER/systems.txt" .
    run flock --no-fork stamps tc-fairseq report . -o results.md -o results.tex -o results.json "$@"
}
