#!/bin/bash -eu
# Replays the stored WAL onto the base Backup in DATA_DIR up to DP_RESTORE_TIMESTAMP, and prepares the volume for its role.
# Run ../generate after a change. README.md has the rules for these scripts.
# shellcheck disable=SC2006 # Backticks, because the kubelet expands $(NAME) and $$ in a container's command.

. ./common.sh
. ./transfers.sh
. ./stored-wal.sh
. ./replay.sh
cd "$DATA_DIR"
progress replay 0
ending=
files=`datasafed list /`
! grep -qx last-position <<<"$files" || ending=`datasafed pull last-position -`
range=`datasafed pull range -`
read -r _ last system position <<<"$range"
[[ $system == "`control 'Database system identifier'`" ]] || fail "The base Backup and the WAL are of different databases."
size=`control 'Bytes per WAL segment'`

# Recovery stops at the first commit after its target. Where the server stopped before there was one, it stops at the last record.
# The timeline is named, since PostgreSQL's own search for the latest ends at a number that a failover has skipped.
target="recovery_target_time = '`date --date="@$DP_RESTORE_TIMESTAMP" '+%F %T+00'`'"
timeline=$((0x${last:0:8}))
last_record=
if [[ -n $ending ]]; then
  read -r end record ended_timeline since <<<"$ending"
  # After a failover, the moments until the old primary stopped are on its timeline, whatever its successor had received.
  if [[ $since == "$position" ]] || ((ended_timeline != timeline && DP_RESTORE_TIMESTAMP <= end)); then
    timeline=$ended_timeline
    ((DP_RESTORE_TIMESTAMP < end)) || last_record=$record target="recovery_target_lsn = '$record'"
  fi
fi
if [[ ${REKINDLE_ROLE:-} == Standby ]]; then
  read_fork
  timeline=$replayed
fi

current=`control "Latest checkpoint's TimeLineID"`
if [[ ! -e $work && ! -e backup_label ]] && is_finished "$current"; then
  mkdir "$work"
  echo "$current" | create "$work/timeline"
fi
set_settings_aside
rm -f "$work"/0*
list_wal >"$work/stored"
while read -r name file _; do
  [[ ! -e pg_wal/$name ]] || continue
  fetch_wal "$file" "$work/$name"
  create "pg_wal/$name" <"$work/$name"
done < <(grep '\.history ' "$work/stored")

# Prints each timeline on the way to the target, with the first segment that is read from it.
lineage() {
  local parent fork begin=0000000000000000
  if ((timeline > 1)); then
    [[ -e `history_of "$timeline"` ]] || fail "The history file of timeline $timeline is missing from the archive."
    while read -r parent fork _; do
      printf '%08X %s\n' "$parent" "$begin"
      begin=`segment_at "$fork"`
    done < <(grep '^[0-9]' "`history_of "$timeline"`")
  fi
  printf '%08X %s\n' "$timeline" "$begin"
}
# Only these segments are supplied. For one that is missing, PostgreSQL would take that of an abandoned timeline.
lineage >"$work/lineage"
first=`[[ ! -e backup_label ]] || sed -n 's/^START WAL LOCATION: .*(file \(.*\))/\1/p' backup_label`
first=${first:-`control "Latest checkpoint's REDO WAL file"`}
awk -v first="x${first:8}" '
  NR == FNR { begin["x" $1] = end[previous] = "x" $2; previous = "x" $1; next }
  { timeline = "x" substr($1, 1, 8); at = "x" substr($1, 9) }
  length($1) == 24 && at >= first && (timeline in begin) && at >= begin[timeline] && (!(timeline in end) || at < end[timeline])
' "$work/lineage" "$work/stored" >"$work/segments"
mapfile -t segments <"$work/segments"
declare -A place=()
for at in "${!segments[@]}"; do place[${segments[at]:8:16}]=$at; done
# The first segment that was stored after the target is about the last one needed. Only PostgreSQL decides, though.
needed=`awk -v time="\`iso "$DP_RESTORE_TIMESTAMP"\`" '$3 > time { exit } END { print NR }' "$work/segments"`

fetch_segment() {
  local name file
  read -r name file _ <<<"${segments[$1]}"
  fetch_wal "$file" "$work/$name"
  # The receiver may still have been padding an open segment when it was copied.
  [[ $file != *.partial.* ]] || truncate --size="$size" "$work/$name" || exit
  chown --reference=PG_VERSION "$work/$name"
}
fetchers=()
supply() {
  [[ $1 != *.history ]] || return 1
  local at=${place[${1:8}]:-} ahead limit own=(pg_wal/????????"${1:8}")
  if [[ -z $at ]]; then
    [[ ${1:8} > ${last:8} || ${#own[@]} != 0 || -e $work/trouble ]] ||
      echo "WAL segment ${1:8} is missing from the archive. Restore to an earlier time, or from a later base Backup." >"$work/trouble"
    return 1
  fi
  # PostgreSQL keeps what it has been given in pg_wal, and looks there next.
  [[ ${segments[at]} == "$1 "* && ${fetchers[at]:-} != given ]] || return 1
  progress replay $((at * size)) $(((at < needed ? needed : at + 1) * size))
  # Past the expected end, the number of segments that are fetched ahead grows again from none.
  limit=$((at < needed ? needed - 1 : 2 * at - needed))
  for ((ahead = at; ahead <= limit && ahead <= at + workers + 1 && ahead < ${#segments[@]}; ahead++)); do
    [[ -z ${fetchers[ahead]:-} ]] || continue
    fetch_segment "$ahead" >"$work/${segments[ahead]:0:24}.errors" 2>&1 &
    fetchers[ahead]=$!
  done
  local fetcher=${fetchers[at]}
  fetchers[at]=given
  wait "$fetcher" || { tail -3 "$work/$1.errors" >"$work/trouble"; return 1; }
  rm "$work/$1.errors"
}
before() { replay_to "$timeline" "recovery_target_lsn = '$1'" 'recovery_target_inclusive = off'; }

case ${REKINDLE_ROLE:-} in
  Primary) promote "$timeline" "$target" "$last_record" ;;
  Standby)
    before "$stop_before"
    join_primary
    ;;
  *)
    # The database's own server replays again from the last checkpoint, and promotes itself. It finds its target only
    # in a record after that checkpoint, so a last record, which may be a checkpoint, is left to it.
    if [[ -n $last_record ]]; then before "$last_record"; else replay_to "$timeline" "$target"; fi
    result "{\"stopped\": \"${last_record:+at the last record of the log, }${last_record:-$stopped}\"}"
    # The settings remove themselves when recovery ends, or a later standby would stop at the same moment.
    # With standby.signal beside it, the server would leave recovery.signal behind, and could not start again.
    put_settings_back <<END
restore_command = 'false' # rekindle
$target # rekindle
recovery_target_timeline = '$timeline' # rekindle
recovery_target_action = promote # rekindle
recovery_end_command = 'rm -f recovery.signal; sed -i "/# rekindle/d" postgresql.auto.conf' # rekindle
END
    ;;
esac
