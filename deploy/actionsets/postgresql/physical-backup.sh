#!/bin/bash -eu
# Takes a base Backup with pg_basebackup.
# Run ../generate after a change. README.md has the rules for these scripts.
# shellcheck disable=SC2006 # Backticks, because the kubelet expands $(NAME) and $$ in a container's command.

set -o pipefail
. ./datasafed-env.sh
. ./connection-env.sh
# By the server's clock, which also stamps the commits. The end is rounded up.
clock() { psql -XAtd postgres -c "select to_char((now() + '$1') at time zone 'UTC', 'YYYY-MM-DD\"T\"HH24:MI:SS\"Z\"')"; }

system=`psql -XAtd postgres -c 'select system_identifier from pg_control_system()'`
start=`clock 0s`
pg_basebackup --pgdata=- --format=tar --wal-method=fetch --checkpoint=fast | gzip --fast | datasafed push - base.tar.gz
end=`clock 1s`
size=`datasafed stat / | sed -n 's/^TotalSize: //p'`
printf '{"totalSize": "%s", "timeRange": {"start": "%s", "end": "%s"}, "extras": [{"rekindle.dev/database-id": "%s"}]}' \
  "$size" "$start" "$end" "$system" >"$DP_BACKUP_INFO_FILE"
