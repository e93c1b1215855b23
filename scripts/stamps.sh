# shellcheck shell=bash
# Steps that are done once. A step is named by the file or folder that it makes, and stamps/NAME/ holds:
#   settings  its commands          inputs   which build of each earlier step it read
#   seconds   its wall time so far  done     present once it has finished; tells one build from another
#   figures   the counts and times of its tc-fairseq commands, as JSON lines

PASSED_STEPS=()

# run COMMAND...: run it, or in a dry run print it. Step functions do everything through run and run_into.
run() {
    if [[ $DRY_RUN ]]; then
        quote "$@"
    else
        "$@" || exit
    fi
}

# run_into FILE COMMAND...: the same, with standard output going to FILE.
run_into() {
    if [[ $DRY_RUN ]]; then
        echo "$(quote "${@:2}") > $(quote "$1")"
    else
        "${@:2}" >"$1" || exit
    fi
}

quote() {
    local words
    printf -v words '%q ' "$@"
    echo "${words% }"
}

# step OUTPUT FUNCTION ARGUMENTS...: make OUTPUT by calling FUNCTION OUTPUT ARGUMENTS..., unless that has been done.
step() {
    local output=$1 stamp=stamps/$1 call=("$2" "$1" "${@:3}")
    ! passed "$output" || return 0  # several systems may ask for it
    if [[ $DRY_RUN ]]; then
        echo "# $output"
        run mkdir -p "$(dirname "$output")"
        "${call[@]}"
        PASSED_STEPS+=("$output")
        return
    fi
    mkdir -p "$stamp" "$(dirname "$output")" "$(dirname "logs/$output")"
    (
        # The commands inherit the lock, so it also guards against a training that has outlived its recipe.
        flock --nonblock 9 || { printf '%-42s in progress in another run; waiting\n' "$output" && flock 9; }
        check_stamp "$output" "${call[@]}"
        if [[ -f $stamp/done ]]; then
            printf '%-42s done earlier\n' "$output"
        else
            perform "$output" "${call[@]}"
        fi
    ) 9>"$stamp/lock"
    local status=$?
    ((status == 0)) || exit "$status"  # `set -e` does not reach into a function that is called before &&
    PASSED_STEPS+=("$output")
}

# passed OUTPUT: has this run been through that step?
passed() { [[ " ${PASSED_STEPS[*]} " == *" $1 "* ]]; }

# Leave the stamp describing this call, with `done` and `seconds` only if they still hold for it.
check_stamp() {
    local output=$1 stamp=stamps/$1 settings inputs
    # Where the code lies and how many processes and devices help do not change a result.
    settings=$(DRY_RUN=1 ROOT=ROOT PLUGIN=PLUGIN WORKERS=WORKERS LOADERS=LOADERS GPUS="" "${@:2}")
    inputs=$(inputs_of "$settings")

    if [[ ! -e $output || (-d $output && -z $(ls -A "$output")) || ! -f $stamp/inputs ]]; then
        rm -f "$stamp"/{done,seconds,figures} "logs/$output.log"
    elif [[ $settings != "$(<"$stamp/settings")" ]]; then
        die "$PWD/$output was made with other settings (< then, > now):
$(diff <(one_option_a_line <"$stamp/settings") <(one_option_a_line <<<"$settings") | grep '^[<>]')
Use another --work folder, or remove it to make it again."
    elif [[ $inputs == "$(<"$stamp/inputs")" ]]; then
        return
    else
        printf '%-42s its inputs were made again; moving it to stale/\n' "$output"
        rm -rf "$stamp"/{done,seconds,figures} "logs/$output.log" "stale/$output"
        mkdir -p "$(dirname "stale/$output")"
        mv "$output" "stale/$output"
    fi
    echo "$settings" >"$stamp/settings"
    echo "$inputs" >"$stamp/inputs"
}

one_option_a_line() { sed 's/ --/\n--/g'; }

# A step's inputs are the earlier steps whose outputs its commands name.
inputs_of() {
    local words=" ${1//$'\n'/ } " earlier
    for earlier in "${PASSED_STEPS[@]}"; do
        if [[ $words == *" $earlier"[/\ ]* ]]; then
            echo "$earlier $(<"stamps/$earlier/done")"
        fi
    done | sort -u
}

perform() {
    local output=$1 stamp=stamps/$1 log=logs/$1.log status=0
    # The clock runs on from earlier attempts, and is read also when this one is interrupted.
    SECONDS=$(cat "$stamp/seconds" 2>/dev/null || echo 0)
    trap 'echo "$SECONDS" >"$stamp/seconds"; exit 130' INT TERM HUP

    printf '%-42s ' "$output"
    export TC_FAIRSEQ_FIGURES=$PWD/$stamp/figures
    ("${@:2}") >>"$log" 2>&1 </dev/null || status=$?
    echo "$SECONDS" >"$stamp/seconds"
    if ((status)); then
        echo failed
        tail -n 20 "$log" >&2
        die "making $output failed. The whole log is $PWD/$log. Run the recipe again to resume."
    fi
    date +%s.%N >"$stamp/done"
    echo "$(<"$stamp/seconds") s"
}
