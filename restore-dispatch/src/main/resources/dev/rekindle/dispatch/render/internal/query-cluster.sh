#!/bin/sh
# A drill's check of a recovered CloudNativePG Cluster: it runs REKINDLE_QUERY, and pg_amcheck if that is asked for.

export PGHOST="$DP_DB_HOST" PGPORT="$DP_DB_PORT" PGUSER="$DP_DB_USER" PGPASSWORD="$DP_DB_PASSWORD" PGCONNECT_TIMEOUT=5
export PGDATABASE="${REKINDLE_DATABASE:-${database:-postgres}}" PGOPTIONS="-c rekindle.restored_time=$REKINDLE_RESTORED_TIME"
fail() { echo "$1" >&2; exit 1; }

# CloudNativePG gives the superuser its new password a moment after the instance is Ready.
tries=0
until answer=$(psql -XAtd template1 -c 'select not pg_is_in_recovery()' 2>&1) && [ "$answer" = t ]; do
  [ $((tries += 1)) -lt 120 ] || fail "The recovered server takes no connection, or is still in recovery: $answer"
  sleep 1
done

if [ -n "${REKINDLE_QUERY:-}" ]; then
  answer=$(psql -XAtq -P null=null -v ON_ERROR_STOP=1 -c "$REKINDLE_QUERY") || fail "The query failed in database $PGDATABASE."
  # Any other answer may hold the database's rows, so it is not printed.
  case $answer in
    t) echo "The query returned true in database $PGDATABASE." ;;
    f) fail "The query returned false in database $PGDATABASE." ;;
    *) fail "The query must return true, and returned no row, null, or something else." ;;
  esac
fi
if [ "${REKINDLE_INTEGRITY:-}" = true ]; then
  env -u PGDATABASE pg_amcheck --all --install-missing --heapallindexed || fail "pg_amcheck has found damage, or could not run."
  echo "pg_amcheck has found no damage."
fi
