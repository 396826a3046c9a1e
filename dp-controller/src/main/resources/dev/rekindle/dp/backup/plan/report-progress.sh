#!/bin/sh
# The sidecar of an archiver. The archiver's script never ends, so each new version of its report is printed here, to
# a log that holds nothing else. The kubelet stops this container after the archiver's, and the log goes with the Pod,
# so the sidecar lingers for the operator to read the last report.
# shellcheck disable=SC2006 # The archiver's Job is named after a digest of this text, so a change of style would restart every archiver.

report() {
  now=`head -c 4096 @INFO_FILE@ 2>/dev/null | tr -d '\n'`
  [ -z "$now" ] || [ "$now" = "${last:-}" ] || printf '%s\n' "$now"
  last=$now
}
trap 'report; sleep 4; exit' TERM
while sleep 1; do report; done
