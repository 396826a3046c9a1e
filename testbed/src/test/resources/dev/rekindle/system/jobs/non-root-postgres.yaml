# PostgreSQL as a namespace with restricted Pod Security and a quota demands it.
apiVersion: v1
kind: Service
metadata:
  name: "%{name}-headless"
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: "%{name}"}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: "%{name}"
spec:
  replicas: 1
  serviceName: "%{name}-headless"
  selector:
    matchLabels: {app: "%{name}"}
  template:
    metadata:
      labels: {app: "%{name}"}
    spec:
      terminationGracePeriodSeconds: 5
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: postgres
          image: "%{image}"
          imagePullPolicy: IfNotPresent
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 50m, memory: 128Mi}, limits: {cpu: "1", memory: 512Mi}}
          ports: [{name: postgres, containerPort: 5432}]
          env:
            - {name: PGDATA, value: /data/pgdata}
            - {name: PGHOST, value: /tmp}
            - {name: PGPASSWORD, valueFrom: {secretKeyRef: {name: postgres, key: password}}}
          volumeMounts: [{name: data, mountPath: /data}]
          readinessProbe: {exec: {command: [pg_isready, --host=127.0.0.1]}, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 10}
          command:
            - bash
            - -euc
            - |
              mkdir -p "$PGDATA"
              chmod 700 "$PGDATA"
              if [ ! -s "$PGDATA/PG_VERSION" ]; then
                initdb --no-sync --locale=C --auth-local=trust --auth-host=scram-sha-256 --pwfile=<(echo "$PGPASSWORD")
                printf 'host %s all all scram-sha-256\n' all replication >>"$PGDATA/pg_hba.conf"
              fi
              exec postgres -c 'listen_addresses=*' -c unix_socket_directories=/tmp -c wal_keep_size=256MB
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        storageClassName: "%{namespace}"
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
