apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupPolicy
metadata: {name: store}
spec:
  backupRepoName: "%{namespace}"
  target:
    podSelector:
      matchLabels: {statefulset.kubernetes.io/pod-name: store-0}
    connectionCredential: {secretName: postgres}
  backupMethods:
    - name: physical
      actionSetName: "%{namespace}-postgresql-physical"
      targetVolumes: &volumes
        volumeMounts: [{name: data, mountPath: /data}]
      env: &settings
        - {name: POSTGRES_IMAGE, value: "%{image}"}
        - {name: DATA_DIR, value: /data/pgdata}
    - {name: wal, actionSetName: "%{namespace}-postgresql-wal", targetVolumes: *volumes, env: *settings}
---
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: BackupSchedule
metadata: {name: store}
spec:
  backupPolicyName: store
  schedules:
    - {backupMethod: wal, enabled: true, cronExpression: "@every 3s", retentionPeriod: 7d}
