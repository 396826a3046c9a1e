#!/bin/bash
# A stand-in for CloudNativePG's instance manager. Like the real one it treats every error of the plugin alike.
set -euo pipefail

ask() {
  /controller/grpcurl -plaintext -import-path /controller -proto cnpgi/wal.proto -proto cnpgi/backup.proto \
    -proto cnpgi/metrics.proto -d "${2:-{\}}" unix:///plugins/pgbackrest.cnpg.opera.com "cnpgi.$1"
}

call() { ask "$1" "{\"cluster_definition\": \"$(</controller/cluster)\"${2:+, $2}}"; }

absolute() { [[ $1 == /* ]] && echo "$1" || echo "$PGDATA/$1"; }

configure() {
  printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '/controller/run'" "fsync = off" \
    "wal_retrieve_retry_interval = 200ms" "timezone = '$(cat /controller/timezone 2>/dev/null || echo UTC)'" "$@" >"$PGDATA/custom.conf"
}

start() { pg_ctl start --silent --log=/controller/log/postgres "$@"; }

case $1 in
  ask) ask "$2" ;;
  call) call "${@:2}" ;;
  wal-archive) call wal.v1.WAL/Archive "\"source_file_name\": \"$(absolute "$2")\"" >/dev/null || exit 1 ;;
  wal-restore)
    # As 1.29.1 and some older hosts do during a bootstrap, without asking the plugin.
    [[ ! -e /controller/refuse-history || ${*: -2:1} != *.history ]] || exit 1
    call wal.v1.WAL/Restore "\"source_wal_name\": \"${*: -2:1}\", \"destination_file_name\": \"$(absolute "${*: -1}")\"" >/dev/null || exit 1
    ;;
  initdb)
    initdb --no-sync --locale=C --auth=trust --waldir=/var/lib/postgresql/wal/pg_wal "${@:2}" >/dev/null
    mkdir /var/lib/postgresql/tablespaces/fast/data
    echo "include 'custom.conf'" >>"$PGDATA/postgresql.conf"
    configure "archive_mode = on" "archive_command = '/controller/manager wal-archive %p'"
    start
    ;;
  # As the host does before each attempt. It leaves the tablespaces alone.
  restore)
    pg_ctl stop --silent --mode=immediate 2>/dev/null || true
    rm -rf "$PGDATA" /var/lib/postgresql/wal/pg_wal /controller/log/postgres
    grep -q TYPE_RESTORE_JOB <<<"$(ask identity.v1.Identity/GetPluginCapabilities)"
    call wal.v1.RestoreJobHooks/Restore "${2:-}" >/controller/answer
    ;;
  # With the plugin's settings, and then the host's own for the target.
  replay)
    configure "$(printf '%b' "$(sed -n 's/.*"restoreConfig": "\(.*\)"/\1/p' /controller/answer)")" "${@:2}"
    touch "$PGDATA/recovery.signal"
    start --no-wait
    ;;
  follow)
    configure "restore_command = '/controller/manager wal-restore %f %p'"
    touch "$PGDATA/standby.signal"
    start
    ;;
  *) echo "the stand-in has no command $1" >&2 && exit 2 ;;
esac
