#!/usr/bin/env bash
# The `run` of a kit: a folder that `./dev kit` makes for a machine with a GPU and no Rust.
set -euo pipefail
kit=$(cd "$(dirname "$0")" && pwd)
SELVEDGE_COMMIT=$(<"$kit/commit")
export SELVEDGE_COMMIT

usage() {
    cat <<EOF
selvedge at commit $SELVEDGE_COMMIT
usage: run demo [ARGUMENT]...            filter a photograph
       run test [FILTER]...              the test suite
       run sanitize [FILTER]...          the tests under each of compute-sanitizer's tools
       run conform DIR [FAMILY]...       conformance vectors
       run bench [CASE]... [--json FILE] the benchmark; --help has more
       run example NAME [ARGUMENT]...    one of the examples or tools
       run which NAME                    the path of a program, for a profiler
EOF
}

die() { echo "run: $*" >&2; exit 1; }

# Several runs may start at once, so the folder appears whole or not at all.
unpack() {
    local fresh
    [[ -d $kit/bin ]] && return
    fresh=$(mktemp -d "$kit/unpacking.XXXXXX") || die "the kit's folder must be writable"
    if command -v xz >/dev/null; then
        tar -xJf "$kit/programs.tar.xz" -C "$fresh"
    else
        python3 -W ignore -m tarfile -e "$kit/programs.tar.xz" "$fresh"
    fi
    mv -T "$fresh" "$kit/bin" 2>/dev/null || rm -r "$fresh"
}

# Sets $program.
find_program() {
    local reason
    reason=$("$kit/find-gpu") || die "a kit needs an NVIDIA GPU, and $reason"
    unpack
    program=$kit/bin/$1
    [[ -x $program ]] || die "this kit has no $1, only: $(cd "$kit/bin" && echo *)"
}

# Sets $tests to a command. Assembling the PTX and reading the manual and the source are left to `./dev test`.
choose_tests() {
    local reason
    find_program suite
    tests=("$program" --skip ptx::assembly --skip manual:: --skip layers:: "$@")
    [[ -n ${SELVEDGE_LAUNCH_LOG:-} ]] || tests+=(--skip ptx::launches)
    if ! reason=$("$kit/find-gpu" --huge); then
        echo "run: skipped: the tests in modules named huge: $reason" >&2
        tests+=(--skip huge::)
    fi
    [[ $("${tests[@]}" --list) == *": test"* ]] || die "no test matches: $*"
}

# under_sanitizer LOG TOOL ARGUMENT...: runs a program, and says whether the tool found it clean.
under_sanitizer() {
    local log=$1 tool=$2
    # Some tests make driver calls fail on purpose. Racecheck's warnings leave its exit status at 0.
    if compute-sanitizer --tool "$tool" --error-exitcode 1 --report-api-errors no --print-limit 10 \
        "${@:3}" >"$log" 2>&1 && grep -Eq 'SUMMARY: 0 (errors|hazards)' "$log"; then
        echo "$tool is clean; $(grep '^test result' "$log")"
    else
        grep -Ev '\.\.\. ok$|Host Frame' "$log"
        echo "$tool FAILED"
        return 1
    fi
}

sanitize() {
    local logs half names job jobs=() failed=0
    PATH=$PATH:/usr/local/cuda/bin
    command -v compute-sanitizer >/dev/null || die "compute-sanitizer is not on the PATH"
    # The sanitizer finds the GPU that the no_gpu test hides.
    choose_tests --skip stress --skip huge:: --skip no_gpu "$@"
    logs=$(mktemp -d)
    echo "this takes minutes; the logs grow in $logs"
    # Two processes at a time: more would spend their time taking turns on the GPU.
    under_sanitizer "$logs/memcheck" memcheck --track-stream-ordered-races all "${tests[@]}" &
    jobs+=($!)
    under_sanitizer "$logs/synccheck" synccheck "${tests[@]}" || failed=1
    SELVEDGE_INITCHECK=1 under_sanitizer "$logs/initcheck" initcheck "${tests[@]}" --test-threads 1 || failed=1
    for job in "${jobs[@]}"; do wait "$job" || failed=1; done
    jobs=()
    # docs/tuning.md says what racecheck leaves out, and why.
    for half in 1 2; do
        mapfile -t names < <("${tests[@]}" --skip through_cublas --skip ::threads_ --list |
            sed -n 's/: test$//p' | sed -n "$half~2p")
        ((${#names[@]})) || continue
        SELVEDGE_FEW_SEEDS=1 under_sanitizer "$logs/racecheck-$half" racecheck \
            --kernel-name-exclude kns=nvjet "$program" --test-threads 1 --exact "${names[@]}" &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do wait "$job" || failed=1; done
    rm -r "$logs"
    return "$failed"
}

command=${1:-}
shift || true
case $command in
    demo | conform) find_program "$command" && exec "$program" "$@" ;;
    bench) find_program speed && exec "$program" "$@" ;;
    example) find_program "${1:?name an example}" && exec "$program" "${@:2}" ;;
    which) find_program "${1:?name a program}" && echo "$program" ;;
    test) choose_tests "$@" && exec "${tests[@]}" ;;
    sanitize) sanitize "$@" ;;
    -h | --help | help) usage ;;
    *) usage >&2 && exit 2 ;;
esac
