#!/bin/bash
# The steps of "rekindle bench data", for a script lab. A step that is timed prints milliseconds.
# shellcheck disable=SC2154 # DataBench sets the variables "store", "key" and "secret".

export PATH=$PATH:/opt/datasafed:/usr/lib/postgresql/17/bin

configure() {
  mkdir -p /etc/datasafed
  install -d -o postgres spool
  printf '%s\n' '[storage]' 'type = s3' 'provider = Minio' "endpoint = https://$store" "access_key_id = $key" \
    "secret_access_key = \"\"\"$secret\"\"\"" 'root = backups' 'no_check_certificate = true' 'chunk_size = 50Mi' >/etc/datasafed/datasafed.conf
  cat >/etc/pgbackrest.conf <<END
[global]
repo1-type=s3
repo1-path=/pgbackrest
repo1-s3-bucket=backups
repo1-s3-endpoint=$store
repo1-s3-region=us-east-1
repo1-s3-uri-style=path
repo1-s3-key=$key
repo1-s3-key-secret=$secret
repo1-storage-verify-tls=n
repo1-bundle=y
repo1-retention-full=9
compress-type=zst
process-max=$(nproc)
archive-async=y
archive-get-queue-max=256MiB
spool-path=$LAB/spool
start-fast=y
log-level-file=off
[db]
pg1-path=$LAB/source
pg1-socket-path=$LAB/source.socket
END
  chmod 644 /etc/pgbackrest.conf
}
theirs() { as_postgres pgbackrest --stanza=db "$@"; }

# Prints how long a command takes. What earlier steps have left for the disk to write is not counted.
timed() {
  sync
  local began=${EPOCHREALTIME/./}
  (set -e; "$@") >timed.log 2>&1 &
  wait $! || { tail timed.log >&2 && return 1; }
  echo $(((${EPOCHREALTIME/./} - began) / 1000))
}

# Rows with random and with repeating columns, which zstd shrinks to about a quarter.
add_rows() {
  sql source "insert into orders select id, (random() * 1e6)::int, now() - random() * interval '3 years', round((random() * 900)::numeric, 2),
    md5(id::text), (array['new', 'paid', 'shipped', 'returned'])[1 + id % 4], 'Deliver to door ' || id % 977 || ' of the customer''s usual address'
    from generate_series($1, $2) id"
}
# Autovacuum is off, because it would write WAL of its own while the archivers are being compared.
create_source() {
  create source --data-checksums
  touch archiving
  start source -c max_wal_size=1GB -c wal_keep_size=2GB -c autovacuum=off -c archive_mode=on \
    -c "archive_command=until [ -e $LAB/archiving ]; do sleep 0.05; done; pgbackrest --stanza=db archive-push %p"
  theirs stanza-create >/dev/null
  sql source 'create table orders (id bigint primary key, customer int, placed timestamptz, total numeric, token text, state text, note text)'
}
fill_source() {
  local rows=0
  while (($(sql source 'select pg_database_size(current_database())') < 1 << 30)); do
    add_rows $((rows + 1)) $((rows += 250000))
  done
  sql source 'vacuum freeze'
}
backlog_segments() { compgen -G 'source/pg_wal/archive_status/*.ready' | wc -l; }
await_their_archive() {
  sql source 'checkpoint; select pg_switch_wal()' >/dev/null
  while (($(backlog_segments) > 0)); do sleep 0.05; done
}
stored_bytes() { datasafed stat "$1" | sed -n 's/^TotalSize: //p'; }

our_backup() { shipped physical-backup base source; }
their_backup() { theirs backup --type=full; }
download() { datasafed list -f base | xargs -P "$(($(nproc) + 1))" -I{} datasafed pull {} - >/dev/null; }

first_write() {
  start copy -c archive_mode=off
  await_primary copy
  sql copy 'create table written as select 1'
}
# Prints the rows of the restored database, and removes it.
drop_copy() {
  sql copy 'select count(*) from orders'
  stop copy immediate
  rm -rf copy spool/archive/db/in
}
our_restore() { shipped physical-restore base copy "$@" && first_write; }
their_restore() { theirs restore --pg1-path="$LAB/copy" "$@" && first_write; }
our_replay() {
  shipped physical-restore base copy
  shipped wal-restore log copy DP_RESTORE_TIMESTAMP="$(<halfway)" "$@"
  first_write
}
their_replay() { their_restore --type=time --target="$(date --utc --date="@$(<halfway)" '+%F %T+00')" --target-action=promote; }

# The ids have no gaps. A count would set hint bits, and with checksums that can write whole pages to the WAL.
source_rows() { sql source 'select max(id) from orders'; }

# Writes 512 MiB of WAL, in transactions of a few MiB.
write_wal() {
  local from rows
  from=$(sql source 'select pg_current_wal_lsn()')
  rows=$(source_rows)
  while [[ $(sql source "select pg_current_wal_lsn() - '$from' < 512 * 2^20") == t ]]; do
    add_rows $((rows + 1)) $((rows += 20000))
  done
}
our_archiving() {
  start_archiver log source DP_ARCHIVE_INTERVAL=60s
  await_covered log "$(<written)"
}
their_archiving() {
  touch archiving
  while (($(backlog_segments) > 0)); do sleep 0.05; done
}

# Runs a shipped script, and prints the most memory, in MiB, that its processes held together. Shared pages count once.
peak_memory() {
  local peak=0 now process session
  rm -f "$2.job/pid"
  shipped "$@" >memory.log 2>&1 &
  while kill -0 $! 2>/dev/null; do
    sleep 0.1
    now=0
    for process in /proc/[0-9]*; do
      read -r _ _ _ _ _ session _ 2>/dev/null <"$process/stat" && [[ $session == "$(<"$2.job/pid")" ]] || continue
      while read -r name size _; do [[ $name != Pss: ]] || now=$((now + size)); done 2>/dev/null <"$process/smaps_rollup" || true
    done
    peak=$((now > peak ? now : peak))
  done
  wait $! || { tail memory.log >&2 && return 1; }
  echo $((peak / 1024 + 1))
}
