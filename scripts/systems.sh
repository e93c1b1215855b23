# A recipe's table of systems, examples/NAME/systems.txt, which `tc-fairseq report` reads too. It has blocks of rows,
# each under its own header. The header's first cell is the function that builds those rows, or else `group`.

declare -A TABLE   # [SYSTEM,COLUMN], and [SYSTEM,kind] for the first cell of its header
declare -A GROUP   # [NAME]: its systems, such as those of one table of the paper
OFFERED_SYSTEMS=() # without the stages, whose names have a dot

read_systems() {
    local header=() cells i group
    while IFS='|' read -ra cells; do
        if ((${#cells[@]} == 0)); then
            header=()
        elif ((${#header[@]} == 0)); then
            header=("${cells[@]}")
        elif [[ ${header[0]} == group ]]; then
            GROUP[${cells[0]}]+=""
        else
            TABLE[${cells[0]},kind]=${header[0]}
            for i in "${!cells[@]}"; do TABLE[${cells[0]},${header[i]}]=${cells[i]}; done
            for group in ${TABLE[${cells[0]},groups]-}; do GROUP[$group]+=" ${cells[0]}"; done
            [[ ${cells[0]} == *.* ]] || OFFERED_SYSTEMS+=("${cells[0]}")
        fi
    done < <(sed -E '/^#/d; s/ *\| */|/g; s/ +$//' "$1")
}

# offered: all that --systems takes, with commas.
offered() { printf '%s\n' "${OFFERED_SYSTEMS[@]}" "${!GROUP[@]}" | paste -sd ,; }

# choose_systems A,B: set SYSTEMS, with each group's systems in its place.
choose_systems() {
    local names name members
    IFS=, read -ra names <<<"$1"
    SYSTEMS=()
    for name in "${names[@]}"; do
        [[ ,$(offered), == *,"$name",* ]] || die "$RECIPE has no system '$name'. It has $(offered)."
        read -ra members <<<"${GROUP[$name]-$name}"
        SYSTEMS+=("${members[@]}")
    done
}

# build SYSTEMS...: each with all that it depends on.
build() {
    local system
    for system; do
        [[ ${TABLE[$system,kind]-} ]] || die "examples/$RECIPE/systems.txt names '$system', but has no row for it."
        "${TABLE[$system,kind]}" "$system"
    done
}

# rehearse SYSTEMS...: a silent dry run, which finds a missing corpus before hours are spent on the systems before it.
rehearse() { [[ $DRY_RUN ]] || (DRY_RUN=1 REHEARSAL=1 build "$@" >/dev/null); }

# add_options ARRAY SYSTEM: append the options of SYSTEM's row. A word in capitals stands for the profile's value.
add_options() {
    local -n array=$1
    local word values
    for word in ${TABLE[$2,options]-}; do
        if [[ $word =~ ^[A-Z_]+$ ]]; then
            declare -p "$word" &>/dev/null || die "the options of $2 name $word, but the profile does not set it."
            values="${word}[@]"
            array+=("${!values}")
        else
            array+=("$word")
        fi
    done
}

# arch_of SYSTEM: its architecture, with the suffix that the profile gives its size.
arch_of() {
    local size=${TABLE[$1,size]:-TRANSLATOR_SIZE}
    echo "${TABLE[$1,arch]}${!size}"
}

# for_each_seed SYSTEM FUNCTION ARGUMENTS...: call FUNCTION RUN SEED ARGUMENTS.... The first seed's RUN is SYSTEM.
for_each_seed() {
    local limit=${TABLE[$1,seeds]-} count=${#SEEDS[@]} seed run
    [[ -z $limit ]] || count=${!limit}
    for seed in "${SEEDS[@]:0:count}"; do
        [[ $seed == "${SEEDS[0]}" ]] && run=$1 || run=$1.seed$seed
        "$2" "$run" "$seed" "${@:3}"
    done
}
