#!/bin/bash -eu
# A drill's check: starts a server on the restored files, runs REKINDLE_QUERY, and runs pg_amcheck if that is asked for.
# Run ../generate after a change. README.md has the rules for these scripts.
# shellcheck disable=SC2006 # Backticks, as in the other scripts.

export LC_ALL=C
. ./drill-user.sh
[[ -s $DATA_DIR/PG_VERSION ]] || fail "$DATA_DIR holds no database."
cd "$DATA_DIR"
become_owner_of PG_VERSION
work=.rekindle-check
control() { pg_controldata . | sed -n "s/^$1: *//p"; }
. ./job-settings.sh

# The server reads none of the source's settings. It has no workers, so it starts no subscription and no scheduled job.
rm -rf "$work" postmaster.pid
mkdir "$work"
{ job_settings; echo "restore_command = 'false'"; } >"$work/job.conf"
echo 'local all all trust' >"$work/hba.conf"
chown -R --reference=PG_VERSION "$work"
chmod 700 .
[[ -e postgresql.auto.conf.source ]] || sed --in-place=.source '/# rekindle/!d' postgresql.auto.conf
settings=(-D . --config-file="$work/job.conf" "${options[@]}" -c archive_mode=off -c listen_addresses= -c port=5432
  -c unix_socket_directories="$work" -c hba_file="$work/hba.conf" -c ident_file=/dev/null)
export PGHOST=$PWD/$work PGPORT=5432 PGUSER=postgres

server=
start_server() {
  "${as_owner[@]}" postgres "${settings[@]}" >>"$work/log" 2>&1 &
  server=$!
  until pg_isready --quiet --dbname=template1; do
    kill -0 "$server" 2>/dev/null || { tail -7 "$work/log" >&2; fail "PostgreSQL does not start on the restored files."; }
    sleep 0.1
  done
}
stop_server() { ! kill -INT "$server" 2>/dev/null || wait "$server"; }
# A trapped signal ends a wait, but not a command that runs in the foreground.
interruptible() { "$@" & wait $!; }
trap stop_server EXIT
trap 'exit 143' TERM

# The first start ends the recovery. Only a server in single-user mode can then tell what its superuser is called.
start_server
stop_server
PGUSER=`echo 'update pg_authid set rolcanlogin = true where oid = 10 returning rolname' |
  "${as_owner[@]}" postgres --single "${settings[@]}" template1 2>>"$work/log" | sed -n 's/.* rolname = "\(.*\)"\t.*/\1/p'` ||
  { tail -7 "$work/log" >&2; fail "PostgreSQL cannot open the database template1."; }
start_server
echo "PostgreSQL `cat PG_VERSION` has started on the data of $REKINDLE_RESTORED_TIME."

if [[ -n ${REKINDLE_QUERY:-} ]]; then
  name=${REKINDLE_DATABASE:-${database:-postgres}}
  interruptible env PGDATABASE="$name" PGOPTIONS="-c rekindle.restored_time=$REKINDLE_RESTORED_TIME" \
    psql -XAtq -P null=null -v ON_ERROR_STOP=1 -c "$REKINDLE_QUERY" >"$work/answer" || fail "The query failed in database $name."
  # Any other answer may hold the database's rows, so it is not printed.
  case `head --bytes=9 "$work/answer"` in
    t) echo "The query returned true in database $name." ;;
    f) fail "The query returned false in database $name." ;;
    *) fail "The query must return true, and returned no row, null, or something else." ;;
  esac
fi
if [[ ${REKINDLE_INTEGRITY:-} == true ]]; then
  interruptible pg_amcheck --all --install-missing --heapallindexed || fail "pg_amcheck has found damage, or could not run."
  echo "pg_amcheck has found no damage."
fi
