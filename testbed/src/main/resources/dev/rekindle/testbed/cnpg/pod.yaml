apiVersion: v1
kind: Pod
metadata:
  name: "%{cluster}-1"
  labels: {cnpg.io/jobRole: "%{main}"}
spec:
  serviceAccountName: "%{cluster}"
  terminationGracePeriodSeconds: 1
  securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
  volumes:
    - {name: scratch-data, emptyDir: {}}
    - {name: pgdata, emptyDir: {}}
    - {name: pg-wal, emptyDir: {}}
    - {name: tbs-fast, emptyDir: {}}
    - {name: host, configMap: {name: host}}
  initContainers:
    - name: bootstrap-controller
      image: "%{grpcurl}"
      imagePullPolicy: IfNotPresent
      command:
        - sh
        - -ec
        - |
          cd /controller && mkdir run tmp log cnpgi certificates
          cp /host/*.proto cnpgi && cp /host/manager /bin/grpcurl . && chmod +x manager
          for name in server client-ca streaming_replica; do
            cp /host/tls.crt certificates/$name.crt && cp /host/tls.key certificates/$name.key
          done
      volumeMounts:
        - {name: scratch-data, mountPath: /controller}
        - {name: host, mountPath: /host}
  containers:
    - name: "%{main}"
      image: "%{postgres}"
      imagePullPolicy: IfNotPresent
      # A shell, since it reaps the servers that end.
      command: [bash, -c, "while true; do sleep 1 & wait; done"]
      securityContext: {readOnlyRootFilesystem: true}
      env:
        - {name: PGDATA, value: /var/lib/postgresql/data/pgdata}
        - {name: POD_NAME, value: "%{cluster}-1"}
        - {name: PGHOST, value: /controller/run}
        - {name: TMPDIR, value: /controller/tmp}
      volumeMounts:
        - {name: scratch-data, mountPath: /run}
        - {name: scratch-data, mountPath: /controller}
        - {name: pgdata, mountPath: /var/lib/postgresql/data}
        - {name: pg-wal, mountPath: /var/lib/postgresql/wal}
        - {name: tbs-fast, mountPath: /var/lib/postgresql/tablespaces/fast}
