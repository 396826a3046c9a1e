#!/bin/sh
# Runs the container's arguments, a Restore's readinessProbe, until they succeed. A try that outlasts the timeout is killed.

trap 'exit 143' TERM
sleep @INITIAL_DELAY_SECONDS@ & wait $!
while :; do
  "$@" &
  probe=$!
  { sleep @TIMEOUT_SECONDS@; kill -KILL "$probe"; } 2>/dev/null &
  watchdog=$!
  if wait "$probe"; then exit 0; fi
  kill "$watchdog" 2>/dev/null
  sleep @PERIOD_SECONDS@ & wait $!
done
