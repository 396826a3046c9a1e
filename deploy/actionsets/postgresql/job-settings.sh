#!/bin/bash -eu
# The settings of a server that runs in a Job. The script that includes this file defines "control" and "work".
# shellcheck disable=SC2006,SC2154 # Backticks, as in the other scripts.

# PostgreSQL records some of these in its control file. None may be above the source's, or a standby would refuse to
# follow. Commit times are tracked since a server that does not track them throws them away.
job_settings() {
  local connections buffers=$((${REKINDLE_MEMORY_LIMIT_MIB:-1024} / 4))
  connections=`control 'max_connections setting'`
  cat <<END
shared_buffers = $((buffers > 256 ? 256 : buffers))MB
max_connections = $((connections > 100 ? 100 : connections))
superuser_reserved_connections = 0
max_prepared_transactions = `control 'max_prepared_xacts setting'`
max_locks_per_transaction = `control 'max_locks_per_xact setting'`
wal_level = `control 'wal_level setting'`
wal_log_hints = `control 'wal_log_hints setting'`
track_commit_timestamp = on
max_wal_senders = 0
max_worker_processes = 0
max_logical_replication_workers = 0
autovacuum = off
hot_standby = off
huge_pages = off
restart_after_crash = off
max_replication_slots = 1024
wal_keep_size = $((2 * `control 'Bytes per WAL segment'` >> 20))MB
wal_recycle = off
checkpoint_completion_target = 0
restore_command = 'echo "wanted %f" && read -r answer <$work/answers && [ "\$answer" = yes ] && mv $work/%f %p'
END
  ((`cat PG_VERSION` < 18)) || echo 'max_active_replication_origins = 1024'
}
