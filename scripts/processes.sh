# Nothing that a recipe starts outlives it.

LAUNCHED="" # set while a command runs

# A recipe that gets SIGKILL runs no trap, so the kernel is asked to end its command. util-linux can since 2.33.
WITH_PARENT=(setpriv --pdeathsig TERM)
"${WITH_PARENT[@]}" true 2>/dev/null || WITH_PARENT=()

launch() {
    local status=0
    LAUNCHED=1
    "${WITH_PARENT[@]}" "$@" || status=$?
    LAUNCHED=""
    return "$status"
}

# descendants PID: from one listing of every process's parent.
descendants() {
    grep -s ^PPid: /proc/[0-9]*/status | awk -F '[/\t]' -v ancestor="$1" '
        { parent[$3] = $5 }
        END {
            for (pid in parent)
                for (above = pid; above in parent; above = parent[above])
                    if (parent[above] == ancestor) print pid
        }'
}

# For the EXIT trap, which bash runs at once on a signal, whereas a signal's own trap waits for the command to end.
end_commands() {
    local processes
    [[ $LAUNCHED ]] || return 0
    mapfile -t processes < <(descendants $$)
    kill "${processes[@]}" 2>/dev/null || true # those that listed them have gone
}
