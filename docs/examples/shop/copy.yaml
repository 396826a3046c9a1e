# A PostgreSQL that starts on the restored claim data-copy-0. It never creates a database of its own.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: copy
spec:
  replicas: 1
  serviceName: copy
  selector:
    matchLabels: {app: copy}
  template:
    metadata:
      labels: {app: copy}
    spec:
      terminationGracePeriodSeconds: 10
      containers:
        - name: postgres
          image: postgres:15
          env:
            - {name: PGDATA, value: /data/pgdata}
          volumeMounts:
            - {name: data, mountPath: /data}
          # PostgreSQL answers queries while it still replays WAL. This Pod is Ready only once replay has ended.
          readinessProbe:
            exec:
              command: [sh, -c, "psql -XAtU postgres -c 'select pg_is_in_recovery()' | grep -qx f"]
            periodSeconds: 2
            timeoutSeconds: 5
          command:
            - bash
            - -euc
            - |
              mkdir -p /run/postgresql
              chown postgres: /data /run/postgresql
              exec setpriv --reuid=postgres --regid=postgres --init-groups postgres
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
