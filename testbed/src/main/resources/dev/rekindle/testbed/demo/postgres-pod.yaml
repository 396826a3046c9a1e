# Ordinal 0 is the primary. Any other Pod is a replica, and cannot copy data by itself:
# whatever it holds when it starts was put there by a restore.
terminationGracePeriodSeconds: 5
containers:
  - name: postgres
    image: "%{image}"
    imagePullPolicy: IfNotPresent
    ports:
      - {name: postgres, containerPort: 5432}
    env:
      - {name: PGDATA, value: /data/pgdata}
      - name: PGPASSWORD
        valueFrom:
          secretKeyRef: {name: postgres, key: password}
    volumeMounts:
      - {name: data, mountPath: /data}
    readinessProbe:
      exec:
        command: [pg_isready, --host=127.0.0.1]
      periodSeconds: 1
      timeoutSeconds: 5
      failureThreshold: 10
    command:
      - bash
      - -euc
      - |
        as_postgres="setpriv --reuid=postgres --regid=postgres --init-groups"
        workload=${HOSTNAME%-*}
        mkdir -p "$PGDATA" /run/postgresql
        chown -R postgres: /data /run/postgresql
        chmod 700 "$PGDATA"
        if [ "$HOSTNAME" != "$workload-0" ]; then
          [ -s "$PGDATA/PG_VERSION" ] || { echo "a replica needs restored data" >&2; exit 1; }
          $as_postgres touch "$PGDATA/standby.signal"
        elif [ ! -s "$PGDATA/PG_VERSION" ]; then
          $as_postgres bash -c 'initdb --no-sync --locale=C --auth-local=trust --auth-host=scram-sha-256 \
            --pwfile=<(echo "$PGPASSWORD")'
          printf 'host %s all all scram-sha-256\n' all replication >>"$PGDATA/pg_hba.conf"
        fi
        exec $as_postgres postgres -c 'listen_addresses=*' -c wal_keep_size=256MB -c wal_retrieve_retry_interval=1s \
          -c "primary_conninfo=host=$workload-0.$workload-headless user=postgres"
