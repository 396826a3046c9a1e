#!/bin/bash -eu
# Dumps one database with pg_dump.
# Run ../generate after a change. README.md has the rules for these scripts.
# shellcheck disable=SC2006 # Backticks, because the kubelet expands $(NAME) and $$ in a container's command.

set -o pipefail
. ./datasafed-env.sh
. ./connection-env.sh
export PGDATABASE=${database:-postgres}

system=`psql -XAt -c 'select system_identifier from pg_control_system()'`
pg_dump --no-publications --no-subscriptions | gzip --fast | datasafed push - dump.sql.gz
echo "$PGDATABASE" | datasafed push - database
size=`datasafed stat / | sed -n 's/^TotalSize: //p'`
printf '{"totalSize": "%s", "extras": [{"rekindle.dev/database-id": "%s"}]}' "$size" "$system" >"$DP_BACKUP_INFO_FILE"
