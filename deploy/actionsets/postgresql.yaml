# Written by deploy/actionsets/generate. To change it, edit the files in deploy/actionsets/postgresql/.
# ActionSets for PostgreSQL 13 and later. They need only the official Debian-based image, and datasafed.
# The backup method sets POSTGRES_IMAGE, of the server's major version, and for the first two DATA_DIR, the server's PGDATA.
# See docs/postgresql.md.
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: ActionSet
metadata:
  name: rekindle-postgresql-physical
  annotations:
    rekindle.dev/non-root: "true"
    rekindle.dev/roles: "true"
    rekindle.dev/check-roles: |
      export PGHOST=$DP_DB_HOST PGPORT=$DP_DB_PORT PGUSER=$DP_DB_USER PGPASSWORD=$DP_DB_PASSWORD PGCONNECT_TIMEOUT=30
      export PGCONNECT_TIMEOUT=5
      # A server's role, with its database and timeline. A standby that does not stream yet gives its position instead.
      question="select case
        when not pg_is_in_recovery() then 'writable ' || system_identifier || '/' || ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::int
        else coalesce((select 'streaming ' || system_identifier || '/' || received_tli from pg_stat_wal_receiver where status = 'streaming'),
          'in recovery at ' || coalesce(pg_last_wal_replay_lsn()::text, 'its start') || ', and streams from nowhere') end from pg_control_system()"
      survey() {
        local instance answer
        for instance in $REKINDLE_INSTANCES; do
          answer=`timeout 15 psql -XAtd postgres --host="${instance#*=}" -c "$question" 2>&1` || answer="not answering: ${answer##*failed: }"
          echo "${instance%%=*} is ${answer%%$'\n'*}"
        done
      }

      # A standby may have much WAL to replay before it streams, so the time limit starts again whenever anything has moved.
      before=
      until
        found=`survey`
        primary=`sed -n 's/^[^ ]* is writable //p' <<<"$found"`
        [[ $primary =~ ^[0-9]+/[0-9]+$ ]] && ! grep -qvE "^[^ ]* is (writable|streaming) $primary\$" <<<"$found"
      do
        [[ $found == "$before" ]] || deadline=$((SECONDS + ${REKINDLE_ROLE_CHECK_SECONDS:-60}))
        before=$found
        if [[ $primary == *$'\n'* ]] || ((SECONDS >= deadline)); then
          echo "$found" >&2
          echo "Exactly one server must be writable, and the others must stream from it, with the same database/timeline." >&2
          exit 1
        fi
        sleep 0.5
      done
      echo "$found"
    rekindle.dev/drill-check: |
      export LC_ALL=C
      set -o pipefail
      fail() { echo "$1" >&2; exit 1; }
      [[ -z ${REKINDLE_SCRATCH_DIR:-} ]] || DATA_DIR=$REKINDLE_SCRATCH_DIR/pgdata
      read -ra options <<<"${REKINDLE_POSTGRES_OPTIONS:-}"
      # PostgreSQL refuses to run as root. This fills "as_owner" with the words that run a program as the owner of a file.
      become_owner_of() {
        as_owner=()
        ((EUID)) || as_owner=(setpriv --reuid="`stat -c %u "$1"`" --regid="`stat -c %g "$1"`" --clear-groups
          --inh-caps=+dac_override --ambient-caps=+dac_override)
      }
      [[ -s $DATA_DIR/PG_VERSION ]] || fail "$DATA_DIR holds no database."
      cd "$DATA_DIR"
      become_owner_of PG_VERSION
      work=.rekindle-check
      control() { pg_controldata . | sed -n "s/^$1: *//p"; }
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
spec:
  backupType: Full
  env:
    - {name: REKINDLE_CPU_LIMIT, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
    - {name: REKINDLE_MEMORY_LIMIT_MIB, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
  backup:
    backupData:
      image: $(POSTGRES_IMAGE)
      command:
        - bash
        - -euc
        - |
          set -o pipefail
          shopt -s nullglob
          export LC_ALL=C TZ=UTC
          export PATH=$PATH:$DP_DATASAFED_BIN_PATH DATASAFED_BACKEND_BASE_PATH=$DP_BACKUP_BASE_PATH
          fail() { echo "$1" >&2; exit 1; }
          iso() { date --date="@$1" +%FT%TZ; }
          export PGHOST=$DP_DB_HOST PGPORT=$DP_DB_PORT PGUSER=$DP_DB_USER PGPASSWORD=$DP_DB_PASSWORD PGCONNECT_TIMEOUT=30
          # Without a limit, Kubernetes gives the node's size. One worker needs up to 96 MiB.
          workers=$((${REKINDLE_MEMORY_LIMIT_MIB:-1024} / 96))
          workers=$((workers < ${REKINDLE_CPU_LIMIT:-2} ? workers : ${REKINDLE_CPU_LIMIT:-2}))
          workers=${REKINDLE_PARALLELISM:-$((workers < 1 ? 1 : workers > 8 ? 8 : workers))}
          [[ $workers =~ ^[1-9][0-9]?$ ]] || fail "REKINDLE_PARALLELISM is '$workers'. Set it to a number from 1 to 99, or leave it out."

          running=()
          await_oldest() {
            local oldest=${running[0]}
            running=("${running[@]:1}")
            # A signal that is trapped ends the first wait early.
            wait "$oldest" || wait "$oldest"
          }
          await_all() { while ((${#running[@]})); do await_oldest; done; }
          # There is one transfer more than there are workers, since a transfer spends part of its time waiting for the store.
          in_parallel() {
            ((${#running[@]} <= workers)) || await_oldest
            "$@" &
            running+=($!)
          }

          # Takes an activity, and optionally the bytes done and expected. docs/addon-authors.md describes the line.
          last_progress=
          progress() {
            [[ $last_progress != "$1 $# $((SECONDS / 2))" ]] || return 0
            last_progress="$1 $# $((SECONDS / 2))"
            echo "rekindle-progress: $*" >&2
          }
          sql() { psql -XAtd postgres -F ' ' -c "$1"; }

          # The times are by the server's clock, which also stamps the commits.
          facts=`sql "select system_identifier, floor(extract(epoch from now())),
            (select string_agg(quote_ident(spcname), ', ') from pg_tablespace where spcname not in ('pg_default', 'pg_global')) from pg_control_system()"`
          read -r system start tablespaces <<<"$facts"
          [[ -z $tablespaces ]] ||
            fail "The server has the extra tablespaces $tablespaces, which this ActionSet cannot back up. Move their tables to pg_default and drop them, or use the logical method."

          spool=${DP_BACKUP_INFO_FILE%/*}/rekindle-parts
          rm -rf "$spool"
          mkdir "$spool"
          cd "$spool"

          # An earlier try may have left files. Its manifest goes first, so that it never describes this try's parts.
          progress backup 0
          files=`datasafed list / 2>errors` || fail "`cat errors`"
          ! grep -qx base.manifest <<<"$files" || datasafed rm base.manifest
          for file in $files; do [[ $file != base.tar.* ]] || in_parallel datasafed rm "$file"; done
          await_all

          relay_progress() {
            while IFS= read -r line; do
              if [[ $line =~ ^\ *([0-9]+)/([0-9]+)\ kB ]]; then
                progress backup $((BASH_REMATCH[1] * 1024)) $((BASH_REMATCH[2] * 1024))
              else
                echo "$line" >&2
              fi
            done
          }
          read_base() {
            { pg_basebackup --pgdata=- --format=tar --wal-method=fetch --checkpoint=fast --progress 2>&1 >&3 | relay_progress; } 3>&1
          }
          store_part() {
            cksum "$1" >>parts
            datasafed push "$1" "$1" || fail "Part $1 could not be stored."
            rm "$1"
          }
          # The first parts are small, so that a restore can soon begin to unpack.
          store_parts() {
            local number part
            for ((number = 1; ; number++)); do
              printf -v part base.tar.zst.%07d "$number"
              dd bs=1M count=$((number < 4 ? 2 << number : 32)) iflag=fullblock status=none of="$part"
              [[ -s $part ]] || break
              in_parallel store_part "$part"
            done
            await_all
          }
          # The checkpoint may take long, and moves no data.
          progress backup
          read_base | zstd --quiet -1 --threads="$workers" | store_parts

          facts=`sql 'select floor(extract(epoch from now())) + 1, timeline_id from pg_control_checkpoint()'`
          read -r end timeline <<<"$facts"
          {
            echo "rekindle-base 2 `wc --lines <parts`"
            sort --key=3 parts
          } >manifest
          datasafed push manifest base.manifest
          printf '{"totalSize": "%s", "timeRange": {"start": "%s", "end": "%s"}, "extras": [{"rekindle.dev/database-id": "%s", "rekindle.dev/timeline": "%s"}]}' \
            "`awk '{ size += $2 } END { printf "%.0f", size }' parts`" "`iso "$start"`" "`iso "$end"`" "$system" "$timeline" >"$DP_BACKUP_INFO_FILE"
  restore:
    prepareData:
      image: $(POSTGRES_IMAGE)
      command:
        - bash
        - -euc
        - |
          set -o pipefail
          shopt -s nullglob
          export LC_ALL=C TZ=UTC
          export PATH=$PATH:$DP_DATASAFED_BIN_PATH DATASAFED_BACKEND_BASE_PATH=$DP_BACKUP_BASE_PATH
          fail() { echo "$1" >&2; exit 1; }
          iso() { date --date="@$1" +%FT%TZ; }
          # Without a limit, Kubernetes gives the node's size. One worker needs up to 96 MiB.
          workers=$((${REKINDLE_MEMORY_LIMIT_MIB:-1024} / 96))
          workers=$((workers < ${REKINDLE_CPU_LIMIT:-2} ? workers : ${REKINDLE_CPU_LIMIT:-2}))
          workers=${REKINDLE_PARALLELISM:-$((workers < 1 ? 1 : workers > 8 ? 8 : workers))}
          [[ $workers =~ ^[1-9][0-9]?$ ]] || fail "REKINDLE_PARALLELISM is '$workers'. Set it to a number from 1 to 99, or leave it out."

          running=()
          await_oldest() {
            local oldest=${running[0]}
            running=("${running[@]:1}")
            # A signal that is trapped ends the first wait early.
            wait "$oldest" || wait "$oldest"
          }
          await_all() { while ((${#running[@]})); do await_oldest; done; }
          # There is one transfer more than there are workers, since a transfer spends part of its time waiting for the store.
          in_parallel() {
            ((${#running[@]} <= workers)) || await_oldest
            "$@" &
            running+=($!)
          }

          # Takes an activity, and optionally the bytes done and expected. docs/addon-authors.md describes the line.
          last_progress=
          progress() {
            [[ $last_progress != "$1 $# $((SECONDS / 2))" ]] || return 0
            last_progress="$1 $# $((SECONDS / 2))"
            echo "rekindle-progress: $*" >&2
          }
          if ! mkdir -p "$DATA_DIR" || [[ $EUID != 0 && ! -O $DATA_DIR ]]; then
            fail "User $EUID cannot own $DATA_DIR, which is left alone. Annotate the Restore with rekindle.dev/run-as: root."
          fi
          cd "$DATA_DIR"
          [[ `df --output=target . | tail -1` != / ]] || fail "DATA_DIR $DATA_DIR is on no claim. Make it match the method's targetVolumes."

          # The marker shows that whatever is here was left by an earlier try of this script.
          overwrites=
          if [[ ! -e .rekindle-restoring && -n `ls -A -I lost+found` ]]; then
            [[ ${REKINDLE_OVERWRITE:-} == true ]] || fail "$DATA_DIR is not empty, and is left alone."
            overwrites=yes
            trap 'echo "The Backup cannot be read, so $DATA_DIR is left as it was." >&2' EXIT
          fi
          progress restore 0
          declare -A stored=()
          files=`datasafed list /`
          for file in $files; do stored[$file]=yes; done
          parts=() total=0
          if [[ -n ${stored[base.manifest]:-} ]]; then
            manifest=`datasafed pull base.manifest -`
            mapfile -t -s 1 parts <<<"$manifest"
            [[ ${manifest%%$'\n'*} == "rekindle-base 2 ${#parts[@]}" && ${#parts[@]} != 0 ]] ||
              fail "base.manifest is damaged, or is of a later format than 2, or the encryption key is not the Backup's."
            for at in "${!parts[@]}"; do
              printf -v part base.tar.zst.%07d $((at + 1))
              [[ ${parts[at]} =~ ^[0-9]+\ ([0-9]+)\ "$part"$ ]] || fail "base.manifest is damaged where it should list part $part."
              total=$((total + BASH_REMATCH[1]))
              [[ -n ${stored[$part]:-} ]] || fail "Part $part is missing from the Backup. Restore another Backup."
            done
          elif [[ -z ${stored[base.tar.gz]:-} ]]; then
            fail "The Backup's folder has neither base.manifest nor base.tar.gz. The Backup did not finish, or its files were removed."
          else
            # Format 1 is one stream, whose bytes are not counted.
            progress restore
          fi

          # Takes a line of the manifest, and the file to keep the part in.
          fetch_part() {
            local part=${1##* } found
            found=`datasafed pull "$part" - | tee "$2" | cksum` || fail "Part $part could not be fetched."
            [[ "$found $part" == "$1" ]] ||
              fail "Part $part is damaged or is another file: its checksum and size are $found, and should be ${1% *}. Restore another Backup."
          }

          # Reads the whole Backup, and writes nothing.
          check_base() {
            local line bytes done=0
            ((${#parts[@]})) || datasafed pull base.tar.gz - | gzip --test
            for line in "${parts[@]}"; do
              progress verify "$done" "$total"
              in_parallel fetch_part "$line" /dev/null
              read -r _ bytes _ <<<"$line"
              done=$((done + bytes))
            done
            await_all
          }

          # Prints the parts in order, while the next few are fetched into the given folder.
          join_parts() {
            local at ahead=0 bytes done=0
            for at in "${!parts[@]}"; do
              progress restore "$done" "$total"
              for (( ; ahead < ${#parts[@]} && ahead <= at + workers; ahead++)); do
                in_parallel fetch_part "${parts[ahead]}" "$1/$ahead" >&2
              done
              await_oldest || exit 1
              cat "$1/$at" || exit 2
              rm "$1/$at"
              read -r _ bytes _ <<<"${parts[at]}"
              done=$((done + bytes))
            done
          }

          # Unpacks the Backup into the current folder. It takes an empty folder for the parts that wait their turn.
          unpack_base() {
            if ((${#parts[@]})); then
              # tar's and zstd's complaints about a stream that was cut short would hide the name of the part that cut it.
              join_parts "$1" | { zstd --quiet --decompress | tar --extract --numeric-owner --blocking-factor=512 --read-full-records; } 2>"$1/errors" ||
                { ((PIPESTATUS[0] == 1)) || cat "$1/errors" >&2; exit 1; }
            else
              datasafed pull base.tar.gz - | gzip --decompress | tar --extract --numeric-owner
            fi
          }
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
          [[ -z $overwrites ]] || check_base
          trap - EXIT
          touch .rekindle-restoring
          # Without its control file, what is left of the old database cannot be started.
          rm -f global/pg_control
          find . -mindepth 1 ! -path './lost+found*' ! -name .rekindle-restoring -delete

          # The kernel leaves the disk idle for up to 30 s. It should write while the processor unpacks and verifies.
          write_early() {
            local until=$((SECONDS + 30))
            while sleep 0.2 && [[ -e .rekindle-parts ]] && ((SECONDS < until)); do
              find base -type f -size +8M -exec sync --data {} + 2>/dev/null || true
            done
          }
          mkdir .rekindle-parts
          write_early &
          unpack_base .rekindle-parts
          rm -r .rekindle-parts
          progress verify
          in_parallel sync --file-system .
          pg_verifybackup --quiet --ignore=.rekindle-restoring --ignore=lost+found .
          await_all
          rm -rf backup_manifest standby.signal rekindle_wal "$work"
          chown --reference=PG_VERSION .
          chmod 700 .

          set_settings_aside
          case ${REKINDLE_ROLE:-} in
            Primary)
              # A base holds no WAL but its own.
              supply() { false; }
              promote "`sed -n 's/^START TIMELINE: //p' backup_label`" "recovery_target = immediate"
              ;;
            Standby)
              # Without a fork, the base is of the history that the primary is in now.
              if [[ -n ${REKINDLE_FROM_PRIMARY:-} ]]; then
                read_fork
                join_primary
              else
                mark_as_standby
                put_settings_back </dev/null
              fi
              ;;
            *)
              # A primary starts a new timeline, so that its WAL cannot be mistaken for what its source wrote next.
              # A standby needs none of this and would not remove recovery.signal, so its first look for WAL clears it all away.
              create recovery.signal </dev/null
              put_settings_back <<'END'
          restore_command = 'if [ -e standby.signal ] && [ -e recovery.signal ]; then rm recovery.signal; sed -i "/# rekindle/d" postgresql.auto.conf; kill -HUP `head -1 postmaster.pid`; fi; false' # rekindle
          recovery_end_command = 'rm -f recovery.signal; sed -i "/# rekindle/d" postgresql.auto.conf' # rekindle
          END
              ;;
          esac
          rm .rekindle-restoring
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: ActionSet
metadata:
  name: rekindle-postgresql-wal
  annotations:
    rekindle.dev/non-root: "true"
    rekindle.dev/roles: "true"
    rekindle.dev/read-range: |
      set -o pipefail
      shopt -s nullglob
      export LC_ALL=C TZ=UTC
      export PATH=$PATH:$DP_DATASAFED_BIN_PATH DATASAFED_BACKEND_BASE_PATH=$DP_BACKUP_BASE_PATH
      fail() { echo "$1" >&2; exit 1; }
      iso() { date --date="@$1" +%FT%TZ; }
      # Prints a line for each segment and history file, by name: its name, its best stored file, and when that was stored.
      # A whole segment wins over its earlier part, and a part in format 2 over a part in format 1.
      list_wal() {
        datasafed list -f -o long wal | awk -F '\t' '
          match($3, /[0-9A-F]+(\.history|\.partial)?\.(gz|zst)$/) {
            file = name = substr($3, RSTART)
            sub(/(\.partial)?\.(gz|zst)$/, "", name)
            rank = (file ~ /partial/ ? 1 : 3) + (file ~ /zst$/)
            if (rank > best[name]) { best[name] = rank; line[name] = name " " file " " $1 }
          }
          END { for (name in line) print line[name] }' | sort
      }

      # Fetches a stored file to a local path. zstd reads both formats.
      fetch_wal() {
        local file=$1
        if ! datasafed pull "wal/$file" - >"$2.stored"; then
          # An open segment may have been completed since the listing.
          [[ $file == *.partial.* ]] || fail "wal/$1 could not be fetched."
          datasafed pull "wal/${file%%.*}.zst" - >"$2.stored" || datasafed pull "wal/${file%%.*}.gz" - >"$2.stored" ||
            fail "wal/$1 could not be fetched."
        fi
        zstd --quiet --decompress --no-sparse <"$2.stored" >"$2" || fail "wal/$1 is truncated or damaged."
        rm "$2.stored"
      }
      cd "`mktemp -d`"
      files=`datasafed list /`
      grep -qx range <<<"$files" || fail "The folder has no file named range, so it holds no WAL of this ActionSet."
      range=`datasafed pull range -`
      read -r start last system position <<<"$range"
      [[ $start =~ ^[0-9]+$ && $last =~ ^[0-9A-F]{24}$ && $system =~ ^[0-9]+$ ]] || fail "The file named range is damaged."

      # An archiver that outlived its server has recorded where the log ends.
      end=
      if grep -qx last-position <<<"$files"; then
        ending=`datasafed pull last-position -`
        read -r recorded _ _ since <<<"$ending"
        [[ $since != "$position" ]] || end=$recorded
      fi

      # The stored files of the segments up to the last one, newest first.
      files=`list_wal | awk -v last="$last" 'length($1) == 24 && ($1 "") <= (last "") { print $2 }' | tac`
      [[ $files == "$last"* ]] || fail "WAL segment $last is missing from the archive."
      fetch() { fetch_wal "$1" "${1:0:24}"; }
      # Prints the time of the first or the last commit in the first of these segments that has one, in nanoseconds.
      commit_time() {
        local pick=$1 file time
        for file in "${@:2}"; do
          fetch "$file"
          # pg_waldump always ends with an error, where the segment or its written part ends.
          time=`{ pg_waldump --rmgr=Transaction "${file:0:24}" 2>/dev/null || true; } |
            sed -n 's/.*desc: COMMIT \([0-9-]* [0-9:.]* UTC\).*/\1/p' | sort | sed -n "$pick"`
          rm "${file:0:24}"
          [[ -z $time ]] || { date --date="$time" +%s%N; return; }
        done
        fail "The stored WAL holds no commit, so no moment can be restored."
      }

      # Recovery stops at the first commit after its target, so the log ends at the last whole second before its last commit.
      if [[ -z $end ]]; then
        time=`commit_time '$p' $files`
        end=$(((time - 1) / 1000000000))
      fi

      # No base from before a missing segment can be replayed, so the log starts after the newest hole.
      fetch "${files%%$'\n'*}"
      size=`od --address-radix=n --format=u4 --skip-bytes=32 --read-bytes=4 "$last"`
      ((size > 0)) || fail "WAL segment $last is damaged."
      number() { at=$((0x${1:8:8} * (0x100000000 / size) + 0x${1:16:8})); }
      number "$last"
      lowest=$at unbroken=
      files=`sort --reverse --key=1.9,1.24 <<<"$files"`
      for file in $files; do
        number "$file"
        if ((at < lowest - 1)); then
          time=`commit_time 1p $unbroken`
          time=$((time / 1000000000 + 1))
          start=$((time > start ? time : start))
          break
        fi
        ((at > lowest)) || lowest=$at
        unbroken="$file $unbroken"
      done
      ((start <= end)) || fail "The stored WAL holds no commit after the log's start, so no moment can be restored."
      printf '{"timeRange": {"start": "%s", "end": "%s"}, "extras": [{"rekindle.dev/database-id": "%s", "rekindle.dev/timeline": "%d"}]}' \
        "`iso "$start"`" "`iso "$end"`" "$system" "0x${last:0:8}"
spec:
  backupType: Continuous
  env:
    - {name: REKINDLE_CPU_LIMIT, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
    - {name: REKINDLE_MEMORY_LIMIT_MIB, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
  backup:
    backupData:
      image: $(POSTGRES_IMAGE)
      syncProgress: {enabled: true, intervalSeconds: 5}
      command:
        - bash
        - -euc
        - |
          set -o pipefail
          shopt -s nullglob
          export LC_ALL=C TZ=UTC
          export PATH=$PATH:$DP_DATASAFED_BIN_PATH DATASAFED_BACKEND_BASE_PATH=$DP_BACKUP_BASE_PATH
          fail() { echo "$1" >&2; exit 1; }
          iso() { date --date="@$1" +%FT%TZ; }
          export PGHOST=$DP_DB_HOST PGPORT=$DP_DB_PORT PGUSER=$DP_DB_USER PGPASSWORD=$DP_DB_PASSWORD PGCONNECT_TIMEOUT=30
          # Without a limit, Kubernetes gives the node's size. One worker needs up to 96 MiB.
          workers=$((${REKINDLE_MEMORY_LIMIT_MIB:-1024} / 96))
          workers=$((workers < ${REKINDLE_CPU_LIMIT:-2} ? workers : ${REKINDLE_CPU_LIMIT:-2}))
          workers=${REKINDLE_PARALLELISM:-$((workers < 1 ? 1 : workers > 8 ? 8 : workers))}
          [[ $workers =~ ^[1-9][0-9]?$ ]] || fail "REKINDLE_PARALLELISM is '$workers'. Set it to a number from 1 to 99, or leave it out."

          running=()
          await_oldest() {
            local oldest=${running[0]}
            running=("${running[@]:1}")
            # A signal that is trapped ends the first wait early.
            wait "$oldest" || wait "$oldest"
          }
          await_all() { while ((${#running[@]})); do await_oldest; done; }
          # There is one transfer more than there are workers, since a transfer spends part of its time waiting for the store.
          in_parallel() {
            ((${#running[@]} <= workers)) || await_oldest
            "$@" &
            running+=($!)
          }

          # Takes an activity, and optionally the bytes done and expected. docs/addon-authors.md describes the line.
          last_progress=
          progress() {
            [[ $last_progress != "$1 $# $((SECONDS / 2))" ]] || return 0
            last_progress="$1 $# $((SECONDS / 2))"
            echo "rekindle-progress: $*" >&2
          }
          # The heartbeat commits locally, so that archiving goes on while a synchronous standby is away.
          # A server that has gone silent must leave time, within the Pod's grace period, to store what was received.
          sql() { PGOPTIONS='-c synchronous_commit=local' timeout --verbose $((${#stopping} ? 5 : 15)) psql -XAtd postgres -c "$1"; }
          holds() { answer=`sql "select $1"` || exit; [[ $answer == t ]]; }
          receiving() { kill -0 "$receiver" 2>/dev/null; }
          anew="Start a new Continuous Backup, and take a new base."
          gone_back="The server has gone back behind what is archived. $anew"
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
  restore:
    prepareData:
      image: $(POSTGRES_IMAGE)
      command:
        - bash
        - -euc
        - |
          set -o pipefail
          shopt -s nullglob
          export LC_ALL=C TZ=UTC
          export PATH=$PATH:$DP_DATASAFED_BIN_PATH DATASAFED_BACKEND_BASE_PATH=$DP_BACKUP_BASE_PATH
          fail() { echo "$1" >&2; exit 1; }
          iso() { date --date="@$1" +%FT%TZ; }
          # Without a limit, Kubernetes gives the node's size. One worker needs up to 96 MiB.
          workers=$((${REKINDLE_MEMORY_LIMIT_MIB:-1024} / 96))
          workers=$((workers < ${REKINDLE_CPU_LIMIT:-2} ? workers : ${REKINDLE_CPU_LIMIT:-2}))
          workers=${REKINDLE_PARALLELISM:-$((workers < 1 ? 1 : workers > 8 ? 8 : workers))}
          [[ $workers =~ ^[1-9][0-9]?$ ]] || fail "REKINDLE_PARALLELISM is '$workers'. Set it to a number from 1 to 99, or leave it out."

          running=()
          await_oldest() {
            local oldest=${running[0]}
            running=("${running[@]:1}")
            # A signal that is trapped ends the first wait early.
            wait "$oldest" || wait "$oldest"
          }
          await_all() { while ((${#running[@]})); do await_oldest; done; }
          # There is one transfer more than there are workers, since a transfer spends part of its time waiting for the store.
          in_parallel() {
            ((${#running[@]} <= workers)) || await_oldest
            "$@" &
            running+=($!)
          }

          # Takes an activity, and optionally the bytes done and expected. docs/addon-authors.md describes the line.
          last_progress=
          progress() {
            [[ $last_progress != "$1 $# $((SECONDS / 2))" ]] || return 0
            last_progress="$1 $# $((SECONDS / 2))"
            echo "rekindle-progress: $*" >&2
          }
          # Prints a line for each segment and history file, by name: its name, its best stored file, and when that was stored.
          # A whole segment wins over its earlier part, and a part in format 2 over a part in format 1.
          list_wal() {
            datasafed list -f -o long wal | awk -F '\t' '
              match($3, /[0-9A-F]+(\.history|\.partial)?\.(gz|zst)$/) {
                file = name = substr($3, RSTART)
                sub(/(\.partial)?\.(gz|zst)$/, "", name)
                rank = (file ~ /partial/ ? 1 : 3) + (file ~ /zst$/)
                if (rank > best[name]) { best[name] = rank; line[name] = name " " file " " $1 }
              }
              END { for (name in line) print line[name] }' | sort
          }

          # Fetches a stored file to a local path. zstd reads both formats.
          fetch_wal() {
            local file=$1
            if ! datasafed pull "wal/$file" - >"$2.stored"; then
              # An open segment may have been completed since the listing.
              [[ $file == *.partial.* ]] || fail "wal/$1 could not be fetched."
              datasafed pull "wal/${file%%.*}.zst" - >"$2.stored" || datasafed pull "wal/${file%%.*}.gz" - >"$2.stored" ||
                fail "wal/$1 could not be fetched."
            fi
            zstd --quiet --decompress --no-sparse <"$2.stored" >"$2" || fail "wal/$1 is truncated or damaged."
            rm "$2.stored"
          }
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
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: ActionSet
metadata:
  name: rekindle-postgresql-logical
  annotations:
    rekindle.dev/non-root: "true"
    rekindle.dev/drill-check: |
      export LC_ALL=C
      set -o pipefail
      fail() { echo "$1" >&2; exit 1; }
      [[ -z ${REKINDLE_SCRATCH_DIR:-} ]] || DATA_DIR=$REKINDLE_SCRATCH_DIR/pgdata
      read -ra options <<<"${REKINDLE_POSTGRES_OPTIONS:-}"
      # PostgreSQL refuses to run as root. This fills "as_owner" with the words that run a program as the owner of a file.
      become_owner_of() {
        as_owner=()
        ((EUID)) || as_owner=(setpriv --reuid="`stat -c %u "$1"`" --regid="`stat -c %g "$1"`" --clear-groups
          --inh-caps=+dac_override --ambient-caps=+dac_override)
      }
      [[ -s $DATA_DIR/PG_VERSION ]] || fail "$DATA_DIR holds no database."
      cd "$DATA_DIR"
      become_owner_of PG_VERSION
      work=.rekindle-check
      control() { pg_controldata . | sed -n "s/^$1: *//p"; }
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
    rekindle.dev/scratch-server: |
      set -o pipefail
      fail() { echo "$1" >&2; exit 1; }
      [[ -z ${REKINDLE_SCRATCH_DIR:-} ]] || DATA_DIR=$REKINDLE_SCRATCH_DIR/pgdata
      read -ra options <<<"${REKINDLE_POSTGRES_OPTIONS:-}"
      # PostgreSQL refuses to run as root. This fills "as_owner" with the words that run a program as the owner of a file.
      become_owner_of() {
        as_owner=()
        ((EUID)) || as_owner=(setpriv --reuid="`stat -c %u "$1"`" --regid="`stat -c %g "$1"`" --clear-groups
          --inh-caps=+dac_override --ambient-caps=+dac_override)
      }
      mkdir "$DATA_DIR"
      ((EUID)) || chown postgres: "$DATA_DIR"
      cd "$DATA_DIR"
      become_owner_of .
      # initdb insists that its user has a name.
      if ! id -un >/dev/null 2>&1; then
        echo "postgres:x:$EUID:`id -g`::/:" >../passwd
        as_owner=(env LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD="$REKINDLE_SCRATCH_DIR/passwd" NSS_WRAPPER_GROUP=/etc/group)
      fi
      "${as_owner[@]}" initdb --pgdata=. --no-sync --encoding=UTF8 --locale=C --auth=reject --username="$DP_DB_USER" >/dev/null
      echo 'host all all all md5' >pg_hba.conf
      run_sql() { "${as_owner[@]}" postgres --single -j -D . -c exit_on_error=on -c log_min_error_statement=panic "$1" >/dev/null; }
      echo "alter role current_user password '$DP_DB_PASSWORD'" | run_sql postgres

      # A dump names roles and does not hold them, so each is created just before the statement that names it.
      for name in postgres template1; do
        run_sql "$name" <<'END'
      create schema rekindle;
      create function rekindle.create_roles() returns event_trigger language plpgsql security definer set search_path = pg_catalog as $body$
      declare
        role_name text;
        before text := case when tg_tag = 'CREATE POLICY' then '(?: TO|,) ' else ' (?:TO|FROM|FOR ROLE|FOR) ' end;
      begin
        if tg_tag in ('GRANT', 'REVOKE', 'ALTER DEFAULT PRIVILEGES', 'CREATE POLICY', 'CREATE USER MAPPING') or current_query() like '% OWNER TO %' then
          for role_name in select (parse_ident(found_name[1]))[1] from regexp_matches(current_query(), before || '("(?:[^"]|"")+"|[a-z_][a-z0-9_]*)', 'g') found_name loop
            if role_name !~ '^pg_' and role_name not in ('public', 'none') and not exists (select from pg_roles where rolname = role_name) then
              execute format('create role %I', role_name);
            end if;
          end loop;
        end if;
      end $body$;
      create event trigger rekindle_create_roles on ddl_command_start execute function rekindle.create_roles();
      END
      done

      # The whole dump is one transaction, which holds a lock on every table.
      exec "${as_owner[@]}" postgres -D . -c max_locks_per_transaction=4096 "${options[@]}" -c 'listen_addresses=*' -c port="$DP_DB_PORT" \
        -c unix_socket_directories= -c max_worker_processes=0 -c max_logical_replication_workers=0
spec:
  backupType: Selective
  parametersSchema:
    openAPIV3Schema:
      type: object
      properties:
        database:
          description: The database to dump, or to load into. Unset, it is postgres for a Backup, and the dumped one for a Restore.
          type: string
          pattern: ^[A-Za-z0-9_][A-Za-z0-9_-]*$
  backup:
    withParameters: [database]
    backupData:
      image: $(POSTGRES_IMAGE)
      command:
        - bash
        - -euc
        - |
          set -o pipefail
          export PATH=$PATH:$DP_DATASAFED_BIN_PATH DATASAFED_BACKEND_BASE_PATH=$DP_BACKUP_BASE_PATH
          export PGHOST=$DP_DB_HOST PGPORT=$DP_DB_PORT PGUSER=$DP_DB_USER PGPASSWORD=$DP_DB_PASSWORD PGCONNECT_TIMEOUT=30
          export PGDATABASE=${database:-postgres}

          system=`psql -XAt -c 'select system_identifier from pg_control_system()'`
          pg_dump --no-publications --no-subscriptions | gzip --fast | datasafed push - dump.sql.gz
          echo "$PGDATABASE" | datasafed push - database
          size=`datasafed stat / | sed -n 's/^TotalSize: //p'`
          printf '{"totalSize": "%s", "extras": [{"rekindle.dev/database-id": "%s"}]}' "$size" "$system" >"$DP_BACKUP_INFO_FILE"
  restore:
    withParameters: [database]
    postReady:
      - job:
          image: $(POSTGRES_IMAGE)
          command:
            - bash
            - -euc
            - |
              set -o pipefail
              export PATH=$PATH:$DP_DATASAFED_BIN_PATH DATASAFED_BACKEND_BASE_PATH=$DP_BACKUP_BASE_PATH
              export PGHOST=$DP_DB_HOST PGPORT=$DP_DB_PORT PGUSER=$DP_DB_USER PGPASSWORD=$DP_DB_PASSWORD PGCONNECT_TIMEOUT=30
              target=${database:-`datasafed pull database -`}

              # Read through once first, so that no line of a damaged dump reaches the server.
              datasafed pull dump.sql.gz - | gzip --test
              psql -Xqd postgres -v ON_ERROR_STOP=1 -v "name=$target" <<'END'
              select format('create database %I', :'name') where not exists (select from pg_database where datname = :'name') \gexec
              END
              # A dump wraps its large objects in a transaction of their own, whose COMMIT would end ours. Rows are left as they are.
              unwrap() {
                LC_ALL=C sed -e '/^COPY .* FROM stdin;$/,/^\\\.$/b' -e '/^-- Data for Name: .*; Type: BLOBS;/,/^COMMIT;$/{/^\(BEGIN\|COMMIT\);$/d}'
              }
              # A held cursor is evaluated at COMMIT, and this one fails. So no COMMIT succeeds but ours, which follows the whole dump.
              begin="BEGIN; DECLARE unfinished CURSOR WITH HOLD FOR SELECT pg_catalog.current_setting('rekindle.the_dump_commits_before_its_end');"
              { echo "$begin" && datasafed pull dump.sql.gz - | gzip --decompress | unwrap && echo 'CLOSE unfinished; COMMIT;'; } |
                psql -Xqd "$target" -v ON_ERROR_STOP=1 -o /dev/null
