#!/bin/bash -eu
# Fetches the WAL that follows the base Backup in DATA_DIR, and sets PostgreSQL up to recover to DP_RESTORE_TIMESTAMP.
# Run ../generate after a change. README.md has the rules for these scripts.
# shellcheck disable=SC2006 # Backticks, because the kubelet expands $(NAME) and $$ in a container's command.

set -o pipefail
. ./datasafed-env.sh
fail() { echo "$1" >&2; exit 1; }
control() { pg_controldata . | sed -n "s/^$1: *//p"; }
cd "$DATA_DIR"
first=`sed -n 's/^START WAL LOCATION: .*(file \(.*\))/\1/p' backup_label`
ending=
files=`datasafed list /`
! grep -qx last-position <<<"$files" || ending=`datasafed pull last-position -`
range=`datasafed pull range -`
read -r _ last system position <<<"$range"
[[ $system == "`control 'Database system identifier'`" ]] || fail "The base Backup and the WAL are of different databases."
size=`control 'Bytes per WAL segment'`
number() { echo $((0x${1:8:8} * (0x100000000 / size) + 0x${1:16:8})); }

rm -rf rekindle_wal
mkdir rekindle_wal

files=`datasafed list -f wal | sort --reverse`
for file in $files; do
  name=`basename "$file" .gz`
  name=${name%.partial}
  [[ $name == *.history ]] || ((`number "$name"` >= `number "$first"`)) || continue
  # A whole segment wins over its earlier part. One that has just been completed is fetched under its new name.
  [[ $file != *.partial.gz ]] || ! grep -qx "wal/$name.gz" <<<"$files" || continue
  datasafed pull "$file" - >.fetched || datasafed pull "wal/$name.gz" - >.fetched
  gzip --decompress <.fetched >"rekindle_wal/$name" || fail "$file is truncated or damaged."
  # The receiver may still have been padding an open segment when it was copied.
  [[ $file != *.partial.gz ]] || truncate --size="$size" "rekindle_wal/$name"
done
rm -f .fetched
# The base brought its own segments, and archiving may have begun in the middle of those.
# shellcheck disable=SC2010 # The pattern lets only the names of WAL segments through.
own=`ls pg_wal | grep -E '^[0-9A-F]{24}$' | tail -1`
for ((at = `number "$own"` + 1; at <= `number "$last"`; at++)); do
  tail=`printf %08X%08X $((at / (0x100000000 / size))) $((at % (0x100000000 / size)))`
  compgen -G "rekindle_wal/????????$tail" >/dev/null || fail "WAL segment $tail is missing from the archive."
done

# Recovery stops at the first commit after its target. Where the server stopped before there was one, it stops at the last record.
# The timeline is named, since PostgreSQL's own search for the latest ends at a number that a failover has skipped.
target="recovery_target_time = '`date --utc --date="@$DP_RESTORE_TIMESTAMP" '+%F %T+00'`'"
timeline=$((0x${last:0:8}))
if [[ -n $ending ]]; then
  read -r end record ended_timeline since <<<"$ending"
  # After a failover, the moments until the old primary stopped are on its timeline, whatever its successor had received.
  if [[ $since == "$position" ]] || ((ended_timeline != timeline && DP_RESTORE_TIMESTAMP <= end)); then
    timeline=$ended_timeline
    ((DP_RESTORE_TIMESTAMP < end)) || target="recovery_target_lsn = '$record'"
  fi
fi

# The settings remove themselves when recovery ends, or a later standby would stop at the same moment.
# With standby.signal beside it, the server would leave recovery.signal behind, and could not start again.
sed -i '/# rekindle/d' postgresql.auto.conf
cat >>postgresql.auto.conf <<END
restore_command = 'cp rekindle_wal/%f %p' # rekindle
$target # rekindle
recovery_target_timeline = '$timeline' # rekindle
recovery_target_action = promote # rekindle
recovery_end_command = 'rm -rf rekindle_wal recovery.signal; sed -i "/# rekindle/d" postgresql.auto.conf' # rekindle
END
touch recovery.signal
chown -R --reference=PG_VERSION rekindle_wal recovery.signal postgresql.auto.conf
