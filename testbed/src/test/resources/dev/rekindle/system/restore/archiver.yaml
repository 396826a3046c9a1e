# Stands in for the controller of a Continuous Backup: streams shard-a's WAL into the repository.
apiVersion: v1
kind: Pod
metadata: {name: archiver}
spec:
  terminationGracePeriodSeconds: 0
  volumes:
    - name: repo
      persistentVolumeClaim: {claimName: "pvc-%{namespace}"}
  containers:
    - name: archiver
      image: "%{image}"
      env:
        - name: PGPASSWORD
          valueFrom:
            secretKeyRef: {name: postgres, key: password}
      volumeMounts:
        - {name: repo, mountPath: /repo}
      command:
        - bash
        - -euc
        - |
          mkdir -p /repo/%{namespace}/log/shard-a
          exec pg_receivewal --host=shard-a-0.shard-a-headless --username=postgres --directory=/repo/%{namespace}/log/shard-a
