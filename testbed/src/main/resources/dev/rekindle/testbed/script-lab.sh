#!/bin/bash
# Functions for running the shipped PostgreSQL scripts by hand, beside their database. ScriptLab sources this file.
# SCRIPTS holds the scripts, and LAB is the folder to work in. Each database is a folder of LAB, with a socket of its own.
set -euo pipefail
export PGUSER=postgres PGDATABASE=postgres PGPORT=5432
cd "$LAB"

as_postgres() { setpriv --reuid=postgres --regid=postgres --clear-groups "$@"; }
create() {
  chown postgres "$LAB"
  as_postgres initdb --no-sync --locale=C --auth=trust "$@" >/dev/null
  printf '%s\n' 'wal_keep_size = 4GB' 'wal_retrieve_retry_interval = 100ms' >>"$1/postgresql.conf"
}
# Starts a database with further options, and waits until it takes connections.
start() {
  install -d -o postgres "$1.socket"
  as_postgres setsid postgres -D "$LAB/$1" -k "$LAB/$1.socket" -c listen_addresses= "${@:2}" >"$1.log" 2>&1 </dev/null &
  until pg_isready --quiet --host="$LAB/$1.socket"; do
    kill -0 $! 2>/dev/null || { tail "$1.log" >&2 && return 1; }
    sleep 0.02
  done
}
stop() { as_postgres pg_ctl stop --silent --timeout=170 --pgdata="$1" --mode="${2:-fast}"; }
sql() { psql -XAtq --host="$LAB/$1.socket" -v ON_ERROR_STOP=1 -c "$2"; }
until_true() {
  local answer
  until answer=$(sql "$1" "select $2") && [[ $answer == t ]]; do
    [[ -n $answer ]] || { tail "$1.log" >&2 && return 1; }
    sleep 0.02
  done
}
await_primary() { until_true "$1" 'not pg_is_in_recovery()'; }
# Prints a whole second that has passed, and that is later than every commit so far.
mark() {
  local second=$(($(date +%s) + 1))
  while (($(date +%s) < second)); do sleep 0.05; done
  echo "$second"
}

# Runs a shipped script in a session of its own. It takes the script, the folder in the repository, the database and variables.
shipped() {
  mkdir -p "$2.job"
  env DP_BACKUP_BASE_PATH="/$2" DP_BACKUP_INFO_FILE="$LAB/$2.job/info" DATA_DIR="$LAB/$3" DP_ARCHIVE_INTERVAL=1s \
    DP_DB_HOST="$LAB/$3.socket" DP_DB_PORT=5432 DP_DB_USER=postgres DP_DB_PASSWORD= "${@:4}" \
    setsid --wait bash -euc "echo \$\$ >$LAB/$2.job/pid; $(<"$SCRIPTS/$1")"
}
reported() { grep -so "\"$2\": \"[^\"]*" "$1.job/info" | cut -d'"' -f4; }
start_archiver() { rm -f "$1.job/pid"; shipped wal-archive "$@" >"$1.log" 2>&1 </dev/null & }
archiver_runs() { [[ ! -s $1.job/pid ]] || kill -0 "$(<"$1.job/pid")" 2>/dev/null; }
await_covered() {
  until [[ ! $(reported "$1" end) < $(date --utc --date="@$2" +%FT%TZ) ]]; do
    archiver_runs "$1" || { tail "$1.log" >&2 && return 1; }
    sleep 0.05
  done
}
await_archiver_end() { while archiver_runs "$1"; do sleep 0.05; done; }
stop_archiver() { kill "$(<"$1.job/pid")" && await_archiver_end "$1"; }
for_standbys() { sed 's/.*"forStandbys": "\([^"]*\)".*/\1/' /dev/termination-log; }

# Like shipped, but kills all of the script's processes when it starts its Nth program that stores or changes something.
shipped_until() {
  local program real status=0
  rm -rf counted
  mkdir counted
  install -m 666 /dev/null counted/calls
  # Two programs can reach the count at once. Each keeps this pipe open for reading too, or SIGPIPE could end the second.
  mkfifo -m 666 counted/reached
  for program in datasafed mv rm sync pg_verifybackup; do
    real=$(PATH=$PATH:$DP_DATASAFED_BIN_PATH command -v $program)
    cat >counted/$program <<END
#!/bin/bash
echo >>$LAB/counted/calls
((\$(wc -l <$LAB/counted/calls) < $1)) || { exec 3<>$LAB/counted/reached; echo \$\$ >&3; exec sleep 60; }
exec $real "\$@"
END
    chmod +x counted/$program
  done
  kill_when_reached "${@:2:3}" &
  shipped "${@:2}" PATH="$LAB/counted:$PATH" || status=$?
  ((status == 137)) || kill $!
  wait $! || true
  return $status
}
kill_when_reached() {
  local caller server children=
  read -r caller <counted/reached
  # Each process of PostgreSQL has a session of its own.
  if [[ $1 == *-restore ]] && server=$(head -1 "$3/postmaster.pid" 2>/dev/null); then
    children=$(cat /proc/"$server"/task/*/children 2>/dev/null) || true
  fi
  # shellcheck disable=SC2086 # Each process is one word.
  kill -KILL -- "-$(<"$2.job/pid")" $children "$caller" 2>/dev/null
}
# Runs a script again and again, killed ever later by this many calls, until it succeeds. It prints the number of kills.
survive_kills() {
  local kills=0 status
  while status=0; (shipped_until $((1 + kills * $1)) "${@:2}") >killed.log 2>&1 || status=$?; ((status)); do
    ((status == 137)) || { cat killed.log - <<<"The script exited with $status after $kills kills." >&2 && return 1; }
    kills=$((kills + 1))
  done
  echo "$kills"
}
