#!/bin/bash -eu
# Takes a base Backup with pg_basebackup, and stores it as one zstd stream that is cut into numbered parts.
# Run ../generate after a change. README.md has the rules for these scripts.
# shellcheck disable=SC2006 # Backticks, because the kubelet expands $(NAME) and $$ in a container's command.

. ./common.sh
. ./connection-env.sh
. ./transfers.sh
sql() { psql -XAtd postgres -F ' ' -c "$1"; }

# The times are by the server's clock, which also stamps the commits.
facts=`sql "select system_identifier, floor(extract(epoch from now())),
  (select string_agg(quote_ident(spcname), ', ') from pg_tablespace where spcname not in ('pg_default', 'pg_global')) from pg_control_system()"`
read -r system start tablespaces <<<"$facts"
[[ -z $tablespaces ]] ||
  fail "The server has the extra tablespaces $tablespaces, which this ActionSet cannot back up. Move their tables to pg_default and drop them, or use the logical method."

spool=${DP_BACKUP_INFO_FILE%/*}/rekindle-parts
rm -rf "$spool"
mkdir "$spool"
cd "$spool"

# An earlier try may have left files. Its manifest goes first, so that it never describes this try's parts.
progress backup 0
files=`datasafed list / 2>errors` || fail "`cat errors`"
! grep -qx base.manifest <<<"$files" || datasafed rm base.manifest
for file in $files; do [[ $file != base.tar.* ]] || in_parallel datasafed rm "$file"; done
await_all

relay_progress() {
  while IFS= read -r line; do
    if [[ $line =~ ^\ *([0-9]+)/([0-9]+)\ kB ]]; then
      progress backup $((BASH_REMATCH[1] * 1024)) $((BASH_REMATCH[2] * 1024))
    else
      echo "$line" >&2
    fi
  done
}
read_base() {
  { pg_basebackup --pgdata=- --format=tar --wal-method=fetch --checkpoint=fast --progress 2>&1 >&3 | relay_progress; } 3>&1
}
store_part() {
  cksum "$1" >>parts
  datasafed push "$1" "$1" || fail "Part $1 could not be stored."
  rm "$1"
}
# The first parts are small, so that a restore can soon begin to unpack.
store_parts() {
  local number part
  for ((number = 1; ; number++)); do
    printf -v part base.tar.zst.%07d "$number"
    dd bs=1M count=$((number < 4 ? 2 << number : 32)) iflag=fullblock status=none of="$part"
    [[ -s $part ]] || break
    in_parallel store_part "$part"
  done
  await_all
}
# The checkpoint may take long, and moves no data.
progress backup
read_base | zstd --quiet -1 --threads="$workers" | store_parts

facts=`sql 'select floor(extract(epoch from now())) + 1, timeline_id from pg_control_checkpoint()'`
read -r end timeline <<<"$facts"
{
  echo "rekindle-base 2 `wc --lines <parts`"
  sort --key=3 parts
} >manifest
datasafed push manifest base.manifest
printf '{"totalSize": "%s", "timeRange": {"start": "%s", "end": "%s"}, "extras": [{"rekindle.dev/database-id": "%s", "rekindle.dev/timeline": "%s"}]}' \
  "`awk '{ size += $2 } END { printf "%.0f", size }' parts`" "`iso "$start"`" "`iso "$end"`" "$system" "$timeline" >"$DP_BACKUP_INFO_FILE"
