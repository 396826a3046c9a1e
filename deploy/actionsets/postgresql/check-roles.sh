#!/bin/bash -eu
# After a Rollback: confirms that exactly one of REKINDLE_INSTANCES is writable, and that the others stream from it.
# Run ../generate after a change. README.md has the rules for these scripts.
# shellcheck disable=SC2006 # Backticks, as in the other scripts.

. ./connection-env.sh
export PGCONNECT_TIMEOUT=5
# A server's role, with its database and timeline. A standby that does not stream yet gives its position instead.
question="select case
  when not pg_is_in_recovery() then 'writable ' || system_identifier || '/' || ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::int
  else coalesce((select 'streaming ' || system_identifier || '/' || received_tli from pg_stat_wal_receiver where status = 'streaming'),
    'in recovery at ' || coalesce(pg_last_wal_replay_lsn()::text, 'its start') || ', and streams from nowhere') end from pg_control_system()"
survey() {
  local instance answer
  for instance in $REKINDLE_INSTANCES; do
    answer=`timeout 15 psql -XAtd postgres --host="${instance#*=}" -c "$question" 2>&1` || answer="not answering: ${answer##*failed: }"
    echo "${instance%%=*} is ${answer%%$'\n'*}"
  done
}

# A standby may have much WAL to replay before it streams, so the time limit starts again whenever anything has moved.
before=
until
  found=`survey`
  primary=`sed -n 's/^[^ ]* is writable //p' <<<"$found"`
  [[ $primary =~ ^[0-9]+/[0-9]+$ ]] && ! grep -qvE "^[^ ]* is (writable|streaming) $primary\$" <<<"$found"
do
  [[ $found == "$before" ]] || deadline=$((SECONDS + ${REKINDLE_ROLE_CHECK_SECONDS:-60}))
  before=$found
  if [[ $primary == *$'\n'* ]] || ((SECONDS >= deadline)); then
    echo "$found" >&2
    echo "Exactly one server must be writable, and the others must stream from it, with the same database/timeline." >&2
    exit 1
  fi
  sleep 0.5
done
echo "$found"
