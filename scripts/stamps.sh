# Steps that are done once. A step is named by the file or folder that it makes, and stamps/NAME/ holds:
#   settings  its commands
#   inputs    a mark for each thing that it read: an earlier step's output, --data, --compressor or --translator
#   seconds   its wall time so far
#   figures   the counts and times of its tc-fairseq commands, as JSON lines
#   done      once it has finished, the mark that tells this build from another

declare -A PASSED # the steps that this run has been through, with their marks
STEP=""           # the one at work
ADVICE="Run the recipe again to resume." # if it fails. To give one step another: ADVICE=TEXT step ...

# run COMMAND...: run it, or in a dry run print it. Step functions do everything through run and run_into.
run() {
    if [[ $DRY_RUN ]]; then
        quote "$@"
    elif [[ $STEP ]]; then
        attempt "$@" || step_failed
    else
        launch "$@" || exit
    fi
}

# attempt COMMAND...: within a step, which its failure does not end.
attempt() { launch "$@" >>"logs/$STEP.log" 2>&1 </dev/null; }

# run_into FILE COMMAND...: the same within a step, with standard output going to FILE.
run_into() {
    if [[ $DRY_RUN ]]; then
        echo "$(quote "${@:2}") > $(quote "$1")"
    else
        launch "${@:2}" 2>>"logs/$STEP.log" >"$1" </dev/null || step_failed
    fi
}

quote() {
    local words
    printf -v words '%q ' "$@"
    echo "${words% }"
}

passed() { [[ ${PASSED[$1]-} ]]; }

# step OUTPUT FUNCTION ARGUMENTS...: make OUTPUT by calling FUNCTION OUTPUT ARGUMENTS..., unless that has been done.
step() {
    local output=$1 stamp=stamps/$1 call=("$2" "$1" "${@:3}")
    ! passed "$output" || return 0 # several systems may ask for it
    if [[ $DRY_RUN ]]; then
        echo "# $output"
        run mkdir -p "$(dirname "$output")"
        "${call[@]}"
        PASSED[$output]=dry
        return
    fi
    mkdir -p "$stamp" "$(dirname "$output")" "$(dirname "logs/$output")"
    # The commands inherit the lock, so it holds until the last of them has ended.
    exec 9>"$stamp/lock"
    flock --nonblock 9 || { printf '%-42s in progress in another run; waiting\n' "$output" && run flock 9; }
    check_stamp "$output" "${call[@]}"
    if [[ -f $stamp/done ]]; then
        printf '%-42s done earlier\n' "$output"
    else
        perform "$output" "${call[@]}"
    fi
    PASSED[$output]=$(<"$stamp/done")
    exec 9>&-
}

# borrow RECIPE SYSTEM OPTIONS...: RECIPE/models/SYSTEM, by another recipe, whose own stamps know what is left to do.
borrow() {
    ! passed "$1/models/$2" || return 0
    run bash "$ROOT/examples/$1/run.sh" --work "$1" --systems "$2" --profile "$PROFILE" ${DATA:+--data "$DATA"} "${@:3}"
    PASSED[$1/models/$2]=${DRY_RUN:-$(<"$1/stamps/models/$2/done")}
}

# Leave the stamp describing this call, with what an earlier attempt recorded only if it still holds.
check_stamp() {
    local output=$1 stamp=stamps/$1 settings inputs
    # Where the code lies and how many processes and devices help do not change a result.
    settings=$(DRY_RUN=1 ROOT=ROOT PLUGIN=PLUGIN WORKERS=WORKERS LOADERS=LOADERS GPUS="" "${@:2}") || exit
    inputs=$(inputs_of "$output" "$settings" | sort)

    if [[ ! -e $output || (-d $output && -z $(ls -A "$output")) || ! -f $stamp/inputs ]]; then
        forget "$output"
    elif [[ $settings != "$(<"$stamp/settings")" ]]; then
        die "$PWD/$output was made with other settings (< then, > now):
$(diff <(one_option_a_line <"$stamp/settings") <(one_option_a_line <<<"$settings") | grep '^[<>]')
Use another --work folder, or remove it to make it again."
    elif [[ $inputs == "$(<"$stamp/inputs")" ]]; then
        return
    else
        printf '%-42s its inputs have changed; moving it to stale/\n' "$output"
        forget "$output"
        rm -rf "stale/$output"
        mkdir -p "$(dirname "stale/$output")"
        mv "$output" "stale/$output"
    fi
    echo "$settings" >"$stamp/settings"
    echo "$inputs" >"$stamp/inputs"
}

forget() { rm -f "stamps/$1"/{done,seconds,figures} "logs/$1.log"; }

one_option_a_line() { sed 's/ --/\n--/g'; }

# inputs_of OUTPUT COMMANDS: the earlier outputs and the user's folders that the commands name, each with its mark.
inputs_of() {
    local words=" ${2//$'\n'/ } " earlier
    for earlier in "${!PASSED[@]}"; do
        [[ $words != *" $earlier"[/\ ]* ]] || echo "$earlier ${PASSED[$earlier]}"
    done
    if [[ $DATA && $words == *" $(quote "$DATA")"[/\ ]* ]]; then
        echo "--data $(mark_of_listing "$DATA")"
    fi
    # A compressor that already lies in the step's place must not be moved to stale/.
    if [[ -e $COMPRESSOR && $words == *" $(quote "$COMPRESSOR") "* && $COMPRESSOR/ != "$(realpath -m "$1")"/* ]]; then
        echo "--compressor $(mark_of_listing "$COMPRESSOR")"
    fi
    if [[ -e ${TRANSLATOR:-} && $words == *" $(quote "$TRANSLATOR") "* ]]; then
        echo "--translator $(mark_of_listing "$TRANSLATOR")"
    fi
}

# The names, sizes and times of the files, so that a corpus of many gigabytes need not be read. The work folder may lie
# among them, and is left out.
mark_of_listing() { find -L "$1" -samefile . -prune -o -type f -printf '%P %s %T@ %C@\n' 2>/dev/null | sort | digest; }

mark_of_contents() { find "$1" -type f -exec b2sum {} + | sort | digest; }

digest() { b2sum --length 128 | cut -d ' ' -f 1; }

perform() {
    local stamp=stamps/$1 mark
    printf '%-42s ' "$1"
    # The clock runs on from earlier attempts.
    SECONDS=$(cat "$stamp/seconds" 2>/dev/null || echo 0) STEP=$1
    TC_FAIRSEQ_FIGURES=$PWD/$stamp/figures "${@:2}"
    stop_clock

    # Files that were only touched give the same output again, and then nothing that read it has to be redone.
    if grep -q '^--' "$stamp/inputs"; then mark=$(mark_of_contents "$1"); else mark=$(date +%s.%N); fi
    echo "$mark" >"$stamp/done.partial" && mv "$stamp"/done{.partial,}
    echo "$(<"$stamp/seconds") s"
}

stop_clock() {
    [[ -z $STEP ]] || echo "$SECONDS" >"stamps/$STEP/seconds"
    STEP=""
}

step_failed() {
    echo failed
    tail -n 20 "logs/$STEP.log" >&2
    die "making $STEP failed. The whole log is $PWD/logs/$STEP.log. $ADVICE"
}
