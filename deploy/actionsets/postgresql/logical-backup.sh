#!/bin/bash -eu
# Dumps one database with pg_dump.
# Run ../generate after a change. README.md has the rules for these scripts.
# shellcheck disable=SC2006 # Backticks, because the kubelet expands $(NAME) and $$ in a container's command.

set -o pipefail
. ./datasafed-env.sh
. ./connection-env.sh
export PGDATABASE=${database:-postgres}

pg_dump --no-publications --no-subscriptions | gzip --fast | datasafed push - dump.sql.gz
echo "$PGDATABASE" | datasafed push - database
# shellcheck disable=SC2046 # The size is one word, or none.
printf '{"totalSize": "%s"}' `datasafed stat / | sed -n 's/^TotalSize: //p'` >"$DP_BACKUP_INFO_FILE"
