#!/bin/sh
# Runs after an ActionSet's backupData script has succeeded. It publishes that script's report as the container's
# termination message, so that the Job needs no sidecar and no API token.

if [ -e @INFO_FILE@.exit ] || [ ! -s @INFO_FILE@ ]; then
  # shellcheck disable=SC2016 # The message names the variable, not its value.
  echo 'rekindle: the script reported a failure, or wrote nothing to $DP_BACKUP_INFO_FILE' >&2
  exit 1
fi
cat @INFO_FILE@ > /dev/termination-log
