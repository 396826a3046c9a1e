#!/bin/bash -eu
# Runs transfers in parallel, and reports their progress.

# Without a limit, Kubernetes gives the node's size. One worker needs up to 96 MiB.
workers=$((${REKINDLE_MEMORY_LIMIT_MIB:-1024} / 96))
workers=$((workers < ${REKINDLE_CPU_LIMIT:-2} ? workers : ${REKINDLE_CPU_LIMIT:-2}))
workers=${REKINDLE_PARALLELISM:-$((workers < 1 ? 1 : workers > 8 ? 8 : workers))}
[[ $workers =~ ^[1-9][0-9]?$ ]] || fail "REKINDLE_PARALLELISM is '$workers'. Set it to a number from 1 to 99, or leave it out."

running=()
await_oldest() {
  local oldest=${running[0]}
  running=("${running[@]:1}")
  # A signal that is trapped ends the first wait early.
  wait "$oldest" || wait "$oldest"
}
await_all() { while ((${#running[@]})); do await_oldest; done; }
# There is one transfer more than there are workers, since a transfer spends part of its time waiting for the store.
in_parallel() {
  ((${#running[@]} <= workers)) || await_oldest
  "$@" &
  running+=($!)
}

# Takes an activity, and optionally the bytes done and expected. docs/addon-authors.md describes the line.
last_progress=
progress() {
  [[ $last_progress != "$1 $# $((SECONDS / 2))" ]] || return 0
  last_progress="$1 $# $((SECONDS / 2))"
  echo "rekindle-progress: $*" >&2
}
