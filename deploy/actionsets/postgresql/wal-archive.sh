#!/bin/bash -eu
# The archiver: streams WAL with pg_receivewal, stores it, and reports the time range that it covers.
# Run ../generate after a change. README.md has the rules for these scripts.
# shellcheck disable=SC2006 # Backticks, because the kubelet expands $(NAME) and $$ in a container's command.

set -o pipefail
shopt -s nullglob
. ./datasafed-env.sh
. ./connection-env.sh
# The heartbeat commits locally, so that archiving goes on while a synchronous standby is away.
# A server that has gone silent must leave time, within the Pod's grace period, to store what was received.
sql() { PGOPTIONS='-c synchronous_commit=local' timeout --verbose $((${#stopping} ? 5 : 15)) psql -XAtd postgres -c "$1"; }
holds() { answer=`sql "select $1"` || exit; [[ $answer == t ]]; }
iso() { date --utc --date="@$1" +%FT%TZ; }
fail() { echo "$1" >&2; exit 1; }
receiving() { kill -0 "$receiver" 2>/dev/null; }
anew="Start a new Continuous Backup, and take a new base."
gone_back="The server has gone back behind what is archived. $anew"
# shellcheck disable=SC1007 # Both variables are meant to be empty.
stopping= receiver=
trap stopping=yes TERM
# Beside the report, on a volume that outlives this container, so that a kill loses nothing that was received.
spool=${DP_BACKUP_INFO_FILE%/*}/rekindle-wal
mkdir -p "$spool"
cd "$spool"

# Stores a whole local file. A bucket replaces an object in one step. On a claim that takes a rename, which datasafed lacks.
put() {
  if [[ -z ${DATASAFED_LOCAL_BACKEND_PATH:-} || -n ${DATASAFED_KOPIA_REPO_ROOT:-} ]]; then
    datasafed push "$1" "$2"
    return
  fi
  local folder=$DATASAFED_LOCAL_BACKEND_PATH/$DP_BACKUP_BASE_PATH suffix=
  rm -f "$folder/incoming"
  datasafed push "$1" incoming
  # datasafed adds .enc to the name of an encrypted file.
  [[ -e $folder/incoming ]] || suffix=.enc
  sync "$folder/incoming$suffix"
  mkdir -p "$folder/wal"
  mv "$folder/incoming$suffix" "$folder/$2$suffix"
}
put_line() { echo "$1" >.line; put .line "$2"; }
remember() { echo "$start $system $position $end $last" >.state.new; mv .state.new .state; }

# A resumed receiver fetches its first segment again. That copy replaces the stored one only once it holds all of it.
# Until then this sets "short" to its name. Bytes that differ where both copies are written show another history.
compare_resumed() {
  short=
  for stored in .stored/*; do
    local copy=${stored##*/} differences
    [[ -e $copy ]] || copy=$copy.partial
    differences=`{ cmp --verbose "$stored" "$copy" 2>/dev/null || true; } | head -1000`
    if awk 'NF && $2 != 0 && $3 != 0 { found = 1 } END { exit !found }' <<<"$differences"; then
      rm .state
      fail "$gone_back"
    fi
    if [[ `stat -c %s "$copy"` != "`stat -c %s "$stored"`" ]] || awk 'NF && $2 != 0 { found = 1 } END { exit !found }' <<<"$differences"; then
      short=$copy
    else
      rm "$stored"
    fi
  done
}

# The open segment is copied first and stored last. If it fills meanwhile, the whole one goes in this round too.
store_wal() {
  compare_resumed
  mkdir -p .sent
  rm -f .*.gz
  for open in *.partial; do
    [[ $open != "$short" ]] || continue
    gzip --fast <"$open" >".$open.gz" && continue
    [[ ! -e $open ]] || fail "$open could not be compressed."
    rm -f ".$open.gz"
  done
  for file in *; do
    [[ $file != *.partial && $file != *.tmp ]] || continue
    gzip --fast <"$file" >.whole
    put .whole "wal/$file.gz"
    [[ $file == *.history || $file < $last ]] || last=$file
    remember
    mv "$file" .sent
    [[ $file == *.history ]] || datasafed rm "wal/$file.partial.gz"
    rm -f ".$file.partial.gz"
  done
  for open in .*.partial.gz; do
    put "$open" "wal/${open#.}"
    [[ ${open:1:24} < $last ]] || last=${open:1:24}
  done
}

# "range" holds the first moment that the files cover, the last segment, the database, and the last heartbeat's position.
store_range() { put_line "$start $last $system $position" range; }
report() {
  ((start <= end)) || return 0
  size=`datasafed stat / | sed -n 's/^TotalSize: //p'`
  # shellcheck disable=SC2046,SC2086 # A time is one word, both as a number and as text.
  printf '{"totalSize": "%s", "timeRange": {"start": "%s", "end": "%s"}, "extras": [{"rekindle.dev/database-id": "%s"}]}' \
    "$size" `iso $start` `iso $end` "$system" >"$DP_BACKUP_INFO_FILE"
}

# No heartbeat can follow the server's last commit, so the range ends at that commit's time, rounded up.
# "last-position" holds that end, the last record, its timeline, and the position in "range" that it belongs to.
end_at_last_commit() {
  for open in *.partial; do [[ $open == "$short" ]] || cp "$open" ".sent/${open%.partial}"; done
  local segments=(.sent/"${last:0:8}"????????????????) found record time
  ((${#segments[@]})) || return 0
  # pg_waldump always ends with an error, at the unwritten part of the open segment.
  found=`{ TZ=UTC pg_waldump "${segments[0]}" "${segments[-1]##*/}" 2>/dev/null || true; } | awk '
    /^rmgr: / { record = $0 }
    /^rmgr: Transaction.*desc: COMMIT/ && match($0, /[0-9]+-[0-9-]+ [0-9:.]+ UTC/) && substr($0, RSTART, RLENGTH) > time { time = substr($0, RSTART, RLENGTH) }
    END { if (time != "" && match(record, /lsn: [0-9A-F]+.[0-9A-F]+/)) print substr(record, RSTART + 5, RLENGTH - 5), time }'`
  [[ -n $found ]] || return 0
  read -r record time <<<"$found"
  time=$(((`date --date="$time" +%s%N` + 999999999) / 1000000000))
  ((time > end)) || return 0
  end=$time
  put_line "$end $record $((0x${last:0:8})) $position" last-position
  report
}

# Stores what the last receiver left, and empties the spool. With "cut-off", that receiver did not stop in good order.
store_the_rest() {
  if [[ -e .state ]]; then
    read -r start system position end last <.state
    store_wal
    [[ -z $last ]] || store_range
    [[ -z $last || $1 != cut-off ]] || end_at_last_commit
    rm .state
  fi
  find . -mindepth 1 -delete
}

leave() {
  local how=cut-off began=$SECONDS
  (($1)) || how=asked
  # A server that is shutting down refuses connections, and still sends its last WAL. One that is lost sends no more.
  if [[ -e .state ]] && receiving && ! pg_isready --quiet --timeout=1; then
    store_wal
    while receiving && ! pg_isready --quiet --timeout=1 && ((SECONDS - began < (${#stopping} ? 8 : 300))); do sleep 0.2; done
    how=cut-off
  fi
  receiving || how=cut-off
  # It buffers nothing, and would wait for a silent server if it were asked to stop.
  kill -KILL "$receiver" 2>/dev/null || true
  wait "$receiver" 2>/dev/null || true
  store_the_rest $how
}

store_the_rest cut-off
# A server that is restarting is waited for here, since the kubelet's pause between restarts grows to five minutes.
until pg_isready --quiet || ((SECONDS > 60)); do
  [[ -z $stopping ]] || exit 0
  sleep 1
done

# No replication slot is used, so a stopped archiver cannot fill the server's disk. It can leave a gap.
system=`sql 'select system_identifier from pg_control_system()'`
# shellcheck disable=SC1007 # The first two variables are meant to be empty.
start= last= position=0/0 end=0
files=`datasafed list /`
if grep -qx range <<<"$files"; then
  range=`datasafed pull range -`
  read -r start last owner position <<<"$range"
  [[ $owner == "$system" ]] || fail "The files are of another database. $anew"
  # How far the server's own history follows the timeline that was being archived.
  current=`sql 'select pg_walfile_name(pg_current_wal_flush_lsn())'`
  shared=`sql 'select pg_current_wal_flush_lsn()'`
  if [[ ${current:0:8} != "${last:0:8}" ]]; then
    shared=`sql "select pg_read_file('pg_wal/${current:0:8}.history')" | awk -v id=$((0x${last:0:8})) '$1 == id { print $2 }'`
  fi
  holds "'${shared:-0/0}'::pg_lsn >= '$position'" || fail "$gone_back"
  holds "count(*) > 0 from pg_ls_waldir() where substr(name, 9, 16) = '${last:8}'" ||
    fail "The server no longer has $last. Raise wal_keep_size. $anew"
  mkdir .stored
  files=`datasafed list -f wal`
  for file in "wal/$last.partial.gz" "wal/$last.gz"; do
    grep -qx "$file" <<<"$files" || continue
    datasafed pull "$file" - >.whole
    # A copy that an earlier release left damaged is simply replaced.
    ! gzip --decompress <.whole >.line 2>/dev/null || mv .line ".stored/$last"
  done
  # pg_receivewal resumes at the start of an open segment that it finds.
  touch "$last.partial"
  remember
fi
holds "pg_has_role('pg_monitor', 'usage')" || fail "$PGUSER cannot see how far WAL is received. Use a superuser."
# Without --synchronous and without a slot it reports no flush position, so it never counts as a synchronous standby.
name=rekindle_$RANDOM$RANDOM
PGAPPNAME=$name pg_receivewal --directory=. --status-interval=1 --no-loop &
receiver=$!
trap 'leave $?' EXIT
lost="The connection to the server has ended. What was received is being stored."
reached() {
  until holds "count(*) = 1 from pg_stat_replication where application_name = '$name' and $1"; do
    receiving || fail "$lost"
    sleep 0.2
  done
}
reached "state = 'streaming'"
if [[ -z $start ]]; then
  start=`sql 'select ceil(extract(epoch from now()))::bigint'`
  remember
  sleep 1
fi

while true; do
  final=$stopping
  # A range ends at a whole second, and the last one must take in the moment of the request to stop.
  [[ -z $final ]] || sleep 1
  # Recovery stops at the first commit after its target, so there must be one after the reported end.
  beat=`sql "select floor(extract(epoch from now()))::bigint from pg_logical_emit_message(true, 'rekindle', '')"`
  flushed=`sql 'select pg_current_wal_flush_lsn()'`
  reached "write_lsn >= '$flushed'"
  rm -rf .sent
  store_wal

  end=$beat position=$flushed expired=
  if [[ -n ${DP_TTL_SECONDS:-} ]] && ((start < end - DP_TTL_SECONDS)); then
    start=$((end - DP_TTL_SECONDS))
    expired=`datasafed list -f --older-than $((start - 3600)) wal | sed '/history/d'`
  fi
  store_range
  remember
  report
  for file in $expired; do datasafed rm "$file"; done
  [[ -z $final ]] || exit 0

  sleep "$DP_ARCHIVE_INTERVAL" &
  while [[ -z $stopping ]] && kill -0 $! 2>/dev/null; do
    receiving || fail "$lost"
    sleep 0.5
  done
done
