# Written by deploy/actionsets/generate. To change it, edit the files in deploy/actionsets/postgresql/.
# ActionSets for PostgreSQL 13 and later. They need only the official Debian-based image, and datasafed.
# The backup method sets POSTGRES_IMAGE, of the server's major version, and for the first two DATA_DIR, the server's PGDATA.
# See docs/standalone.md.
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: ActionSet
metadata:
  name: rekindle-postgresql-physical
  annotations: {rekindle.dev/non-root: "true"}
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

          system=`psql -XAtd postgres -c 'select system_identifier from pg_control_system()'`
          start=`clock 0s`
          pg_basebackup --pgdata=- --format=tar --wal-method=fetch --checkpoint=fast | gzip --fast | datasafed push - base.tar.gz
          end=`clock 1s`
          size=`datasafed stat / | sed -n 's/^TotalSize: //p'`
          printf '{"totalSize": "%s", "timeRange": {"start": "%s", "end": "%s"}, "extras": [{"rekindle.dev/database-id": "%s"}]}' \
            "$size" "$start" "$end" "$system" >"$DP_BACKUP_INFO_FILE"
  restore:
    prepareData:
      image: $(POSTGRES_IMAGE)
      command:
        - bash
        - -euc
        - |
          set -o pipefail
          export PATH=$PATH:$DP_DATASAFED_BIN_PATH DATASAFED_BACKEND_BASE_PATH=$DP_BACKUP_BASE_PATH
          if ! mkdir -p "$DATA_DIR" || [[ $EUID != 0 && ! -O $DATA_DIR ]]; then
            echo "User $EUID cannot own $DATA_DIR, which is left alone. Annotate the Restore with rekindle.dev/run-as: root." >&2
            exit 1
          fi
          cd "$DATA_DIR"
          if [[ `df --output=target . | tail -1` == / ]]; then
            echo "DATA_DIR $DATA_DIR is on no claim. Make it match the method's targetVolumes." >&2
            exit 1
          fi
          # The marker shows that whatever is here was left by an earlier try of this script.
          if [[ ! -e .rekindle-restoring && -n `ls -A -I lost+found` ]]; then
            if [[ ${REKINDLE_OVERWRITE:-} != true ]]; then
              echo "$DATA_DIR is not empty, and is left alone." >&2
              exit 1
            fi
            if ! datasafed pull base.tar.gz - | gzip --test; then
              echo "The Backup cannot be read, so $DATA_DIR is left as it was." >&2
              exit 1
            fi
          fi
          touch .rekindle-restoring
          find . -mindepth 1 ! -path './lost+found*' ! -name .rekindle-restoring -delete

          datasafed pull base.tar.gz - | gzip --decompress | tar --extract --numeric-owner
          pg_verifybackup --quiet --ignore=.rekindle-restoring --ignore=lost+found .
          rm -rf backup_manifest standby.signal rekindle_wal
          # A primary starts a new timeline, so that its WAL cannot be mistaken for what its source wrote next.
          # A standby needs none of this and would not remove recovery.signal, so its first look for WAL clears it all away.
          sed -i '/# rekindle/d' postgresql.auto.conf
          cat >>postgresql.auto.conf <<'END'
          restore_command = 'if [ -e standby.signal ] && [ -e recovery.signal ]; then rm recovery.signal; sed -i "/# rekindle/d" postgresql.auto.conf; kill -HUP `head -1 postmaster.pid`; fi; false' # rekindle
          recovery_end_command = 'rm -f recovery.signal; sed -i "/# rekindle/d" postgresql.auto.conf' # rekindle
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
  annotations:
    rekindle.dev/non-root: "true"
    rekindle.dev/read-range: |
      set -o pipefail
      export PATH=$PATH:$DP_DATASAFED_BIN_PATH DATASAFED_BACKEND_BASE_PATH=$DP_BACKUP_BASE_PATH
      fail() { echo "$1" >&2; exit 1; }
      iso() { date --utc --date="@$1" +%FT%TZ; }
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

      # The segments up to the last one, newest first. A whole segment wins over its earlier part.
      files=`datasafed list -f wal | sed -n 's#^wal/\([0-9A-F]\{24\}\)\(.partial\)\?.gz$#\1\2#p' | LC_ALL=C sort |
        awk -v last="$last" '{ name = substr($0, 1, 24) } (name "") <= (last "") && !seen[name]++' | tac`
      [[ $files == "$last"* ]] || fail "WAL segment $last is missing from the archive."
      fetch() { datasafed pull "wal/$1.gz" - | gzip --decompress >"${1%.partial}" || fail "wal/$1.gz is truncated or damaged."; }
      # Prints the time of the first or the last commit in the first of these segments that has one, in nanoseconds.
      commit_time() {
        local pick=$1 file time
        for file in "${@:2}"; do
          fetch "$file"
          # pg_waldump always ends with an error, where the segment or its written part ends.
          time=`{ TZ=UTC pg_waldump --rmgr=Transaction "${file%.partial}" 2>/dev/null || true; } |
            sed -n 's/.*desc: COMMIT \([0-9-]* [0-9:.]* UTC\).*/\1/p' | LC_ALL=C sort | sed -n "$pick"`
          rm "${file%.partial}"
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
      files=`LC_ALL=C sort --reverse --key=1.9,1.24 <<<"$files"`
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
      printf '{"timeRange": {"start": "%s", "end": "%s"}, "extras": [{"rekindle.dev/database-id": "%s"}]}' "`iso "$start"`" "`iso "$end"`" "$system"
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
          # The heartbeat commits locally, so that archiving goes on while a synchronous standby is away.
          # A server that has gone silent must leave time, within the Pod's grace period, to store what was received.
          sql() { PGOPTIONS='-c synchronous_commit=local' timeout --verbose $((${#stopping} ? 5 : 15)) psql -XAtd postgres -c "$1"; }
          holds() { answer=`sql "select $1"` || exit; [[ $answer == t ]]; }
          iso() { date --utc --date="@$1" +%FT%TZ; }
          fail() { echo "$1" >&2; exit 1; }
          receiving() { kill -0 "$receiver" 2>/dev/null; }
          anew="Start a new Continuous Backup, and take a new base."
          gone_back="The server has gone back behind what is archived. $anew"
          stopping= receiver=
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
            local folder=$DATASAFED_LOCAL_BACKEND_PATH/$DP_BACKUP_BASE_PATH suffix=
            rm -f "$folder/incoming"
            datasafed push "$1" incoming
            # datasafed adds .enc to the name of an encrypted file.
            [[ -e $folder/incoming ]] || suffix=.enc
            sync "$folder/incoming$suffix"
            mkdir -p "$folder/wal"
            mv "$folder/incoming$suffix" "$folder/$2$suffix"
          }
          put_line() { echo "$1" >.line; put .line "$2"; }
          remember() { echo "$start $system $position $end $last" >.state.new; mv .state.new .state; }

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

          # The open segment is copied first and stored last. If it fills meanwhile, the whole one goes in this round too.
          store_wal() {
            compare_resumed
            mkdir -p .sent
            rm -f .*.gz
            for open in *.partial; do
              [[ $open != "$short" ]] || continue
              gzip --fast <"$open" >".$open.gz" && continue
              [[ ! -e $open ]] || fail "$open could not be compressed."
              rm -f ".$open.gz"
            done
            for file in *; do
              [[ $file != *.partial && $file != *.tmp ]] || continue
              gzip --fast <"$file" >.whole
              put .whole "wal/$file.gz"
              [[ $file == *.history || $file < $last ]] || last=$file
              remember
              mv "$file" .sent
              [[ $file == *.history ]] || datasafed rm "wal/$file.partial.gz"
              rm -f ".$file.partial.gz"
            done
            for open in .*.partial.gz; do
              put "$open" "wal/${open#.}"
              [[ ${open:1:24} < $last ]] || last=${open:1:24}
            done
          }

          # "range" holds the first moment that the files cover, the last segment, the database, and the last heartbeat's position.
          store_range() { put_line "$start $last $system $position" range; }
          report() {
            ((start <= end)) || return 0
            size=`datasafed stat / | sed -n 's/^TotalSize: //p'`
            printf '{"totalSize": "%s", "timeRange": {"start": "%s", "end": "%s"}, "extras": [{"rekindle.dev/database-id": "%s"}]}' \
              "$size" `iso $start` `iso $end` "$system" >"$DP_BACKUP_INFO_FILE"
          }

          # No heartbeat can follow the server's last commit, so the range ends at that commit's time, rounded up.
          # "last-position" holds that end, the last record, its timeline, and the position in "range" that it belongs to.
          end_at_last_commit() {
            for open in *.partial; do [[ $open == "$short" ]] || cp "$open" ".sent/${open%.partial}"; done
            local segments=(.sent/"${last:0:8}"????????????????) found record time
            ((${#segments[@]})) || return 0
            # pg_waldump always ends with an error, at the unwritten part of the open segment.
            found=`{ TZ=UTC pg_waldump "${segments[0]}" "${segments[-1]##*/}" 2>/dev/null || true; } | awk '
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
              read -r start system position end last <.state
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

          store_the_rest cut-off
          # A server that is restarting is waited for here, since the kubelet's pause between restarts grows to five minutes.
          until pg_isready --quiet || ((SECONDS > 60)); do
            [[ -z $stopping ]] || exit 0
            sleep 1
          done

          # No replication slot is used, so a stopped archiver cannot fill the server's disk. It can leave a gap.
          system=`sql 'select system_identifier from pg_control_system()'`
          start= last= position=0/0 end=0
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
            files=`datasafed list -f wal`
            for file in "wal/$last.partial.gz" "wal/$last.gz"; do
              grep -qx "$file" <<<"$files" || continue
              datasafed pull "$file" - >.whole
              # A copy that an earlier release left damaged is simply replaced.
              ! gzip --decompress <.whole >.line 2>/dev/null || mv .line ".stored/$last"
            done
            # pg_receivewal resumes at the start of an open segment that it finds.
            touch "$last.partial"
            remember
          fi
          holds "pg_has_role('pg_monitor', 'usage')" || fail "$PGUSER cannot see how far WAL is received. Use a superuser."
          # Without --synchronous and without a slot it reports no flush position, so it never counts as a synchronous standby.
          name=rekindle_$RANDOM$RANDOM
          PGAPPNAME=$name pg_receivewal --directory=. --status-interval=1 --no-loop &
          receiver=$!
          trap 'leave $?' EXIT
          lost="The connection to the server has ended. What was received is being stored."
          reached() {
            until holds "count(*) = 1 from pg_stat_replication where application_name = '$name' and $1"; do
              receiving || fail "$lost"
              sleep 0.2
            done
          }
          reached "state = 'streaming'"
          if [[ -z $start ]]; then
            start=`sql 'select ceil(extract(epoch from now()))::bigint'`
            remember
            sleep 1
          fi

          while true; do
            final=$stopping
            # A range ends at a whole second, and the last one must take in the moment of the request to stop.
            [[ -z $final ]] || sleep 1
            # Recovery stops at the first commit after its target, so there must be one after the reported end.
            beat=`sql "select floor(extract(epoch from now()))::bigint from pg_logical_emit_message(true, 'rekindle', '')"`
            flushed=`sql 'select pg_current_wal_flush_lsn()'`
            reached "write_lsn >= '$flushed'"
            rm -rf .sent
            store_wal

            end=$beat position=$flushed expired=
            if [[ -n ${DP_TTL_SECONDS:-} ]] && ((start < end - DP_TTL_SECONDS)); then
              start=$((end - DP_TTL_SECONDS))
              expired=`datasafed list -f --older-than $((start - 3600)) wal | sed '/history/d'`
            fi
            store_range
            remember
            report
            for file in $expired; do datasafed rm "$file"; done
            [[ -z $final ]] || exit 0

            sleep "$DP_ARCHIVE_INTERVAL" &
            while [[ -z $stopping ]] && kill -0 $! 2>/dev/null; do
              receiving || fail "$lost"
              sleep 0.5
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
          export PATH=$PATH:$DP_DATASAFED_BIN_PATH DATASAFED_BACKEND_BASE_PATH=$DP_BACKUP_BASE_PATH
          fail() { echo "$1" >&2; exit 1; }
          control() { pg_controldata . | sed -n "s/^$1: *//p"; }
          cd "$DATA_DIR"
          first=`sed -n 's/^START WAL LOCATION: .*(file \(.*\))/\1/p' backup_label`
          ending=
          files=`datasafed list /`
          ! grep -qx last-position <<<"$files" || ending=`datasafed pull last-position -`
          range=`datasafed pull range -`
          read -r _ last system position <<<"$range"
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
            # The receiver may still have been padding an open segment when it was copied.
            [[ $file != *.partial.gz ]] || truncate --size="$size" "rekindle_wal/$name"
          done
          rm -f .fetched
          # The base brought its own segments, and archiving may have begun in the middle of those.
          own=`ls pg_wal | grep -E '^[0-9A-F]{24}$' | tail -1`
          for ((at = `number "$own"` + 1; at <= `number "$last"`; at++)); do
            tail=`printf %08X%08X $((at / (0x100000000 / size))) $((at % (0x100000000 / size)))`
            compgen -G "rekindle_wal/????????$tail" >/dev/null || fail "WAL segment $tail is missing from the archive."
          done

          # Recovery stops at the first commit after its target. Where the server stopped before there was one, it stops at the last record.
          # The timeline is named, since PostgreSQL's own search for the latest ends at a number that a failover has skipped.
          target="recovery_target_time = '`date --utc --date="@$DP_RESTORE_TIMESTAMP" '+%F %T+00'`'"
          timeline=$((0x${last:0:8}))
          if [[ -n $ending ]]; then
            read -r end record ended_timeline since <<<"$ending"
            # After a failover, the moments until the old primary stopped are on its timeline, whatever its successor had received.
            if [[ $since == "$position" ]] || ((ended_timeline != timeline && DP_RESTORE_TIMESTAMP <= end)); then
              timeline=$ended_timeline
              ((DP_RESTORE_TIMESTAMP < end)) || target="recovery_target_lsn = '$record'"
            fi
          fi

          # The settings remove themselves when recovery ends, or a later standby would stop at the same moment.
          # With standby.signal beside it, the server would leave recovery.signal behind, and could not start again.
          sed -i '/# rekindle/d' postgresql.auto.conf
          cat >>postgresql.auto.conf <<END
          restore_command = 'cp rekindle_wal/%f %p' # rekindle
          $target # rekindle
          recovery_target_timeline = '$timeline' # rekindle
          recovery_target_action = promote # rekindle
          recovery_end_command = 'rm -rf rekindle_wal recovery.signal; sed -i "/# rekindle/d" postgresql.auto.conf' # rekindle
          END
          touch recovery.signal
          chown -R --reference=PG_VERSION rekindle_wal recovery.signal postgresql.auto.conf
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: ActionSet
metadata:
  name: rekindle-postgresql-logical
  annotations: {rekindle.dev/non-root: "true"}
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
