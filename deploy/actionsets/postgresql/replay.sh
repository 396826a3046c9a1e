#!/bin/bash -eu
# Runs PostgreSQL's recovery on the current folder, and prepares the result as a primary or a standby.
# The script that includes this file defines "supply", which puts the WAL file of a given name into $work, or fails.
# shellcheck disable=SC2006 # Backticks, as in the other scripts.

work=.rekindle-replay
control() { pg_controldata . | sed -n "s/^$1: *//p"; }
history_of() { printf 'pg_wal/%08X.history' "$1"; }
# Replaces a file of the database with the standard input, in one step.
create() {
  cat >"$work/new"
  chown --reference=PG_VERSION "$work/new"
  chmod 600 "$work/new"
  sync "$work/new"
  mv "$work/new" "$1"
}
# Prints the end of the name of the segment that holds a position, such as 0000000A00000003.
segment_at() { printf %08X%08X $((0x${1%/*})) $((0x${1#*/} / `control 'Bytes per WAL segment'`)); }
result() { echo "$1" >/dev/termination-log; }

# The source's settings may not fit the Job, so the Job's server reads none of them. Meanwhile no other server can start.
set_settings_aside() {
  mkdir -p "$work"
  chown --reference=PG_VERSION "$work"
  touch postgresql.auto.conf
  [[ -e $work/source.conf ]] || sed '/# rekindle/d' postgresql.auto.conf | create "$work/source.conf"
  echo "hba_file = 'the restore by Rekindle has not finished'" | create postgresql.auto.conf
}
# Adds the standard input to them.
put_settings_back() {
  cat "$work/source.conf" - | create postgresql.auto.conf
  rm -r "$work"
  sync .
}

. ./job-settings.sh

run_server() {
  local as_owner=() options
  # PostgreSQL refuses to run as root. The folders above its own may be closed to its user until the database's Pod starts.
  ((EUID)) || as_owner=(setpriv --reuid="`stat -c %u PG_VERSION`" --regid="`stat -c %g PG_VERSION`" --clear-groups
    --inh-caps=+dac_override --ambient-caps=+dac_override)
  read -ra options <<<"${REKINDLE_POSTGRES_OPTIONS:-}"
  "${as_owner[@]}" postgres -D . --config-file="$work/job.conf" "${options[@]}" -c archive_mode=off \
    -c listen_addresses= -c unix_socket_directories="$work" -c hba_file="$work/hba.conf" -c ident_file=/dev/null 2>&1
}
# Answers the server's requests for WAL, which come in its log, and stops the server once it has been promoted.
attend_server() {
  local line answers
  exec {answers}<>"$work/answers"
  while IFS= read -r line; do
    case $line in
      'wanted '*) if supply "${line#* }"; then echo yes; else echo no; fi >&"$answers" ;;
      *'restored log file'*) ;;
      *) echo "$line" >>"$work/log" ;;
    esac
    case $line in
      *'recovery stopping '*) progress finish ;;
      *'database system is ready to accept connections'*) kill -INT "`head -1 postmaster.pid`" ;;
    esac
  done
  wait
}
# Runs the server until it shuts down. It takes the state in which that must leave the database, and more settings.
recover() {
  rm -f postmaster.pid standby.signal "$work"/{answers,trouble,.s.PGSQL.*}
  mkfifo --mode=600 "$work/answers"
  chown --reference=PG_VERSION "$work/answers"
  { job_settings; printf '%s\n' "${@:2}"; } | create "$work/job.conf"
  echo 'local all all reject' | create "$work/hba.conf"
  chmod 700 .
  : >"$work/log"
  if ! run_server | attend_server || [[ `control 'Database cluster state'` != "$1" ]]; then
    { grep -E 'FATAL|PANIC|DETAIL|HINT|CONTEXT|last completed|signal|^postgres' "$work/log" || cat "$work/log"; } | tail -7 >&2
    [[ ! -e $work/trouble ]] || fail "`cat "$work/trouble"`"
    fail "PostgreSQL did not reach the recovery target, for the reason above."
  fi
  rm -f postmaster.opts
  stopped=`sed -n 's/.*recovery stopping //p' "$work/log" | tr -d '"'`
  [[ -n $stopped || $# == 1 ]] || fail "PostgreSQL was stopped before it had reached the recovery target."
  for link in pg_tblspc/*; do
    [[ `df --output=target "$link"` == "`df --output=target .`" ]] ||
      fail "The WAL has created a tablespace in `readlink "$link"`, which is not on the claim of DATA_DIR. Restore to a time before that."
  done
  echo "PostgreSQL stopped its recovery ${stopped:=in an earlier try}, and shut down cleanly."
}
# Replays one timeline up to a target, and does not promote.
replay_to() {
  create recovery.signal </dev/null
  recover 'shut down in recovery' "recovery_target_timeline = $1" "${@:2}" 'recovery_target_action = shutdown'
}

# PostgreSQL counts timelines upward until a history file is missing, and a standby asks its primary for every one.
fill_history_below() {
  local skipped
  for ((skipped = 2; skipped < $1; skipped++)); do
    [[ -e `history_of "$skipped"` ]] || echo '# This timeline belongs to another copy of the database.' | create "`history_of "$skipped"`"
  done
}
choose_timeline() {
  local known=(pg_wal/00000001 pg_wal/*.history) reserved=${REKINDLE_TIMELINE:-2} newest
  newest=$((0x${known[-1]:7:8} > $1 ? 0x${known[-1]:7:8} : $1))
  # Backups of format 1 report no timeline, so reservations start at 2. Counted from the newest, they still differ.
  echo $((reserved > newest ? reserved : newest + reserved - 1))
}
# A comment in the history file tells a primary that this restore has made from one that merely was shut down.
finished="# Restored from $DP_BACKUP_BASE_PATH ${DP_RESTORE_TIMESTAMP:-}"
is_finished() { [[ `tail -1 "\`history_of "$1"\`" 2>/dev/null` == "$finished" ]]; }
# Replays one timeline up to a target, and starts a new timeline there. A third argument is the position of the last
# record, for a target that no record follows.
promote() {
  local new parent fork
  [[ -e $work/timeline ]] || choose_timeline "$1" | create "$work/timeline"
  new=`cat "$work/timeline"`
  fill_history_below "$new"
  if [[ ! -e `history_of "$new"` ]]; then
    rm -f "`history_of "$new" | cut -d. -f1`"????????????????
    create recovery.signal </dev/null
    recover 'shut down' "recovery_target_timeline = $1" "$2" 'recovery_target_action = promote'
  elif [[ `control 'Database cluster state'` != *'in '*recovery ]]; then
    recover 'shut down'
  else
    fail "An earlier try was cut off in the middle of its promotion, so the volume cannot be trusted. Create the Restore again."
  fi
  [[ `control "Latest checkpoint's TimeLineID"` == "$new" ]] || fail "PostgreSQL did not start timeline $new."
  read -r parent fork _ <<<"`grep '^[0-9]' "\`history_of "$new"\`" | tail -1`"
  is_finished "$new" || { cat "`history_of "$new"`"; echo "$finished"; } | create "`history_of "$new"`"
  # The database's own archive_command, if it has one, must see the new timeline.
  create "`printf 'pg_wal/archive_status/%08X.history.ready' "$new"`" </dev/null
  result "{\"stopped\": \"$stopped\", \"timeline\": $new, \"forStandbys\": \"$new $parent $fork $1 ${3:-$fork}\"}"
  put_settings_back </dev/null
}

# Reads what the primary's Job has found: its timeline, where and from what that forks, and how a replay gets there.
read_fork() {
  [[ ${REKINDLE_FROM_PRIMARY:-} =~ ^[0-9]+\ [0-9]+\ [0-9A-F/]+\ [0-9]+\ [0-9A-F/]+$ ]] ||
    fail "A standby needs REKINDLE_FROM_PRIMARY, which Rekindle takes from the result of the primary's Job."
  # shellcheck disable=SC2034 # wal-restore.sh reads the last two.
  read -r new parent fork replayed stop_before <<<"$REKINDLE_FROM_PRIMARY"
}
mark_as_standby() {
  # These would lead to the source's primary, and would override the Pod's own.
  sed -E '/^primary_(conninfo|slot_name) /d' "$work/source.conf" | create "$work/source.conf"
  create standby.signal </dev/null
  rm -f recovery.signal
}
# A standby replays whatever WAL it has before it asks its primary, so all WAL after the fork is removed.
join_primary() {
  local size at file holder=
  size=`control 'Bytes per WAL segment'`
  at=`segment_at "$fork"`
  for file in pg_wal/????????"$at"; do holder=$file; done
  [[ -z $holder ]] || head --bytes=$((0x${fork#*/} % size)) "$holder" >"$work/cut"
  for file in pg_wal/????????????????????????; do [[ ${file:15} < $at ]] || rm "$file"; done
  if [[ -s $work/cut ]]; then
    truncate --size="$size" "$work/cut"
    create "`printf pg_wal/%08X "$new"`$at" <"$work/cut"
  fi
  fill_history_below "$new"
  { ((parent == 1)) || cat "`history_of "$parent"`"; printf '%s\t%s\trestored by Rekindle\n' "$parent" "$fork"; } | create "`history_of "$new"`"
  mark_as_standby
  sync pg_wal
  result "{\"stopped\": \"at $fork, where the primary's timeline begins\", \"timeline\": $new}"
  put_settings_back </dev/null
}
