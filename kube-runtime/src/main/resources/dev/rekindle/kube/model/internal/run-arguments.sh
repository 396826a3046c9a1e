#!/bin/sh
# Runs the container's arguments, and passes SIGTERM on to them. If they fail, this script exits with their status.
# JobTemplate.thenRun appends the script that is to run after they have succeeded.

"$@" &
script=$!
trap 'kill -TERM "$script"; wait "$script"; exit 143' TERM
wait "$script" || exit
