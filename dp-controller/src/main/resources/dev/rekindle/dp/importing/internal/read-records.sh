#!/bin/sh
# Prints one line for each file that the arguments name: "read" and the file's content, or "failed" and the error.

set -u
export PATH="$PATH:$DP_DATASAFED_BIN_PATH" DATASAFED_BACKEND_BASE_PATH=/
pull() (
  [ "$1" != "${1%.enc}" ] || unset DATASAFED_ENCRYPTION_ALGORITHM DATASAFED_ENCRYPTION_PASS_PHRASE
  datasafed pull "${1%.enc}" -
)
for file; do
  if pull "$file" >/tmp/record 2>/tmp/said; then
    printf 'read '
    tr -d '\n\r' </tmp/record
  else
    printf 'failed '
    tail -n 1 /tmp/said | tr -d '\n\r'
  fi
  echo
done
