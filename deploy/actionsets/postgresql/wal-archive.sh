#!/bin/bash -eu
# The archiver: streams WAL with pg_receivewal, stores it, and reports the time range that it covers.
# Run ../generate after a change. README.md has the rules for these scripts.
# shellcheck disable=SC2006 # Backticks, because the kubelet expands $(NAME) and $$ in a container's command.

. ./common.sh
. ./connection-env.sh
. ./transfers.sh
# The heartbeat commits locally, so that archiving goes on while a synchronous standby is away.
# A server that has gone silent must leave time, within the Pod's grace period, to store what was received.
sql() { PGOPTIONS='-c synchronous_commit=local' timeout --verbose $((${#stopping} ? 5 : 15)) psql -XAtd postgres -c "$1"; }
holds() { answer=`sql "select $1"` || exit; [[ $answer == t ]]; }
receiving() { kill -0 "$receiver" 2>/dev/null; }
anew="Start a new Continuous Backup, and take a new base."
gone_back="The server has gone back behind what is archived. $anew"
# shellcheck disable=SC1007 # Both variables are meant to be empty.
stopping= receiver= added=0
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
  local folder=$DATASAFED_LOCAL_BACKEND_PATH/$DP_BACKUP_BASE_PATH incoming=incoming/${2##*/} suffix=
  datasafed push "$1" "$incoming"
  # datasafed adds .enc to the name of an encrypted file.
  [[ -e $folder/$incoming ]] || suffix=.enc
  sync "$folder/$incoming$suffix"
  mkdir -p "$folder/wal"
  mv "$folder/$incoming$suffix" "$folder/$2$suffix"
}
put_line() { echo "$1" >.line; put .line "$2"; }
remember() { echo "$start $system $position $end $size $last" >.state.new; mv .state.new .state; }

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

compress() { zstd --quiet -1 --single-thread <"$1" >"$2"; }
# The folder .open has a file for each stored part of an open segment, with that part's size in it.
store_whole() {
  compress "$1" ".$1.zst"
  put ".$1.zst" "wal/$1.zst"
  for part in .open/"$1".*; do datasafed rm "wal/${part#*/}"; done
}
forget_part() {
  size=$((size - `cat "$1"`))
  rm "$1"
}
note_whole() {
  local bytes
  bytes=`stat -c %s ".$1.zst"`
  size=$((size + bytes))
  [[ $1 == *.history ]] || printf '%(%FT%TZ)T %s wal/%s.zst\n' -1 "$bytes" "$1" >>.ledger
  for part in .open/"$1".*; do forget_part "$part"; done
  [[ $1 == *.history || $1 < $last ]] || last=$1
  rm -f ".$1.zst" ".$1.partial.zst"
}

# The newest stored segments stay in .sent, where the server's last commit is looked for.
store_whole_files() {
  local whole=() sent
  for file in *; do [[ $file == *.partial || $file == *.tmp ]] || whole+=("$file"); done
  ((${#whole[@]})) || return 0
  compare_resumed
  for file in "${whole[@]}"; do in_parallel store_whole "$file"; done
  await_all
  for file in "${whole[@]}"; do note_whole "$file"; done
  remember
  mkdir -p .sent
  mv "${whole[@]}" .sent
  sent=(.sent/????????????????????????)
  ((${#sent[@]} <= 8)) || rm "${sent[@]:0:${#sent[@]}-8}"
  added=$((added + ${#whole[@]}))
}

# The open segment is copied first and stored last. If it fills meanwhile, the whole one goes in this round too.
store_wal() {
  compare_resumed
  mkdir -p .sent .open
  rm -f .*.zst
  for open in *.partial; do
    [[ $open != "$short" ]] || continue
    compress "$open" ".$open.zst" && continue
    [[ ! -e $open ]] || fail "$open could not be compressed."
    rm -f ".$open.zst"
  done
  store_whole_files
  for open in .*.partial.zst; do
    put "$open" "wal/${open#.}"
    [[ ! -e .open/${open#.} ]] || forget_part ".open/${open#.}"
    stat -c %s "$open" >".open/${open#.}"
    size=$((size + `stat -c %s "$open"`))
    [[ ${open:1:24} < $last ]] || last=${open:1:24}
  done
}

# The ledger lists the stored segments, oldest first. The store is listed only once, so that a round costs the same
# however large the archive is.
open_ledger() {
  mkdir .open
  : >.ledger
  size=0
  while read -r time bytes file; do
    case $file in
      *.history.*) ;;
      wal/"$last".partial.*) echo "$bytes" >".open/${file#*/}" ;;
      # The receiver fetches this segment again.
      wal/"$last".zst) continue ;;
      *) echo "$time $bytes $file" >>.ledger ;;
    esac
    size=$((size + bytes))
  done < <(sort <<<"$1" | grep .)
  exec {ledger}<.ledger
  oldest=
}
# Removes the files that were stored an hour before the range starts. It takes the most files to remove, since a
# backlog must not hold up archiving.
prune() {
  local cutoff count bytes file
  cutoff=`iso $((start - 3600))`
  for ((count = 0; count < $1; count++)); do
    [[ -n $oldest ]] || read -r -u "$ledger" oldest || break
    [[ $oldest < $cutoff ]] || break
    read -r _ bytes file <<<"$oldest"
    oldest=
    size=$((size - bytes))
    in_parallel datasafed rm "$file"
  done
  await_all
}

# "range" holds the first moment that the files cover, the last segment, the database, and the last heartbeat's position.
store_range() { put_line "$start $last $system $position" range; }
report() {
  ((start <= end)) || return 0
  printf '{"totalSize": "%s", "timeRange": {"start": "%s", "end": "%s"}, "extras": [{"rekindle.dev/database-id": "%s", "rekindle.dev/timeline": "%d"}]}' \
    "$size" "`iso "$start"`" "`iso "$end"`" "$system" "0x${last:0:8}" >"$DP_BACKUP_INFO_FILE"
}

# No heartbeat can follow the server's last commit, so the range ends at that commit's time, rounded up.
# "last-position" holds that end, the last record, its timeline, and the position in "range" that it belongs to.
end_at_last_commit() {
  for open in *.partial; do [[ $open == "$short" ]] || cp "$open" ".sent/${open%.partial}"; done
  local segments=(.sent/"${last:0:8}"????????????????) found record time
  ((${#segments[@]})) || return 0
  # pg_waldump always ends with an error, at the unwritten part of the open segment.
  found=`{ pg_waldump "${segments[0]}" "${segments[-1]##*/}" 2>/dev/null || true; } | awk '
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
    read -r start system position end size last <.state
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
  # A failed round may have left uploads running.
  ((${#running[@]} == 0)) || wait "${running[@]}" || true
  running=()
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

# An upload to a claim that was cut off has left its file there.
[[ -z ${DATASAFED_LOCAL_BACKEND_PATH:-} ]] || rm -rf "$DATASAFED_LOCAL_BACKEND_PATH/$DP_BACKUP_BASE_PATH/incoming"
store_the_rest cut-off
# A server that is restarting is waited for here, since the kubelet's pause between restarts grows to five minutes.
until pg_isready --quiet || ((SECONDS > 60)); do
  [[ -z $stopping ]] || exit 0
  sleep 1
done

# No replication slot is used, so a stopped archiver cannot fill the server's disk. It can leave a gap.
system=`sql 'select system_identifier from pg_control_system()'`
# shellcheck disable=SC1007 # The first three variables are meant to be empty.
start= last= listing= position=0/0 end=0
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
  listing=`datasafed list -f -o long wal`
  for file in "wal/$last".{partial.gz,partial.zst,gz,zst}; do
    [[ $listing$'\n' == *$'\t'"$file"$'\n'* ]] || continue
    datasafed pull "$file" - >.whole
    # A copy that an earlier release left damaged is simply replaced. zstd reads both formats.
    ! zstd --quiet --decompress <.whole >.line 2>/dev/null || mv .line ".stored/$last"
  done
  # pg_receivewal resumes at the start of an open segment that it finds.
  touch "$last.partial"
fi
open_ledger "$listing"
[[ -z $last ]] || remember
holds "pg_has_role('pg_monitor', 'usage')" || fail "$PGUSER cannot see how far WAL is received. Use a superuser."
# Without --synchronous and without a slot it reports no flush position, so it never counts as a synchronous standby.
name=rekindle_$RANDOM$RANDOM
PGAPPNAME=$name pg_receivewal --directory=. --status-interval=1 --no-loop &
receiver=$!
trap 'leave $?' EXIT
lost="The connection to the server has ended. What was received is being stored."
# Segments are stored meanwhile, since the receiver may have a long way to catch up.
reached() {
  until holds "count(*) = 1 from pg_stat_replication where application_name = '$name' and $1"; do
    receiving || fail "$lost"
    [[ -z $start ]] || store_whole_files
    sleep 0.1
  done
}
reached "state = 'streaming'"
if [[ -z $start ]]; then
  start=`sql 'select ceil(extract(epoch from now()))::bigint'`
  remember
  sleep 1
fi

pause=
while true; do
  final=$stopping
  # A range ends at a whole second, and the last one must take in the moment of the request to stop.
  [[ -z $final ]] || sleep 1
  # Recovery stops at the first commit after its target, so there must be one after the reported end.
  beat=`sql "select floor(extract(epoch from now()))::bigint from pg_logical_emit_message(true, 'rekindle', '')"`
  flushed=`sql 'select pg_current_wal_flush_lsn()'`
  reached "write_lsn >= '$flushed'"
  store_wal

  end=$beat position=$flushed
  [[ -z ${DP_TTL_SECONDS:-} ]] || ((start >= end - DP_TTL_SECONDS)) || start=$((end - DP_TTL_SECONDS))
  store_range
  remember
  report
  [[ -z $final ]] || exit 0
  prune $((2 * added + 16))
  added=0

  # Under load the next round begins early, which keeps the spool small.
  if ! kill -0 "$pause" 2>/dev/null; then
    sleep "$DP_ARCHIVE_INTERVAL" &
    pause=$!
  fi
  while waiting=(*); [[ -z $stopping ]] && ((${#waiting[@]} < 8)) && kill -0 "$pause" 2>/dev/null; do
    receiving || fail "$lost"
    sleep 0.2
  done
done
