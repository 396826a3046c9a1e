# ActionSets for PostgreSQL 13 and later. They need only the official Debian-based image, and datasafed.
# The backup method sets POSTGRES_IMAGE, of the server's major version, and for the first two DATA_DIR, the server's PGDATA.
# See docs/standalone.md.
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: ActionSet
metadata:
  name: rekindle-postgresql-physical
spec:
  backupType: Full
  backup:
    backupData:
      image: $(POSTGRES_IMAGE)
      command:
        - bash
        - -euc
        - |
          set -o pipefail
          export PATH=$PATH:$DP_DATASAFED_BIN_PATH DATASAFED_BACKEND_BASE_PATH=$DP_BACKUP_BASE_PATH
          export PGHOST=$DP_DB_HOST PGPORT=$DP_DB_PORT PGUSER=$DP_DB_USER PGPASSWORD=$DP_DB_PASSWORD PGCONNECT_TIMEOUT=30
          # By the server's clock, which also stamps the commits. The end is rounded up.
          clock() { psql -XAtd postgres -c "select to_char((now() + '$1') at time zone 'UTC', 'YYYY-MM-DD\"T\"HH24:MI:SS\"Z\"')"; }

          start=`clock 0s`
          pg_basebackup --pgdata=- --format=tar --wal-method=fetch --checkpoint=fast | gzip --fast | datasafed push - base.tar.gz
          end=`clock 1s`
          size=`datasafed stat / | sed -n 's/^TotalSize: //p'`
          printf '{"totalSize": "%s", "timeRange": {"start": "%s", "end": "%s"}}' "$size" "$start" "$end" >"$DP_BACKUP_INFO_FILE"
  restore:
    prepareData:
      image: $(POSTGRES_IMAGE)
      command:
        - bash
        - -euc
        - |
          set -o pipefail
          export PATH=$PATH:$DP_DATASAFED_BIN_PATH DATASAFED_BACKEND_BASE_PATH=$DP_BACKUP_BASE_PATH
          mkdir -p "$DATA_DIR"
          cd "$DATA_DIR"
          if [[ `df --output=target . | tail -1` == / ]]; then
            echo "DATA_DIR $DATA_DIR is on no claim. Make it match the method's targetVolumes." >&2
            exit 1
          fi
          # Only what an earlier try of this script left is removed.
          [[ ! -e .rekindle-restoring ]] || find . -mindepth 1 ! -path './lost+found*' ! -name .rekindle-restoring -delete
          if [[ -n `ls -A -I lost+found -I .rekindle-restoring` ]]; then
            echo "$DATA_DIR is not empty, and is left alone." >&2
            exit 1
          fi

          touch .rekindle-restoring
          datasafed pull base.tar.gz - | gzip --decompress | tar --extract --numeric-owner
          pg_verifybackup --quiet --ignore=.rekindle-restoring --ignore=lost+found .
          rm -rf backup_manifest standby.signal rekindle_wal
          # A primary starts a new timeline, so that its WAL cannot be mistaken for what its source wrote next.
          sed -i '/# rekindle/d' postgresql.auto.conf
          cat >>postgresql.auto.conf <<'END'
          restore_command = 'false' # rekindle
          recovery_end_command = 'sed -i "/# rekindle/d" postgresql.auto.conf' # rekindle
          END
          touch recovery.signal
          chown --reference=PG_VERSION . recovery.signal postgresql.auto.conf
          chmod 700 .
          rm .rekindle-restoring
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: ActionSet
metadata:
  name: rekindle-postgresql-wal
spec:
  backupType: Continuous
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
          export PATH=$PATH:$DP_DATASAFED_BIN_PATH DATASAFED_BACKEND_BASE_PATH=$DP_BACKUP_BASE_PATH
          export PGHOST=$DP_DB_HOST PGPORT=$DP_DB_PORT PGUSER=$DP_DB_USER PGPASSWORD=$DP_DB_PASSWORD PGCONNECT_TIMEOUT=30
          sql() { psql -XAtd postgres -c "$1"; }
          iso() { date --utc --date="@$1" +%FT%TZ; }
          fail() { echo "$1" >&2; exit 1; }
          anew="Start a new Continuous Backup, and take a new base."
          stopping=
          trap stopping=yes TERM
          cd "`mktemp -d`"
          name=rekindle_$RANDOM$RANDOM

          # "range" holds the first moment that the files cover, the last segment, the database, and the last position.
          # No replication slot is used, so a stopped archiver cannot fill the server's disk. It can leave a gap.
          system=`sql 'select system_identifier from pg_control_system()'`
          start= last=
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
            [[ `sql "select '${shared:-0/0}'::pg_lsn >= '$position'"` == t ]] || fail "The server has gone back behind what is archived. $anew"
            [[ `sql "select count(*) from pg_ls_waldir() where substr(name, 9, 16) = '${last:8}'"` != 0 ]] ||
              fail "The server no longer has $last. Raise wal_keep_size. $anew"
            # pg_receivewal resumes at the start of an open segment that it finds.
            touch "$last.partial"
          fi
          [[ `sql "select pg_has_role('pg_monitor', 'usage')"` == t ]] || fail "$PGUSER cannot see how far WAL is received. Use a superuser."
          PGAPPNAME=$name pg_receivewal --directory=. --synchronous --no-loop &
          receiver=$!
          reached() {
            until [[ `sql "select count(*) from pg_stat_replication where application_name = '$name' and $1"` == 1 ]]; do
              kill -0 $receiver 2>/dev/null || exit 1
              sleep 0.2
            done
          }
          reached "state = 'streaming'"
          start=${start:-`sql 'select ceil(extract(epoch from now()))::bigint'`}

          while true; do
            # Recovery stops at the first commit after its target, so there must be one after the reported end.
            end=`sql "select floor(extract(epoch from now()))::bigint from pg_logical_emit_message(true, 'rekindle', '')"`
            position=`sql 'select pg_current_wal_flush_lsn()'`
            reached "flush_lsn >= '$position'"

            # The open segment is copied first and stored last. If it fills meanwhile, the whole one goes in this round too.
            rm -f .*.gz
            for open in *.partial; do gzip --fast <"$open" >".$open.gz" || rm -f ".$open.gz"; done
            for file in *; do
              [[ $file != *.partial && $file != *.tmp ]] || continue
              gzip --fast <"$file" | datasafed push - "wal/$file.gz"
              rm "$file"
              [[ $file == *.history || $file < $last ]] || last=$file
              [[ $file == *.history ]] || datasafed rm "wal/$file.partial.gz"
              rm -f ".$file.partial.gz"
            done
            for open in .*.partial.gz; do
              datasafed push "$open" "wal/${open#.}"
              [[ ${open:1:24} < $last ]] || last=${open:1:24}
            done

            expired=
            if [[ -n ${DP_TTL_SECONDS:-} ]] && ((start < end - DP_TTL_SECONDS)); then
              start=$((end - DP_TTL_SECONDS))
              expired=`datasafed list -f --older-than $((start - 3600)) wal | sed '/history/d'`
            fi
            echo "$start $last $system $position" | datasafed push - range
            if ((start <= end)); then
              size=`datasafed stat / | sed -n 's/^TotalSize: //p'`
              printf '{"totalSize": "%s", "timeRange": {"start": "%s", "end": "%s"}}' "$size" `iso $start` `iso $end` >"$DP_BACKUP_INFO_FILE"
            fi
            for file in $expired; do datasafed rm "$file"; done
            # A request to stop ends the pause, and one more round stores what has arrived since.
            [[ -z $stopping ]] || exit 0
            sleep "$DP_ARCHIVE_INTERVAL" &
            wait $! || true
          done
  restore:
    prepareData:
      image: $(POSTGRES_IMAGE)
      command:
        - bash
        - -euc
        - |
          set -o pipefail
          export PATH=$PATH:$DP_DATASAFED_BIN_PATH DATASAFED_BACKEND_BASE_PATH=$DP_BACKUP_BASE_PATH
          fail() { echo "$1" >&2; exit 1; }
          control() { pg_controldata . | sed -n "s/^$1: *//p"; }
          cd "$DATA_DIR"
          first=`sed -n 's/^START WAL LOCATION: .*(file \(.*\))/\1/p' backup_label`
          range=`datasafed pull range -`
          read -r _ last system _ <<<"$range"
          [[ $system == "`control 'Database system identifier'`" ]] || fail "The base Backup and the WAL are of different databases."
          size=`control 'Bytes per WAL segment'`
          number() { echo $((0x${1:8:8} * (0x100000000 / size) + 0x${1:16:8})); }

          rm -rf rekindle_wal
          mkdir rekindle_wal
          
          files=`datasafed list -f wal | sort --reverse`
          for file in $files; do
            name=`basename "$file" .gz`
            name=${name%.partial}
            [[ $name == *.history ]] || ((`number "$name"` >= `number "$first"`)) || continue
            # A whole segment wins over its earlier part. One that has just been completed is fetched under its new name.
            [[ $file != *.partial.gz ]] || ! grep -qx "wal/$name.gz" <<<"$files" || continue
            datasafed pull "$file" - >.fetched || datasafed pull "wal/$name.gz" - >.fetched
            gzip --decompress <.fetched >"rekindle_wal/$name" || fail "$file is truncated or damaged."
          done
          rm -f .fetched
          # The base brought its own segments, and archiving may have begun in the middle of those.
          own=`ls pg_wal | grep -E '^[0-9A-F]{24}$' | tail -1`
          for ((at = `number "$own"` + 1; at <= `number "$last"`; at++)); do
            tail=`printf %08X%08X $((at / (0x100000000 / size))) $((at % (0x100000000 / size)))`
            compgen -G "rekindle_wal/????????$tail" >/dev/null || fail "WAL segment $tail is missing from the archive."
          done

          # The settings remove themselves when recovery ends, or a later standby would stop at the same moment.
          sed -i '/# rekindle/d' postgresql.auto.conf
          cat >>postgresql.auto.conf <<END
          restore_command = 'cp rekindle_wal/%f %p' # rekindle
          recovery_target_time = '`date --utc --date="@$DP_RESTORE_TIMESTAMP" '+%F %T+00'`' # rekindle
          recovery_target_action = promote # rekindle
          recovery_end_command = 'rm -rf rekindle_wal; sed -i "/# rekindle/d" postgresql.auto.conf' # rekindle
          END
          touch recovery.signal
          chown -R --reference=PG_VERSION rekindle_wal recovery.signal postgresql.auto.conf
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: ActionSet
metadata:
  name: rekindle-postgresql-logical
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

          pg_dump --no-publications --no-subscriptions | gzip --fast | datasafed push - dump.sql.gz
          echo "$PGDATABASE" | datasafed push - database
          printf '{"totalSize": "%s"}' `datasafed stat / | sed -n 's/^TotalSize: //p'` >"$DP_BACKUP_INFO_FILE"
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
              # COMMIT is sent only after the whole dump, so a broken download leaves nothing behind.
              { echo 'BEGIN;' && datasafed pull dump.sql.gz - | gzip --decompress && echo 'COMMIT;'; } |
                psql -Xqd "$target" -v ON_ERROR_STOP=1 -o /dev/null
