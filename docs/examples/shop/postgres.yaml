# A PostgreSQL to practise on. shop-0 is the primary. Every other Pod is a standby that never copies
# data by itself, so whatever it holds at its first start was put there by a restore.
apiVersion: v1
kind: Secret
metadata:
  name: shop-superuser
stringData:
  username: postgres
  password: only-for-practice
---
apiVersion: v1
kind: Service
metadata:
  name: shop
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: shop}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: shop
spec:
  replicas: 1
  serviceName: shop
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      terminationGracePeriodSeconds: 10
      containers:
        - name: postgres
          image: postgres:15
          ports:
            - {name: postgres, containerPort: 5432}
          env:
            - {name: PGDATA, value: /data/pgdata}
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: shop-superuser, key: password}
          volumeMounts:
            - {name: data, mountPath: /data}
          readinessProbe:
            exec:
              command: [pg_isready, --host=127.0.0.1]
            periodSeconds: 2
            timeoutSeconds: 5
          command:
            - bash
            - -euc
            - |
              as_postgres="setpriv --reuid=postgres --regid=postgres --init-groups"
              mkdir -p "$PGDATA" /run/postgresql
              chown -R postgres: /data /run/postgresql
              chmod 700 "$PGDATA"
              if [ "$HOSTNAME" != shop-0 ]; then
                [ -s "$PGDATA/PG_VERSION" ] || { echo "A standby needs restored data." >&2; exit 1; }
                $as_postgres touch "$PGDATA/standby.signal"
              elif [ ! -s "$PGDATA/PG_VERSION" ]; then
                $as_postgres bash -c 'initdb --locale=C --auth-local=trust --auth-host=scram-sha-256 \
                  --pwfile=<(echo "$PGPASSWORD")'
                printf 'host %s all all scram-sha-256\n' all replication >>"$PGDATA/pg_hba.conf"
              fi
              exec $as_postgres postgres -c 'listen_addresses=*' -c wal_keep_size=256MB \
                -c 'primary_conninfo=host=shop-0.shop user=postgres'
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
